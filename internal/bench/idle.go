package main

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/rig"
)

const (
	// Each idle account holds idleEach page streams, and as many waits.
	idleAccounts, idleEach = 200, 25
	idleFor                = 30 * time.Second
)

var idlePages = []string{"/me", "/me/agents", "/me/messages", "/me/keys", "/me/channels"}

// idler is one account with pages to leave open and sessions to keep waiting.
type idler struct {
	browser  *rig.Visitor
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

func (st *stage) printMemory() error {
	all, err := procfs.AllProcs()
	family := map[int]bool{st.process.PID: true}
	var own, total float64
	for _, p := range all {
		if stat, _ := p.Stat(); p.PID == st.process.PID {
			own = usageOf(p).pss
		} else if family[stat.PPID] {
			family[p.PID] = true
			total += usageOf(p).pss
		}
	}
	fmt.Printf("  idle memory (PSS): %.0f MiB, and %.0f MiB with its PostgreSQL\n", own/(1<<20), (own+total)/(1<<20))
	return err
}

// measureIdle opens 5,000 waits and then 5,000 page streams, and prints what they cost the server.
func (st *stage) measureIdle(ctx context.Context, opts options) error {
	server, err := procfs.NewProc(st.process.PID)
	if err != nil {
		return err
	}
	idlers := make([]idler, idleAccounts)
	if err := eachIdler(func(i int) error { return st.enrol(ctx, fmt.Sprint("idle-", i), &idlers[i]) }); err != nil {
		return err
	}
	start := usageOf(server)
	if err := st.openWaits(ctx, idlers); err != nil {
		return err
	}
	waiting := usageOf(server)
	if err := eachIdler(func(i int) error { return idlers[i].watch(ctx, len(idlePages)) }); err != nil {
		return err
	}
	live, err := st.liveTarget(ctx, "")
	if err != nil {
		return err
	}
	took, err := latency(ctx, live, 20*opts.each)
	if err != nil {
		return err
	}
	if err := eachIdler(func(i int) error { return idlers[i].watch(ctx, idleEach-len(idlePages)) }); err != nil {
		return err
	}
	full := usageOf(server)
	time.Sleep(idleFor)
	const each = 1000 * idleAccounts * idleEach
	fmt.Printf("  a send until it is on the page's stream, with 1,000 streams open: %.1f ms median, %.1f ms p99\n", ms(took.median), ms(took.p99))
	fmt.Printf("  an open wait: %.0f kB; an open page stream: %.0f kB; 5,000 of each, idle: %.1f%% of a core\n",
		(waiting.pss-start.pss)/each, (full.pss-waiting.pss)/each, 100*(usageOf(server).cpuSeconds-full.cpuSeconds)/idleFor.Seconds())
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

func (st *stage) enrol(ctx context.Context, login string, who *idler) error {
	owner, err := st.signIn(ctx, login)
	who.browser = owner.browser
	for i := 0; i < idleEach && err == nil; i++ {
		var made messaging.Registration
		made, err = messaging.Register.Do(ctx, owner.owner, messaging.RegisterRequest{Name: fmt.Sprint("session-", i)})
		who.wakeURLs = append(who.wakeURLs, made.WakeURL)
	}
	return err
}

func (who idler) watch(ctx context.Context, streams int) (err error) {
	for i := 0; i < streams && err == nil; i++ {
		_, err = watch(ctx, who.browser, idlePages[i%len(idlePages)])
	}
	return err
}

// openWaits returns once the database says that every one is held. The server's stop ends them.
func (st *stage) openWaits(ctx context.Context, idlers []idler) error {
	for i, who := range idlers {
		for _, url := range who.wakeURLs {
			go func() { _, _ = who.browser.Visit(ctx, url+"?seconds=3600", nil) }()
		}
		if err := st.await(ctx, time.Minute, `SELECT count(*) >= $1 FROM waits WHERE account_id <> $2`, (i+1)*idleEach, st.account); err != nil {
			return err
		}
	}
	return nil
}
