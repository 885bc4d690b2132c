package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/identity"
)

// fixture is a running program with its data, and the credentials to call it.
type fixture struct {
	options
	outcome
	db       *server.Database
	process  *harness.Process
	program  harness.Program
	dataDir  string
	bare     *httptest.Server
	receiver *receiver

	person
	neighbour neighbour
	// The owner in the project, and two of its agents.
	lead, builder, planner api.Client
	// ids are the values of the wildcards in addresses. Each names the busiest or longest of its kind.
	ids map[string]string
}

func measureSize(ctx context.Context, program harness.Program, dir string, s size, opts options) (_ outcome, err error) {
	f := &fixture{options: opts, outcome: outcome{size: s}, program: program, dataDir: filepath.Join(dir, s.name)}
	if err := f.start(ctx); err != nil {
		return outcome{}, err
	}
	defer func() {
		if err = errors.Join(err, f.process.Stop(os.Interrupt)); err != nil {
			err = fmt.Errorf("%w\nThe server said:\n%.2000s", err, f.process.Output())
		}
	}()
	local, err := localdb.Open(ctx, localdb.Options{Dir: f.dataDir, Progress: io.Discard})
	if err != nil {
		return outcome{}, err
	}
	defer local.Close()
	if f.db, err = server.OpenDatabase(ctx, local.URL()); err != nil {
		return outcome{}, err
	}
	defer f.db.Close()
	f.receiver = newReceiver()
	defer f.receiver.Close()
	f.bare = httptest.NewServer(f.barePage())
	defer f.bare.Close()
	if f.person, err = f.signIn(ctx, "acme", identity.SignIn); err != nil {
		return outcome{}, err
	}
	if err := f.generate(ctx); err != nil {
		return outcome{}, fmt.Errorf("generate data: %w", err)
	}
	if err := f.restart(ctx); err != nil {
		return outcome{}, err
	}
	err = f.measure(ctx)
	return f.outcome, err
}

// wants reports whether to take a measure that only the small set has.
func (f *fixture) wants(name string) bool { return f.size == sizes[0] && f.only.MatchString(name) }

// start starts the server twice: with an empty folder, and then with the database that it created.
func (f *fixture) start(ctx context.Context) error {
	serve := func() (seconds float64, err error) {
		began := time.Now()
		err = f.serve(ctx, "127.0.0.1:0")
		return time.Since(began).Seconds(), err
	}
	cold, err := serve()
	if err != nil {
		return err
	}
	if err := f.process.Stop(os.Interrupt); err != nil {
		return err
	}
	warm, err := serve()
	if err != nil {
		return err
	}
	if f.wants("start") {
		f.judge("Start until serving, warm and cold", "0.5 s; 3 s", warm <= 0.5 && cold <= 3, "%.2f s; %.2f s", warm, cold)
	}
	return nil
}

func (f *fixture) serve(ctx context.Context, address string) error {
	process, err := f.program.Start(ctx, "serve", "--listen", address, "--data-dir", f.dataDir,
		"--rate-limits=off", "--waits-per-address=10000", "--outbound-allow=127.0.0.1/32", "--keep-backups=0")
	if err != nil {
		return err
	}
	f.process = process
	return nil
}

// restart has the server size its database's cache for the data, as one does that has grown over time.
func (f *fixture) restart(ctx context.Context) error {
	if err := f.process.Stop(os.Interrupt); err != nil {
		return err
	}
	f.db.Messaging.Reset()
	f.db.Projects.Reset()
	f.db.Identity.Reset()
	f.db.Dashboard.Reset()
	return f.serve(ctx, strings.TrimPrefix(f.process.Origin, "http://"))
}

// measure sets up each area only when its turn comes. Reads are first, and sends, which add the most, are last.
func (f *fixture) measure(ctx context.Context) error {
	s := &script{ctx: ctx}
	if f.wants("cold load") {
		s.try(func() error { return f.measureColdLoad(ctx) })
	}
	if f.wants("feel") {
		s.try(func() error { return f.measureFeel(ctx) })
	}
	var all []target
	for _, area := range []func(*script) []target{
		f.forgetReads, f.adminReads, f.pageTargets, f.messagingReads, f.moderationReads, f.projectReads, f.identityReads,
		f.inboxTargets, f.fileTargets, f.backupTargets, f.overviewTargets,
		f.formTargets, f.moderationWrites, f.messagingWrites, f.sessionTargets, f.approvalTargets, f.ticketWrites, f.projectWrites,
		f.alertTargets, f.forgetWrites, f.commandTargets, f.loopTargets, f.sendTargets, f.togetherTargets,
		// A new password signs the neighbour's browser out.
		f.identityWrites, f.adminWrites, f.briefTargets, f.transferTargets,
	} {
		targets := area(s)
		s.try(func() error { return f.measureAll(ctx, targets) })
		all = append(all, targets...)
	}
	f.checkCoverage(s, all)
	if f.only.MatchString("plugin") {
		s.try(func() error { return f.measurePlugin(ctx) })
	}
	if f.wants("stream bytes") {
		s.try(func() error { return f.measureStreamBytes(ctx) })
	}
	if f.wants("idle") {
		s.try(func() error { return f.measureIdle(ctx) })
	}
	return s.err
}

// person is an account, signed in to the dashboard and to the API.
type person struct {
	browser *harness.Visitor
	owner   api.Client
	account string
}

func newPerson(origin, token string) person {
	return person{
		browser: harness.NewVisitor(origin),
		owner:   api.Client{URL: origin, Credential: api.Token(token), Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
}

// signIn creates an account, and signs in at a link. Choosing a password there is slow by design.
func (f *fixture) signIn(ctx context.Context, login string, how identity.Purpose) (p person, err error) {
	accounts := f.db.Accounts()
	account, err := accounts.Add(ctx, login)
	if err != nil {
		return p, err
	}
	token, err := accounts.PersonalToken(ctx, account)
	if err != nil {
		return p, err
	}
	link, err := accounts.Link(ctx, account, how)
	if err != nil {
		return p, err
	}
	p = newPerson(f.process.Origin, token)
	p.account = account.ID
	return p, p.browser.UseLink(ctx, link, password)
}
