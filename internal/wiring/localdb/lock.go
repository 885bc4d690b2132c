package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// errServing reports that a running server holds the lock.
var errServing = errors.New("a server holds the data folder")

// acquire locks the folder. A holder that has written nothing is starting up
// or running a short command, so it is waited for.
func acquire(ctx context.Context, path string) (*os.File, error) {
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	err = poll(ctx, func() (bool, error) {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return true, lock.Truncate(0)
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return false, err
		}
		info, err := lock.Stat()
		if err == nil && info.Size() > 0 {
			err = errServing
		}
		return false, err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), lock.Close())
	}
	return lock, nil
}

func markServing(lock *os.File) error {
	_, err := fmt.Fprintln(lock, os.Getpid())
	return err
}
