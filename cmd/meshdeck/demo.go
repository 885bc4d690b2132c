package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/wiring/demo"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type demoCommand struct {
	Serving serverFlags `embed:""`
}

func (c demoCommand) Run(ctx context.Context, given *storage) error {
	return stoppedCleanly(c.run(ctx, given))
}

// run never touches real data: it works in a folder of its own, inside --data-dir if that is given, and removes it afterwards.
func (c demoCommand) run(ctx context.Context, given *storage) (err error) {
	dir, err := demoFolder(given)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if given.ownURL() == "" {
		// Its backups stay in its own folder, where they push out no real one.
		return c.serve(ctx, &storage{DataDir: dir, KeepBackups: given.KeepBackups})
	}

	if err := server.CheckPooler(ctx, given.ownURL(), false); err != nil {
		return err
	}
	url, drop, err := postgres.Scratch(ctx, given.DatabaseURL, postgres.EmptyTemplate)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, drop()) }()
	return c.serve(ctx, &storage{DataDir: dir, DatabaseURL: url})
}

func demoFolder(given *storage) (string, error) {
	if given.DataDir != "" {
		if _, err := given.ensureDir(); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(given.DataDir, "meshdeck-demo-")
	if err != nil {
		return "", fmt.Errorf("create the demo's folder: %w", err)
	}
	return dir, nil
}

func (c demoCommand) serve(ctx context.Context, where *storage) error {
	var agents sync.WaitGroup
	defer agents.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return c.Serving.run(ctx, where, func(s *server.Server, db *server.Database) error {
		world, err := demo.Seed(ctx, s, db)
		if err != nil {
			return fmt.Errorf("fill in the sample data: %w", err)
		}
		agents.Go(func() { world.Simulate(ctx, slog.Default()) })
		fmt.Printf("The Meshdeck demo is running at %s, on sample data that goes when it stops (Ctrl-C).\n\n"+
			"Open this one-time link to sign in as %s:\n%[1]s%[3]s\n", s.Origin, demo.Owner, world.SignInLink)
		return nil
	})
}
