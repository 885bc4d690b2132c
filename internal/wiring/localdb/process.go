package localdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

const logName = "postgres.log"

// process is a PostgreSQL that this program started.
type process struct {
	pid    atomic.Int64
	cancel context.CancelFunc
	exited chan struct{}
	failed chan error
}

// launch makes one attempt to start PostgreSQL, and waits until it answers.
func launch(ctx context.Context, f *folder, bin string, settings []string) (*process, error) {
	env, err := f.setAsideOldLocks()
	if err != nil {
		return nil, err
	}
	log, err := f.newLog()
	if err != nil {
		return nil, err
	}
	// Terse errors keep users' words out of the log.
	args := []string{"-D", filepath.Join(f.childPath, "data"), "-h", "", "-k", f.childPath, "-c", "log_error_verbosity=terse"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	cmd := f.command(running, filepath.Join(bin, "postgres"), args...)
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }

	p := &process{cancel: cancel, exited: make(chan struct{}), failed: make(chan error, 1)}
	go func() {
		defer close(p.exited)
		err := run(cmd, func() { p.pid.Store(int64(cmd.Process.Pid)) })
		_ = log.Close()
		if running.Err() == nil {
			out, _ := os.ReadFile(log.Name())
			if len(out) == 0 {
				out = fmt.Append(nil, err)
			}
			p.failed <- fmt.Errorf("PostgreSQL stopped: %s (see %s)", failureLine(out), filepath.Join(f.dir.Name(), logName))
		}
	}()
	if err := poll(ctx, func() (bool, error) { return p.ready(ctx, f) }); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// newLog makes a new file: a predecessor's processes may still write to the old one, and their last words would pass for this one's.
func (f *folder) newLog() (*os.File, error) {
	path := filepath.Join(f.path, logName)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove PostgreSQL's old log: %w", err)
	}
	log, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, fmt.Errorf("create PostgreSQL's log: %w", err)
	}
	return log, nil
}

// run runs one of the folder's commands to its end.
func run(cmd *exec.Cmd, started func()) error {
	// The parent-death signal comes when the thread that forked ends. So this one is held, and then given back: Go ends one that is not.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	started()
	return cmd.Wait()
}

func (p *process) ready(ctx context.Context, f *folder) (bool, error) {
	select {
	case err := <-p.failed:
		return false, err
	default:
	}
	// Reading the status first keeps "starting up" refusals out of the log. Until the file names this process, it is a predecessor's.
	if pid, status := f.readPIDFile(); status != "ready" || pid != p.pid.Load() {
		return false, nil
	}
	conn, err := pgconn.Connect(ctx, f.url())
	if err != nil {
		return false, nil //nolint:nilerr // Not up yet: the caller asks again.
	}
	return true, conn.Close(ctx)
}

func (p *process) stop() {
	p.cancel()
	<-p.exited
}
