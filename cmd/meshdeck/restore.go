package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/wiring/backup"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type restoreCommand struct {
	File      string `arg:"" help:"The backup to read, or - for standard input."`
	Overwrite bool   `env:"-" help:"Replace the data that is already there."`
}

func (c restoreCommand) Run(ctx context.Context, where *storage) error {
	manifest, err := c.restore(ctx, where)
	if err != nil {
		return unfinished(ctx, "nothing was restored", err)
	}
	fmt.Fprintf(os.Stderr, "Restored %d rows, as they were at %s.\n", manifest.Rows(), manifest.Created.Format(time.RFC3339))
	return nil
}

func (c restoreCommand) restore(ctx context.Context, where *storage) (backup.Manifest, error) {
	from, err := c.open()
	if err != nil {
		return backup.Manifest{}, err
	}
	defer from.Close()
	file, err := backup.Open(from)
	if err != nil {
		return backup.Manifest{}, err
	}
	permit := func(db postgres.DB) error { return server.MayRestore(ctx, db, c.Overwrite) }
	err = where.withURL(ctx, forCommand, func(url string, _ *localdb.DB) error {
		return newJob(url, "Restoring").Restore(ctx, file, permit)
	})
	if err != nil {
		return backup.Manifest{}, err
	}
	return file.Manifest, nil
}

func (c restoreCommand) open() (io.ReadCloser, error) {
	if c.File == standardStream {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(c.File)
}
