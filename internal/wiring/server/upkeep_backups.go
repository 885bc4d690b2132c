package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/wiring/backup"
)

const (
	// dueInterval is short because a timer does not count the time for which a laptop sleeps.
	dueInterval   = time.Minute
	retryInterval = 15 * time.Minute
	holdInterval  = 100 * time.Millisecond
)

// StartUpkeep takes the daily backups and the requested ones, and ends stalled ones, until stop.
func (db *Database) StartUpkeep(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() {
		var watch backup.StallWatch
		postgres.Every(ctx, backup.Patience, slog.Default(), func(ctx context.Context) error { return watch.Look(ctx, db.Dashboard) })
	})
	u := &db.upkeep
	if u.Backups.IsOn() {
		u.update(func() { u.started = true })
		work.Go(func() { db.keepBackingUp(ctx) })
	}
	return func() {
		u.update(func() { u.started = false })
		cancel()
		work.Wait()
	}
}

func (u *upkeep) update(change func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	change()
}

func (db *Database) keepBackingUp(ctx context.Context) {
	for reason := backup.Daily; ; {
		pause := dueInterval
		if err := db.backUp(ctx, reason); err != nil && ctx.Err() == nil {
			slog.Error("no backup was taken", "error", err)
			pause = retryInterval
		}
		select {
		case <-ctx.Done():
			return
		case <-db.upkeep.asked:
			reason = backup.Requested
		case <-time.After(pause):
			reason = backup.Daily
		}
	}
}

// backUp takes a requested backup, or the daily one if that is due, and tells the administrators how it went.
func (db *Database) backUp(ctx context.Context, reason backup.Reason) error {
	u := &db.upkeep
	hold, err := u.hold(ctx)
	if err != nil {
		return db.conclude(ctx, err)
	}
	defer hold.Release()
	if reason == backup.Daily {
		due, err := db.isBackupDue(ctx, hold)
		if err != nil {
			return db.conclude(ctx, err)
		}
		if !due {
			return nil
		}
	}
	u.update(func() { u.running = true })
	_, err = hold.Take(reason, time.Now(), func(to io.Writer) error {
		db.tellAdministrators(ctx)
		return u.write(ctx, to)
	})
	return db.conclude(ctx, err)
}

func (db *Database) conclude(ctx context.Context, failure error) error {
	u := &db.upkeep
	u.update(func() { u.running, u.failure, u.failedAt = false, failure, time.Now() })
	db.tellAdministrators(ctx)
	return failure
}

// isBackupDue first expires old ones, which must go even while no new one can be taken.
func (db *Database) isBackupDue(ctx context.Context, hold *backup.Hold) (bool, error) {
	if err := hold.Expire(time.Now()); err != nil {
		return false, err
	}
	all, err := db.upkeep.Backups.List()
	if err != nil {
		return false, err
	}
	if !backup.IsDue(all, time.Now()) {
		return false, nil
	}
	// Once there are backups they go on even of nothing, so that the last deleted account leaves them too.
	if len(all) > 0 {
		return true, nil
	}
	return isUsed(ctx, db.Dashboard)
}

// backUpBeforeMigrating takes one that the earlier version can restore. Other replicas wait to migrate until conn closes.
func (db *Database) backUpBeforeMigrating(ctx context.Context, conn *pgx.Conn) error {
	u := &db.upkeep
	behind, err := postgres.ClaimUpgrade(ctx, conn, Schemas)
	if err != nil {
		return err
	}
	if !behind || !u.Backups.IsOn() {
		return nil
	}
	used, err := isUsed(ctx, conn)
	if err != nil {
		return err
	}
	if !used {
		return nil
	}
	fmt.Fprintln(u.Progress, "Backing up the data before this version upgrades it.")
	path, err := u.takeBeforeUpgrade(ctx)
	if err != nil {
		return fmt.Errorf("the data is not upgraded, since its backup failed: %w. To go without one, pass --keep-backups 0", err)
	}
	fmt.Fprintf(u.Progress, "To go back, restore %s with the earlier version.\n", path)
	return nil
}

func (u *upkeep) takeBeforeUpgrade(ctx context.Context) (string, error) {
	hold, err := u.hold(ctx)
	if err != nil {
		return "", err
	}
	defer hold.Release()
	return hold.Take(backup.BeforeUpgrade, time.Now(), func(to io.Writer) error { return u.write(ctx, to) })
}

func (u *upkeep) write(ctx context.Context, to io.Writer) error {
	_, err := u.job.Write(ctx, to, Version())
	return err
}

// hold waits for the folder.
func (u *upkeep) hold(ctx context.Context) (*backup.Hold, error) {
	for {
		hold, err := u.Backups.Hold()
		if !errors.Is(err, backup.ErrBusy) {
			return hold, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(holdInterval):
		}
	}
}
