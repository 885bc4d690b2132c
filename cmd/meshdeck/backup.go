package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/meshdeck/meshdeck/internal/wiring/backup"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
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
	var manifest backup.Manifest
	err := c.create(func(to io.Writer) error {
		return where.withURL(ctx, forCommand, func(url string, _ *localdb.DB) (err error) {
			manifest, err = newJob(url, "Backing up").Write(ctx, to, server.Version())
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
	fmt.Fprintf(os.Stderr, "Backed up %d rows to %s. The secret key is not in it.\n", manifest.Rows(), to)
	return nil
}

// create has the file appear whole or not at all, for its owner alone to read.
func (c backupCommand) create(write func(io.Writer) error) error {
	if c.File == standardStream {
		spool := backup.NewSpool(os.Stdout)
		defer spool.Close()
		if err := write(spool); err != nil {
			return err
		}
		return spool.Flush()
	}
	if !mayReplace(c.File) {
		return fmt.Errorf("%s exists and is not a backup, so choose another name", c.File)
	}
	temporary, err := os.CreateTemp(filepath.Dir(c.File), ".backup")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(c.File), errors.Unwrap(err))
	}
	defer os.Remove(temporary.Name())
	defer temporary.Close()
	if err := write(temporary); err != nil {
		return err
	}
	if err := errors.Join(temporary.Sync(), temporary.Close()); err != nil {
		return fmt.Errorf("finish the file: %w", err)
	}
	return os.Rename(temporary.Name(), c.File)
}

// mayReplace keeps a mistyped name from costing some other file.
func mayReplace(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		// Nothing is there, or writing will say what is wrong.
		return true
	}
	return info.Mode().IsRegular() && (info.Size() == 0 || backup.IsBackup(path))
}

// newJob reports its progress once a second.
func newJob(url, doing string) backup.Job {
	var last time.Time
	return backup.Job{URL: url, Schemas: server.Schemas, Progress: func(done, total int64) {
		if last.IsZero() {
			last = time.Now()
		}
		if time.Since(last) < time.Second {
			return
		}
		last = time.Now()
		fmt.Fprintf(os.Stderr, "%s: %d of %d rows (%d%%)\n", doing, done, total, 100*done/max(total, 1))
	}}
}
