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

// stage is a running program with its data, and the credentials to call it.
type stage struct {
	db      *server.Database
	process *rig.Process
	browser *rig.Visitor
	owner   api.Client
	account string
	size    size
	seed    float64
	// The busiest agent and the longest conversation.
	agent, channel string
}

func measureSize(ctx context.Context, program rig.Program, dir string, s size, opts options) (_ []result, err error) {
	data := filepath.Join(dir, s.name)
	start := func(label string) (*rig.Process, error) {
		began := time.Now()
		process, err := program.Start(ctx, "serve", "--listen", "127.0.0.1:0", "--data-dir", data, "--rate-limits=off")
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
	st := &stage{size: s, seed: opts.seed}
	if st.process, err = start("warm"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, st.process.Stop(os.Interrupt)) }()
	local, err := localdb.Open(ctx, localdb.Options{Dir: data, Progress: io.Discard})
	if err != nil {
		return nil, err
	}
	defer local.Close()
	if st.db, err = server.OpenDatabase(ctx, local.URL()); err != nil {
		return nil, err
	}
	defer st.db.Close()
	if err := st.signIn(ctx); err != nil {
		return nil, err
	}
	if err := st.generate(ctx); err != nil {
		return nil, fmt.Errorf("generate data: %w", err)
	}
	targets, stop, err := st.targets(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	return measureAll(ctx, targets, opts)
}

func (st *stage) signIn(ctx context.Context) error {
	accounts := st.db.Accounts()
	account, err := accounts.Add(ctx, "acme")
	if err != nil {
		return err
	}
	token, err := accounts.PersonalToken(ctx, account)
	if err != nil {
		return err
	}
	link, err := accounts.Link(ctx, account, identity.SignIn)
	if err != nil {
		return err
	}
	st.account, st.browser = account.ID, rig.NewVisitor(st.process.Origin)
	st.owner = api.Client{URL: st.process.Origin, Credential: api.Token(token), Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return st.browser.UseLink(ctx, link, "")
}
