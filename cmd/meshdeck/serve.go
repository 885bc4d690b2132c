package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/internal/wiring/heap"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// run serves until ctx ends. Started is called once requests are being answered.
func (f serverFlags) run(ctx context.Context, where *storage, started func(*server.Server, *server.Database) error) error {
	config, err := f.config(where)
	if err != nil {
		return err
	}
	listener, err := server.Listen(ctx, f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if config.HTTPS != nil {
		if err := config.HTTPS.Listen(ctx, f.HTTPS.HTTPSListen, f.HTTPS.HTTPListen, config.Log); err != nil {
			return err
		}
		defer config.HTTPS.Close()
	}
	if f.MetricsListen != "" {
		config.Metrics, err = server.ListenFor(ctx, "--metrics-listen", f.MetricsListen)
		if err != nil {
			return err
		}
		defer config.Metrics.Close()
	}
	return where.withDatabase(ctx, forServer, func(db *server.Database, databaseFailed <-chan error) error {
		if err := warnOfOtherKeys(ctx, db, config.Key); err != nil {
			return err
		}
		s, err := server.Start(ctx, listener, db, config)
		if err != nil {
			return err
		}
		go heap.Pace(ctx)
		if err := tellOfMove(ctx, s); err != nil {
			return errors.Join(err, s.Close())
		}
		if err := started(s, db); err != nil {
			return errors.Join(err, s.Close())
		}
		select {
		case <-ctx.Done():
		case err = <-s.Failed():
		case err = <-databaseFailed:
		}
		return errors.Join(err, s.Close())
	})
}

func warnOfOtherKeys(ctx context.Context, db *server.Database, key secret.Key) error {
	others, err := db.ServersWithAnotherKey(ctx, key)
	if err != nil {
		return err
	}
	if others > 0 {
		slog.Warn("other servers on this database have another secret key, so people will keep being signed out: "+
			"give every replica the same --secret-key-file", "servers", others)
	}
	return nil
}

type serveCommand struct {
	Serving serverFlags `embed:""`
}

func (c serveCommand) Run(ctx context.Context, where *storage) error {
	err := c.Serving.run(ctx, where, func(s *server.Server, _ *server.Database) error {
		link, err := c.firstRunLink(ctx, s)
		if err != nil {
			return err
		}
		// One write, so that whoever waits for the first line has the link too.
		greeting := fmt.Sprintf("Meshdeck is running at %s (Ctrl-C stops it).\n", s.Origin)
		if link != "" {
			greeting += "\nOpen this one-time link to create the first account:\n" + s.Origin + link + "\n"
		}
		fmt.Print(greeting)
		return nil
	})
	return stoppedCleanly(err)
}

// firstRunLink is "" once there is an account, and in a process that signs nobody in.
func (c serveCommand) firstRunLink(ctx context.Context, s *server.Server) (string, error) {
	parts, err := c.Serving.Parts.config()
	if err != nil {
		return "", err
	}
	if !parts.Runs(server.Identity) {
		return "", nil
	}
	return s.Accounts.FirstRunLink(ctx)
}
