package localdb

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
)

const (
	tendInterval = time.Second
	// A PostgreSQL that stops more often than this has a fault that starting it again will not mend.
	maxRestarts, restartWindow = 5, time.Minute
)

// startProcess starts PostgreSQL, also on a disk that is full.
func (db *DB) startProcess(ctx context.Context, bin string, settings []string) (err error) {
	usage, err := disk.Measure(db.folder.path)
	if err != nil {
		return err
	}
	db.folder.makeRoomToStart(usage)
	db.process, err = start(ctx, db.folder, bin, slices.Concat(db.folder.memorySettings(), logSettings(usage), settings))
	return err
}

func (db *DB) startKeeping(ctx context.Context, bin string, settings []string) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	db.failed = make(chan error, 1)
	db.stopKeeping = func() {
		cancel()
		keeper.Wait()
	}
	keeper.Go(func() {
		if err := db.keep(ctx, bin, settings); err != nil && ctx.Err() == nil {
			db.failed <- err
		}
	})
}

// keep looks after a server's PostgreSQL until ctx ends: it tends the ballast, and starts PostgreSQL again if that stops.
func (db *DB) keep(ctx context.Context, bin string, settings []string) error {
	tend := time.NewTicker(tendInterval)
	defer tend.Stop()
	var restarts []time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tend.C:
			if err := db.folder.tendBallast(ctx, db.URL()); err != nil && ctx.Err() == nil {
				slog.Warn("cannot keep room on the disk for the database", "error", err)
			}
		case cause := <-db.process.failed:
			restarts = slices.DeleteFunc(restarts, func(at time.Time) bool { return time.Since(at) > restartWindow })
			if len(restarts) == maxRestarts {
				return cause
			}
			restarts = append(restarts, time.Now())
			slog.Warn("starting the database again", "cause", cause)
			if err := db.startProcess(ctx, bin, settings); err != nil {
				return fmt.Errorf("%w, and it does not start again: %w", cause, err)
			}
		}
	}
}
