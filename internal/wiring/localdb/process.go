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

func start(ctx context.Context, h *home, bin, url string, settings []string) (*process, error) {
	awaitPredecessor(ctx, h)
	log, err := os.OpenFile(filepath.Join(h.path, logName), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	// Terse errors keep users' words out of the log.
	args := []string{"-D", filepath.Join(h.childPath, "data"), "-h", "", "-k", h.childPath, "-c", "log_error_verbosity=terse"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	cmd := h.command(life, filepath.Join(bin, "postgres"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }

	p := &process{cancel: cancel, exited: make(chan struct{}), failed: make(chan error, 1)}
	go func() {
		defer close(p.exited)
		// The parent-death signal follows the thread that forked, so that thread must last.
		runtime.LockOSThread()
		err := cmd.Run()
		_ = log.Close()
		if life.Err() == nil {
			out, _ := os.ReadFile(log.Name())
			if len(out) == 0 {
				out = fmt.Append(nil, err)
			}
			p.failed <- fmt.Errorf("PostgreSQL stopped: %s (see %s)", lastLine(out), filepath.Join(h.dir.Name(), logName))
		}
	}()
	if err := poll(ctx, func() (bool, error) { return p.ready(ctx, h, url) }); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *process) ready(ctx context.Context, h *home, url string) (bool, error) {
	select {
	case err := <-p.failed:
		return false, err
	default:
	}
	// Reading the status first keeps "starting up" refusals out of the log.
	if !strings.Contains(h.pidFile(), "ready") {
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

func (h *home) pidFile() string {
	content, _ := os.ReadFile(filepath.Join(h.path, "data", "postmaster.pid"))
	return string(content)
}

// awaitPredecessor gives up quietly: PostgreSQL itself then says whether the folder is in use.
func awaitPredecessor(ctx context.Context, h *home) {
	ctx, cancel := context.WithTimeout(ctx, predecessorTimeout)
	defer cancel()
	_ = poll(ctx, func() (bool, error) {
		first, _, _ := strings.Cut(h.pidFile(), "\n")
		pid, _ := strconv.Atoi(first)
		return pid <= 0 || syscall.Kill(pid, 0) != nil, nil
	})
}
