// Package daemon is the one process on a machine that talks to the server for all of its sessions.
//
// A hook lives for milliseconds, which is too short to open a connection across a slow network. So hooks only tell the daemon what
// happened, and it answers from what it already knows: whether a message waits, and who holds which files.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

const (
	// upkeepInterval is how soon a session is seen to have lost its process.
	upkeepInterval = time.Second
	// unusedLife is how long the daemon runs with no session and no connection.
	unusedLife = time.Minute
	// lockTimeout lets a daemon that is stopping make way.
	lockTimeout = time.Second
)

type daemon struct {
	dir    machine.Dir
	server api.Client
	claims *claimMirror
	// running ends when the daemon stops.
	running context.Context
	stop    context.CancelFunc
	// spawn runs work that lasts until the daemon stops.
	spawn       func(work func(context.Context))
	connections atomic.Int32

	mu       sync.Mutex
	sessions map[sessionKey]*session
	// lastClosed has each terminal's session that has ended, until another follows it.
	lastClosed map[terminal]sessionFacts
}

// Run serves the machine until ctx ends or nothing has needed it for a while. It returns at once if another daemon does so.
func Run(ctx context.Context, dir machine.Dir) error {
	lock := flock.New(dir.Path("daemon.lock"))
	defer lock.Close()
	locking, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	_, err := lock.TryLockContext(locking, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("lock the daemon's folder: %w", err)
	}
	// The log is this daemon's alone, which bounds it.
	_ = os.Truncate(dir.Log(), 0)

	server, err := dir.Client()
	if err != nil {
		return err
	}
	if err := os.Remove(dir.Socket()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove the last daemon's socket: %w", err)
	}
	listener, err := net.Listen("unix", dir.Socket())
	if err != nil {
		return fmt.Errorf("open the daemon's socket (a socket's path may have about 100 bytes): %w", err)
	}
	serve(ctx, dir, server, listener)
	return nil
}

func serve(ctx context.Context, dir machine.Dir, server api.Client, listener net.Listener) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	d := &daemon{
		dir: dir, server: server, claims: newClaimMirror(server), running: ctx, stop: stop,
		sessions: map[sessionKey]*session{}, lastClosed: map[terminal]sessionFacts{},
	}
	d.spawn = func(work func(context.Context)) { running.Go(func() { work(ctx) }) }

	d.restoreSessions()
	d.spawn(d.claims.follow)
	d.spawn(func(ctx context.Context) { d.claims.keepFresh(ctx, d.wakeForNotes) })
	d.spawn(d.updateCatalog)
	d.spawn(d.keepUp)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			break
		}
		d.spawn(func(ctx context.Context) { d.serveConnection(ctx, conn) })
	}
	stop()
	running.Wait()
}

// updateCatalog gives sessions that start from now on the tools of the server as it is now.
func (d *daemon) updateCatalog(ctx context.Context) {
	retry := newRetry("fetch the tools")
	for {
		err := d.dir.UpdateCatalog(ctx, d.server)
		if !retry.after(ctx, err) {
			return
		}
	}
}

// keepUp does the timed work, and stops the daemon once it is of no use.
func (d *daemon) keepUp(ctx context.Context) {
	ticker := time.NewTicker(upkeepInterval)
	defer ticker.Stop()
	lastUsed := time.Now()
	var saved []sessionFacts
	for {
		select {
		case <-ctx.Done():
			d.saveSessions(saved)
			return
		case <-ticker.C:
		}
		open := d.checkSessions()
		d.forgetTerminals()
		saved = d.saveSessions(saved)
		if open > 0 || d.connections.Load() > 0 {
			lastUsed = time.Now()
		}
		if time.Since(lastUsed) > unusedLife || !d.dir.SignedIn() {
			d.stop()
		}
	}
}
