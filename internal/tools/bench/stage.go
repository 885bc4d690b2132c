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
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/identity"
)

// stage is a running program with its data, and the credentials to call it.
type stage struct {
	options
	outcome
	db      *server.Database
	process *harness.Process
	program harness.Program
	dataDir string
	bare    *httptest.Server

	person
	neighbour neighbour
	// The owner in the project, and two of its agents.
	lead, builder, planner api.Client
	// ids are the values of the wildcards in addresses. Each names the busiest or longest of its kind.
	ids map[string]string
}

func measureSize(ctx context.Context, program harness.Program, dir string, s size, opts options) (_ outcome, err error) {
	st := &stage{options: opts, outcome: outcome{size: s}, program: program, dataDir: filepath.Join(dir, s.name)}
	if err := st.start(ctx); err != nil {
		return outcome{}, err
	}
	defer func() {
		if err = errors.Join(err, st.process.Stop(os.Interrupt)); err != nil {
			err = fmt.Errorf("%w\nThe server said:\n%.2000s", err, st.process.Output())
		}
	}()
	if st.wants("memory") {
		if err := st.measureMemory(); err != nil {
			return outcome{}, err
		}
	}
	local, err := localdb.Open(ctx, localdb.Options{Dir: st.dataDir, Progress: io.Discard})
	if err != nil {
		return outcome{}, err
	}
	defer local.Close()
	if st.db, err = server.OpenDatabase(ctx, local.URL()); err != nil {
		return outcome{}, err
	}
	defer st.db.Close()
	st.bare = httptest.NewServer(st.barePage())
	defer st.bare.Close()
	if st.person, err = st.signIn(ctx, "acme", identity.SignIn); err != nil {
		return outcome{}, err
	}
	if err := st.generate(ctx); err != nil {
		return outcome{}, fmt.Errorf("generate data: %w", err)
	}
	err = st.measure(ctx)
	return st.outcome, err
}

// wants reports whether to take a measure that only the small set has.
func (st *stage) wants(name string) bool { return st.size == sizes[0] && st.only.MatchString(name) }

// start starts the server twice: with an empty folder, and then with the database that it made.
func (st *stage) start(ctx context.Context) error {
	serve := func() (seconds float64, err error) {
		began := time.Now()
		st.process, err = st.program.Start(ctx, "serve", "--listen", "127.0.0.1:0", "--data-dir", st.dataDir, "--rate-limits=off", "--waits-per-address=10000")
		return time.Since(began).Seconds(), err
	}
	cold, err := serve()
	if err != nil {
		return err
	}
	if err := st.process.Stop(os.Interrupt); err != nil {
		return err
	}
	warm, err := serve()
	if st.wants("start") {
		st.judge("Start until serving, warm and cold", "0.5 s; 3 s", warm <= 0.5 && cold <= 3, "%.2f s; %.2f s", warm, cold)
	}
	return err
}

// measure sets up each area only when its turn comes. Reads are first, and sends, which add the most, are last.
func (st *stage) measure(ctx context.Context) error {
	s := &script{ctx: ctx}
	if st.wants("cold load") {
		s.try(func() error { return st.measureColdLoad(ctx) })
	}
	var all []target
	for _, area := range []func(*script) []target{
		st.pageTargets, st.messagingReads, st.moderationReads, st.projectReads, st.identityReads, st.fileTargets, st.backupTargets,
		st.formTargets, st.moderationWrites, st.messagingWrites, st.ticketWrites, st.projectWrites, st.identityWrites, st.commandTargets, st.sendTargets,
	} {
		targets := area(s)
		s.try(func() error { return st.measureAll(ctx, targets) })
		all = append(all, targets...)
	}
	st.checkCoverage(s, all)
	if st.wants("idle") {
		s.try(func() error { return st.measureIdle(ctx) })
	}
	return s.err
}

// person is an account, signed in to the dashboard and to the API.
type person struct {
	browser *harness.Visitor
	owner   api.Client
	account string
}

// signIn makes an account, and signs in at a link. Choosing a password there is slow by design.
func (st *stage) signIn(ctx context.Context, login string, how identity.Purpose) (p person, err error) {
	accounts := st.db.Accounts()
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
	p.account, p.browser = account.ID, harness.NewVisitor(st.process.Origin)
	p.owner = api.Client{URL: st.process.Origin, Credential: api.Token(token), Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return p, p.browser.UseLink(ctx, link, password)
}
