// Package localdb runs a private PostgreSQL inside Meshdeck's data folder.
//
// The cluster listens on a Unix socket in a folder that only its owner can
// enter, and on no TCP port. One process runs it at a time, under a lock;
// operator commands share the one that a server runs.
package localdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	superuser    = "meshdeck"
	startTimeout = 60 * time.Second
	pollInterval = 10 * time.Millisecond
)

// Options says where and how to run the database.
type Options struct {
	// Dir is the data folder. It must exist.
	Dir string
	// Serve marks a long-running server: others may share its database, and a second server is refused.
	Serve bool
	// Progress receives a line for each slow step.
	Progress io.Writer
	// Settings are extra name=value PostgreSQL settings.
	Settings []string
}

// DB is a running private database.
type DB struct {
	home    *home
	lock    *os.File
	process *process // nil when another Meshdeck runs it
}

// Open starts the folder's database, creating it on first use, or joins the one that a server runs there.
func Open(ctx context.Context, opts Options) (_ *DB, err error) {
	db := &DB{}
	defer func() {
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	if db.home, err = openHome(filepath.Join(opts.Dir, "postgres")); err != nil {
		return nil, err
	}
	db.lock, err = acquire(ctx, filepath.Join(opts.Dir, "postgres.lock"))
	switch {
	case errors.Is(err, errServing) && opts.Serve:
		return nil, fmt.Errorf("another Meshdeck is already serving %s: stop it, or pass another --data-dir", opts.Dir)
	case errors.Is(err, errServing):
		return db, nil
	case err != nil:
		return nil, err
	}
	bin, err := binaries(ctx, db.home.majorVersion(), opts.Progress)
	if err != nil {
		return nil, err
	}
	if err := db.home.initialise(ctx, bin); err != nil {
		return nil, err
	}
	if db.process, err = start(ctx, db.home, bin, db.URL(), opts.Settings); err != nil {
		return nil, err
	}
	if opts.Serve {
		return db, markServing(db.lock)
	}
	return db, nil
}

// URL is the connection string. It is good in this process only, until Close.
func (db *DB) URL() string {
	// Everything is spelled out, so that PG* variables meant for another database have no say.
	return "postgres:///postgres?" + url.Values{
		"host": {db.home.path}, "port": {"5432"}, "user": {superuser}, "sslmode": {"disable"},
	}.Encode()
}

// Failed delivers an error if the database that this process started stops by itself.
func (db *DB) Failed() <-chan error {
	if db.process == nil {
		return nil
	}
	return db.process.failed
}

// Close stops the database if this process started it.
func (db *DB) Close() error {
	var err error
	if db.process != nil {
		db.process.stop()
	}
	if db.lock != nil {
		err = db.lock.Close()
	}
	if db.home != nil {
		err = errors.Join(err, db.home.dir.Close())
	}
	return err
}

// poll calls done until it reports true or fails, or startTimeout passes.
func poll(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
