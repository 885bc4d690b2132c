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
	Serving serving `embed:""`
}

// Run never touches real data: it works in a folder of its own, inside --data-dir if that is given, and removes it afterwards.
func (c demoCommand) Run(ctx context.Context, given *storage) (err error) {
	where := &storage{DatabaseURL: given.DatabaseURL}
	var parent string
	if given.DataDir != "" {
		if parent, err = given.dir(); err != nil {
			return err
		}
	}
	if where.DataDir, err = os.MkdirTemp(parent, "meshdeck-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(where.DataDir)) }()
	if where.DatabaseURL != "" {
		var drop func() error
		if where.DatabaseURL, drop, err = postgres.Scratch(ctx, given.DatabaseURL, postgres.EmptyTemplate); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, drop()) }()
	}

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
