package localdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// predecessorTimeout is how long a PostgreSQL whose Meshdeck was killed gets to finish shutting down.
	predecessorTimeout = 10 * time.Second
	logName            = "postgres.log"
)

// process is a PostgreSQL that this program started.
type process struct {
	cancel context.CancelFunc
	exited chan struct{}
	failed chan error
}

func start(ctx context.Context, f *folder, bin, url string, settings []string) (*process, error) {
	awaitPredecessor(ctx, f)
	log, err := os.OpenFile(filepath.Join(f.path, logName), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open PostgreSQL's log: %w", err)
	}
	// Terse errors keep users' words out of the log.
	args := []string{"-D", filepath.Join(f.childPath, "data"), "-h", "", "-k", f.childPath, "-c", "log_error_verbosity=terse"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	cmd := f.command(running, filepath.Join(bin, "postgres"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }

	p := &process{cancel: cancel, exited: make(chan struct{}), failed: make(chan error, 1)}
	go func() {
		defer close(p.exited)
		// The parent-death signal follows the thread that forked, so that thread must last.
		runtime.LockOSThread()
		err := cmd.Run()
		_ = log.Close()
		if running.Err() == nil {
			out, _ := os.ReadFile(log.Name())
			if len(out) == 0 {
				out = fmt.Append(nil, err)
			}
			p.failed <- fmt.Errorf("PostgreSQL stopped: %s (see %s)", failureLine(out), filepath.Join(f.dir.Name(), logName))
		}
	}()
	if err := poll(ctx, func() (bool, error) { return p.ready(ctx, f, url) }); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *process) ready(ctx context.Context, f *folder, url string) (bool, error) {
	select {
	case err := <-p.failed:
		return false, err
	default:
	}
	// Reading the status first keeps "starting up" refusals out of the log.
	if !strings.Contains(f.pidFile(), "ready") {
		return false, nil
	}
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return false, nil //nolint:nilerr // Not up yet: the caller asks again.
	}
	return true, conn.Close(ctx)
}

func (p *process) stop() {
	p.cancel()
	<-p.exited
}

func (f *folder) pidFile() string {
	content, _ := os.ReadFile(filepath.Join(f.path, "data", "postmaster.pid"))
	return string(content)
}

// awaitPredecessor gives up quietly: PostgreSQL itself then says whether the folder is in use.
func awaitPredecessor(ctx context.Context, f *folder) {
	ctx, cancel := context.WithTimeout(ctx, predecessorTimeout)
	defer cancel()
	_ = poll(ctx, func() (bool, error) {
		first, _, _ := strings.Cut(f.pidFile(), "\n")
		pid, _ := strconv.Atoi(first)
		return pid <= 0 || syscall.Kill(pid, 0) != nil, nil
	})
}
