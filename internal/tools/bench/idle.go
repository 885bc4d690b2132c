package main

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/services/identity"
)

const (
	// Each idle account holds idleEach page streams, and as many waits.
	idleAccounts, idleEach = 200, 25
	idleFor                = 30 * time.Second
	// restFor lets a server settle before its memory is read.
	restFor = 7 * time.Second
	// liveSamples is enough for a 99th percentile.
	liveSamples = 250
	mebibyte    = 1 << 20
)

var idlePages = []string{"/me", "/me/agents", "/me/messages", "/me/keys", "/me/channels"}

// idler is one account with pages to leave open and sessions to keep waiting.
type idler struct {
	browser  *harness.Visitor
	wakeURLs []string
}

// usage is what a process has cost, as Linux tells it.
type usage struct{ pss, cpuSeconds float64 }

func usageOf(p procfs.Proc) usage {
	// A process that has gone costs nothing.
	memory, _ := p.ProcSMapsRollup()
	stat, _ := p.Stat()
	return usage{float64(memory.Pss), stat.CPUTime()}
}

func restedUsage(p procfs.Proc) usage {
	time.Sleep(restFor)
	return usageOf(p)
}

// measureIdle opens 5,000 waits and then 5,000 page streams, and judges what they cost the server.
func (f *fixture) measureIdle(ctx context.Context) error {
	server, err := procfs.NewProc(f.process.PID)
	if err != nil {
		return err
	}
	idlers := make([]idler, idleAccounts)
	if err := eachIdler(func(i int) error { return f.signInIdler(ctx, fmt.Sprint("idle-", i), &idlers[i]) }); err != nil {
		return err
	}
	start := restedUsage(server)
	if err := f.openWaits(ctx, idlers); err != nil {
		return err
	}
	waiting := restedUsage(server)
	if err := eachIdler(func(i int) error { return idlers[i].watch(ctx, len(idlePages)) }); err != nil {
		return err
	}
	s := &script{ctx: ctx}
	live := f.liveTarget(s, liveSamples)
	if s.err != nil {
		return s.err
	}
	took, err := latency(ctx, live, 0)
	if err != nil {
		return err
	}
	if err := eachIdler(func(i int) error { return idlers[i].watch(ctx, idleEach-len(idlePages)) }); err != nil {
		return err
	}
	full := restedUsage(server)
	time.Sleep(idleFor)
	const each = 1000 * idleAccounts * idleEach
	wait, stream := (waiting.pss-start.pss)/each, (full.pss-waiting.pss)/each
	core := 100 * (usageOf(server).cpuSeconds - full.cpuSeconds) / idleFor.Seconds()
	f.judge("A send until it is on a page, with 1,000 streams open", "10 ms; 50 ms at p99",
		ms(took.median) <= 10 && ms(took.p99) <= 50, "%.1f ms; %.1f ms", ms(took.median), ms(took.p99))
	f.judge("An idle wait", "60 kB", wait <= 60, "%.0f kB", wait)
	f.judge("An idle page stream", "60 kB", stream <= 60, "%.0f kB", stream)
	f.judge("5,000 of each, idle", "5% of a core", core < 5, "%.1f%%", core)
	return nil
}

func eachIdler(do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range idleAccounts {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (f *fixture) signInIdler(ctx context.Context, login string, who *idler) error {
	owner, err := f.signIn(ctx, login, identity.SignIn)
	if err != nil {
		return err
	}
	who.browser = owner.browser
	for i := range idleEach {
		created, err := messaging.Register.Do(ctx, owner.owner, messaging.RegisterRequest{Name: fmt.Sprint("session-", i)})
		if err != nil {
			return err
		}
		who.wakeURLs = append(who.wakeURLs, created.WakeURL)
	}
	return nil
}

func (who idler) watch(ctx context.Context, streams int) error {
	for i := range streams {
		if _, err := watch(ctx, who.browser, idlePages[i%len(idlePages)]); err != nil {
			return err
		}
	}
	return nil
}

// openWaits returns once the database says that every one is held. The server's stop ends them.
func (f *fixture) openWaits(ctx context.Context, idlers []idler) error {
	for i, who := range idlers {
		for _, url := range who.wakeURLs {
			go func() { _, _ = who.browser.Visit(ctx, url+"?seconds=3600", nil) }()
		}
		err := f.await(ctx, time.Minute, `SELECT count(*) >= @open FROM waits WHERE account_id <> @account`,
			postgres.Args{"open": (i + 1) * idleEach, "account": f.account})
		if err != nil {
			return err
		}
	}
	return nil
}
