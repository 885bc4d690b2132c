package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/wiring/backup"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// standardStream stands for standard input or output in place of a file's name.
const standardStream = "-"

type backupCommand struct {
	File string `arg:"" help:"The file to write, or - for standard output. An earlier backup there is replaced."`
}

func (c backupCommand) Run(ctx context.Context, where *storage) error {
	if err := where.requireData(); err != nil {
		return err
	}
	var made backup.Manifest
	err := c.create(func(to io.Writer) error {
		return where.withURL(ctx, false, func(url string, _ <-chan error) (err error) {
			made, err = newJob(url, "Backing up").Write(ctx, to, server.Version())
			return err
		})
	})
	if err != nil {
		return unfinished(ctx, "no backup was made", err)
	}
	to := c.File
	if to == standardStream {
		to = "standard output"
	}
	fmt.Fprintf(os.Stderr, "Backed up %d rows to %s. The secret key is not in it.\n", made.Rows(), to)
	return nil
}

// create has the file appear whole or not at all, for its owner alone to read.
func (c backupCommand) create(write func(io.Writer) error) error {
	if c.File == standardStream {
		return write(os.Stdout)
	}
	if info, err := os.Stat(c.File); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isBackup(c.File)) {
		return fmt.Errorf("%s exists and is not a backup, so choose another name", c.File)
	}
	fresh, err := os.CreateTemp(filepath.Dir(c.File), ".backup")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(c.File), errors.Unwrap(err))
	}
	defer os.Remove(fresh.Name())
	if err := errors.Join(write(fresh), fresh.Sync(), fresh.Close()); err != nil {
		return err
	}
	return os.Rename(fresh.Name(), c.File)
}

func isBackup(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = backup.Open(file)
	return err == nil
}

type restoreCommand struct {
	File      string `arg:"" help:"The backup to read, or - for standard input."`
	Overwrite bool   `env:"-" help:"Replace the data that is already there."`
}

func (c restoreCommand) Run(ctx context.Context, where *storage) error {
	made, err := c.restore(ctx, where)
	if err != nil {
		return unfinished(ctx, "nothing was restored", err)
	}
	fmt.Fprintf(os.Stderr, "Restored %d rows, as they were at %s.\n", made.Rows(), made.Made.Format(time.RFC3339))
	return nil
}

func (c restoreCommand) restore(ctx context.Context, where *storage) (none backup.Manifest, err error) {
	from := os.Stdin
	if c.File != standardStream {
		if from, err = os.Open(c.File); err != nil {
			return none, err
		}
		defer from.Close()
	}
	file, err := backup.Open(from)
	if err != nil {
		return none, err
	}
	return file.Manifest, where.withURL(ctx, false, func(url string, _ <-chan error) error {
		return newJob(url, "Restoring").Restore(ctx, file, func(db postgres.DB) error { return server.MayRestore(ctx, db, c.Overwrite) })
	})
}

// unfinished does not wrap the cause: Ctrl-C is a clean way for a server to end, but a script must not take it for a backup.
func unfinished(ctx context.Context, outcome string, cause error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s: it was interrupted", outcome)
	}
	return fmt.Errorf("%s: %s", outcome, cause.Error())
}

// newJob reports its progress once a second.
func newJob(url, doing string) backup.Job {
	var last time.Time
	return backup.Job{URL: url, Schemas: server.Schemas, Progress: func(done, total int64) {
		if last.IsZero() {
			last = time.Now()
		} else if time.Since(last) >= time.Second {
			last = time.Now()
			fmt.Fprintf(os.Stderr, "%s: %d of %d rows (%d%%)\n", doing, done, total, 100*done/max(total, 1))
		}
	}}
}
