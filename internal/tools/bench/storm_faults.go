package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

var faultStorms = []storm{
	{name: "30 guests from one address", run: (*stormy).guestsFromOneAddress},
	{name: "40 large reads are never taken", run: (*stormy).untakenReads},
	{name: "commits take 5 ms", run: (*stormy).slowCommits},
	{name: "PostgreSQL freezes", run: (*stormy).frozenDatabase},
	{name: "the disk fills", dir: smallDisk, run: (*stormy).fullDisk},
}

// fromAddress is a client with no credential, as the server's proxy would pass it on.
func (f *stormy) fromAddress(address string) api.Client {
	client := withToken(f.owner, "")
	client.Header = http.Header{"X-Forwarded-For": {address}}
	return client
}

func (f *stormy) guestsFromOneAddress(s *script) {
	newAgent(s, f.owner, "support", messaging.Profile{Visibility: messaging.Public, Admits: messaging.AdmitsEveryone})
	visitors := 0
	newGuest := func(ctx context.Context) error {
		visitors++
		visitor := f.fromAddress(fmt.Sprint("192.0.2.", visitors))
		_, err := messaging.GuestSend.Do(ctx, visitor, messaging.GuestRequest{To: "acme/support", Text: sentence})
		return err
	}
	before := f.timeCall(s, newGuest)
	flooder := f.fromAddress("198.51.100.1")
	guests := make([]sender, 30)
	for i := range guests {
		opened := do(s, messaging.GuestSend, flooder, messaging.GuestRequest{To: "acme/support", Text: sentence})
		guests[i] = sender{Client: withToken(flooder, opened.Secret), to: "acme/support"}
	}
	s.try(func() error {
		end, text := time.Now().Add(3*time.Second), harness.Noise(messaging.MaxText)
		return atOnce(len(guests), func(i int) error {
			for time.Now().Before(end) {
				if err := guests[i].send(s.ctx, text); err != nil && !api.HasStatus(err, http.StatusTooManyRequests) {
					return err
				}
			}
			return nil
		})
	})
	stored, after := do(s, messaging.SpaceUsed, f.owner, api.None{}).Guests.Used, f.timeCall(s, newGuest)
	f.judge(f.name, "bounded, and others' guests served", stored < 2*mebibyte, "%s stored; another's new guest %.1f ms, %.1f× as before",
		api.Size(stored), ms(after), float64(after)/float64(before))
}

// untakenReads runs under a cap on the server's memory, past which it would die.
func (f *stormy) untakenReads(s *script) {
	const reads, roomMiB, targetMB = 40, 200, 150
	feed := f.newSender(s, "feed", "acme/#all")
	secret := f.newKey(s, "sink")
	// JSON spells each of these in six bytes, which makes the largest answer that there can be.
	for range 200 {
		do(s, messaging.Send, feed.Client, feed.message("x"+strings.Repeat("\x01", messaging.MaxText-1)))
	}
	var server procfs.Proc
	s.try(func() (err error) {
		server, err = procfs.NewProc(f.process.PID)
		return err
	})
	s.try(func() error {
		// The limit counts threads' stacks whole, so it is set from where the server stands.
		status, err := server.NewStatus()
		if err != nil {
			return err
		}
		limit := fmt.Sprint("--data=", status.VmData+roomMiB*mebibyte)
		return exec.CommandContext(s.ctx, "prlimit", "--pid", fmt.Sprint(f.process.PID), limit).Run()
	})
	if s.err != nil {
		return
	}
	rested := restedUsage(server).pss
	var peak float64
	dropped := 0
	f.timeBystander(s, func() error {
		conns := make([]net.Conn, reads)
		for i := range conns {
			conn, err := askAndLeave(s.ctx, f.process.Origin, secret)
			if err != nil {
				return err
			}
			defer conn.Close()
			conns[i] = conn
		}
		for end := time.Now().Add(3 * api.Heartbeat); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			peak = max(peak, usageOf(server).pss)
		}
		for _, conn := range conns {
			// It ends only if the server has closed it.
			_ = conn.SetReadDeadline(time.Now().Add(time.Second))
			if _, err := io.Copy(io.Discard, conn); err == nil {
				dropped++
			}
		}
		return nil
	})
	f.judge(f.name, "under 150 MB, and dropped", peak < targetMB*1e6 && dropped == reads,
		"%.0f MB at most, %.1f× the quiet server's; %d dropped", peak/1e6, peak/rested, dropped)
}

// askAndLeave sends a read, and takes nothing of its answer.
func askAndLeave(ctx context.Context, origin, secret string) (net.Conn, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin+messaging.Read.Path, strings.NewReader(`{"limit": 200}`))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Close = true
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", request.Host)
	if err != nil {
		return nil, err
	}
	return conn, request.Write(conn)
}

// slowCommits has each flush of the log wait 5 ms, as a managed database's does for its standby.
func (f *stormy) slowCommits(s *script) {
	const count = 16
	var all [count]sender
	for i := range all {
		all[i] = sender{Client: newAgent(s, f.owner, fmt.Sprint("sender-", i), messaging.Profile{}), to: fmt.Sprint("acme/#room-", i)}
		do(s, messaging.Create, all[i].Client, messaging.CreateRequest{Name: fmt.Sprint("room-", i)})
	}
	for _, statement := range []string{
		"CREATE TABLE plain (id text PRIMARY KEY, text text)",
		"ALTER SYSTEM SET commit_delay = 5000", "ALTER SYSTEM SET commit_siblings = 0", "SELECT pg_reload_conf()",
	} {
		s.try(func() error {
			_, err := f.db.Messaging.Exec(s.ctx, statement)
			return err
		})
	}
	rate := func(call func(context.Context, int) error) (perSecond float64) {
		s.try(func() error {
			measured, err := measure(s.ctx, target{workers: count, samples: 1, call: call}, 3*time.Second, true)
			perSecond = measured.perSecond
			return err
		})
		return perSecond
	}
	plain := rate(func(ctx context.Context, _ int) error {
		_, err := f.db.Messaging.Exec(ctx, `INSERT INTO plain VALUES ($1, $2)`, rand.Text(), sentence)
		return err
	})
	sends := rate(func(ctx context.Context, i int) error { return all[i].send(ctx, sentence) })
	f.judge(f.name, "0.5 of plain inserts", sends >= plain/2, "%.0f sends a second in 16 channels, %.2f of %.0f", sends, sends/plain, plain)
}

func (f *stormy) frozenDatabase(s *script) {
	s.try(func() error {
		thaw, err := harness.FreezePostgres(f.dataDir)
		if err != nil {
			return err
		}
		defer thaw()
		began := time.Now()
		err = atOnce(100, func(int) error {
			if err := f.bystander.send(s.ctx, sentence); !api.HasStatus(err, http.StatusServiceUnavailable) {
				return fmt.Errorf("a send was answered: %w", err)
			}
			return nil
		})
		took := time.Since(began)
		f.judge(f.name, "503 within 10 s", took < 10*time.Second, "%.1f s for the last of 100", took.Seconds())
		return err
	})
}

func smallDisk(ctx context.Context, parent string) (string, func() error, error) {
	disk, err := harness.NewSmallDisk(ctx, parent, 512)
	if err != nil {
		return "", nil, err
	}
	return disk.Dir, disk.Close, nil
}

// fullDisk has an agent write until it is refused.
func (f *stormy) fullDisk(s *script) {
	feed := f.newSender(s, "feed", "acme")
	read := func(ctx context.Context) error {
		_, err := messaging.History.Do(ctx, f.owner, messaging.HistoryRequest{Channel: feed.first.Channel, Before: new(int64(2))})
		return err
	}
	before := f.timeCall(s, read)
	s.try(func() error {
		// Room is held for the search index until that has caught up, so only a refusal after that is the last.
		for caughtUp := false; ; {
			err := patiently(func() error { return feed.send(s.ctx, harness.Noise(messaging.MaxText)) })
			refused := messaging.ErrDiskFull.Is(err)
			if refused && caughtUp {
				return nil
			}
			if refused {
				err = f.await(s.ctx, time.Minute, `SELECT NOT EXISTS (SELECT FROM unindexed_messages)`)
				time.Sleep(time.Second)
			}
			if err != nil {
				return err
			}
			caughtUp = refused
		}
	})
	stored, after := do(s, messaging.SpaceUsed, f.owner, api.None{}).Own.Used, f.timeCall(s, read)
	s.try(func() error {
		_, err := f.program.Run(s.ctx, "backup", "--data-dir", f.dataDir, filepath.Join(filepath.Dir(string(f.program)), "full.backup"))
		return err
	})
	do(s, messaging.ChannelDelete, f.owner, messaging.ChannelDeleteRequest{Channel: feed.first.Channel})
	deleted := time.Now()
	s.try(func() error {
		for time.Since(deleted) < time.Minute {
			if err := feed.send(s.ctx, sentence); !messaging.ErrDiskFull.Is(err) {
				return err
			}
			time.Sleep(100 * time.Millisecond)
		}
		return errors.New("deleting made no room")
	})
	f.judge(f.name, "reads, deleting and backup go on", s.err == nil,
		"refused after %s of a 512 MiB disk; a read %.1f× as before; room again %.1f s after a deletion",
		api.Size(stored), float64(after)/float64(before), time.Since(deleted).Seconds())
}
