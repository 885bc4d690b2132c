package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/localdb"
	"github.com/meshdeck/meshdeck/internal/rig"
	"github.com/meshdeck/meshdeck/internal/server"
	"github.com/meshdeck/meshdeck/services/identity"
)

// person is an account, signed in to the dashboard and to the API.
type person struct {
	browser        *rig.Visitor
	owner          api.Client
	account, token string
}

// stage is a running program with its data, and the credentials to call it.
type stage struct {
	db      *server.Database
	process *rig.Process
	program rig.Program
	dataDir string
	person
	size size
	seed float64
	// The busiest agent, the longest conversation, and the channel of all the agents.
	agent, channel, everyone string
}

func measureSize(ctx context.Context, program rig.Program, dir string, s size, opts options) (_ []result, err error) {
	data := filepath.Join(dir, s.name)
	start := func(label string) (*rig.Process, error) {
		began := time.Now()
		process, err := program.Start(ctx, "serve", "--listen", "127.0.0.1:0", "--data-dir", data, "--rate-limits=off", "--waits-per-address=10000")
		fmt.Printf("  start until serving, %s: %s\n", label, time.Since(began).Round(time.Millisecond))
		return process, err
	}
	process, err := start("cold")
	if err != nil {
		return nil, err
	}
	if err := process.Stop(os.Interrupt); err != nil {
		return nil, err
	}
	st := &stage{program: program, dataDir: data, size: s, seed: opts.seed}
	if st.process, err = start("warm"); err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(err, st.process.Stop(os.Interrupt)); err != nil {
			err = fmt.Errorf("%w\nThe server said:\n%.2000s", err, st.process.Output())
		}
	}()
	if s == sizes[0] && opts.only.MatchString("memory") {
		time.Sleep(2 * time.Second)
		if err := st.printMemory(); err != nil {
			return nil, err
		}
	}
	local, err := localdb.Open(ctx, localdb.Options{Dir: data, Progress: io.Discard})
	if err != nil {
		return nil, err
	}
	defer local.Close()
	if st.db, err = server.OpenDatabase(ctx, local.URL()); err != nil {
		return nil, err
	}
	defer st.db.Close()
	if st.person, err = st.signIn(ctx, "acme"); err != nil {
		return nil, err
	}
	if err := st.generate(ctx); err != nil {
		return nil, fmt.Errorf("generate data: %w", err)
	}
	return st.measure(ctx, opts)
}

func (st *stage) measure(ctx context.Context, opts options) ([]result, error) {
	targets, stop, err := st.targets(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	first := st.size == sizes[0]
	if first && opts.only.MatchString("cold load") {
		if err := st.measureColdLoad(ctx); err != nil {
			return nil, err
		}
	}
	results, err := measureAll(ctx, targets, opts)
	if err == nil && first && opts.only.MatchString("idle") {
		err = st.measureIdle(ctx, opts)
	}
	return results, err
}

func (st *stage) signIn(ctx context.Context, login string) (p person, err error) {
	accounts := st.db.Accounts()
	account, err := accounts.Add(ctx, login)
	if err != nil {
		return p, err
	}
	if p.token, err = accounts.PersonalToken(ctx, account); err != nil {
		return p, err
	}
	link, err := accounts.Link(ctx, account, identity.SignIn)
	if err != nil {
		return p, err
	}
	p.account, p.browser = account.ID, rig.NewVisitor(st.process.Origin)
	p.owner = api.Client{URL: st.process.Origin, Credential: api.Token(p.token), Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return p, p.browser.UseLink(ctx, link, "")
}
