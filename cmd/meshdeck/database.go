package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type databaseCommand struct {
	Upgrade upgradeCommand `cmd:"" help:"Move the data to a later major version of PostgreSQL. The server must be stopped."`
}

type upgradeCommand struct {
	To uint8 `env:"-" placeholder:"VERSION" help:"The major version to move to, which is downloaded unless it is installed. By default the newest that is installed."`
}

// offerUpgrade tells the operator of a later version, and returns it, or 0.
func offerUpgrade(ctx context.Context, local *localdb.DB) int {
	newer := local.Newer(ctx)
	if newer != 0 {
		fmt.Fprintf(os.Stderr, "The data is in PostgreSQL %d, which goes on working. "+
			"To move it to %d, stop the server and run `meshdeck database upgrade`.\n", local.Major(), newer)
	}
	return newer
}

func (c upgradeCommand) Run(ctx context.Context, where *storage) error {
	if where.ownURL() != "" {
		return errors.New("this upgrades only the built-in database: for your own, use pg_upgrade, or back up and restore into a new one")
	}
	if err := where.requireData(); err != nil {
		return err
	}
	housekeeping, err := where.housekeeping()
	if err != nil {
		return err
	}
	err = where.withURL(ctx, forCommand, func(_ string, local *localdb.DB) error { return c.upgrade(ctx, local, housekeeping) })
	if err != nil {
		return unfinished(ctx, "the upgrade did not finish, and the data is whole", err)
	}
	return nil
}

func (c upgradeCommand) upgrade(ctx context.Context, local *localdb.DB, housekeeping server.Housekeeping) error {
	from, to := local.Major(), int(c.To)
	if to == 0 {
		to = local.Newer(ctx)
	}
	if to == 0 || to == from {
		fmt.Fprintf(os.Stderr, "The data is in PostgreSQL %d already. For a later version, install it or name it with --to.\n", from)
		return nil
	}
	err := local.Upgrade(ctx, localdb.Upgrade{
		To:       to,
		Progress: os.Stderr,
		Copy: func(ctx context.Context, from, to string) error {
			job := newJob(from, "Copying")
			if err := job.RequireNothingElse(ctx); err != nil {
				return err
			}
			// Both must have this version's tables.
			if err := migrate(ctx, housekeeping, from); err != nil {
				return fmt.Errorf("migrate the old database: %w", err)
			}
			if err := migrate(ctx, server.Housekeeping{}, to); err != nil {
				return fmt.Errorf("migrate the new database: %w", err)
			}
			return job.CopyTo(ctx, to)
		},
		Verify: func(ctx context.Context, from, to string) error { return newJob(from, "Comparing").Compare(ctx, to) },
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The data is now in PostgreSQL %d, and Meshdeck no longer needs %d.\n", to, from)
	return nil
}

func migrate(ctx context.Context, housekeeping server.Housekeeping, url string) error {
	db, err := housekeeping.Open(ctx, url)
	if err != nil {
		return err
	}
	db.Close()
	return nil
}
