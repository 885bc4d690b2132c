package main

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/procfs"

	"github.com/meshdeck/meshdeck/web"
)

// These handle every message, so each is timed once.
const (
	accountExport  = "file /me/export.json"
	backupCommand  = "command backup"
	restoreCommand = "command restore"
)

func (f *fixture) fileTargets(s *script) (all []target) {
	for _, route := range web.Routes {
		if route.Download == nil {
			continue
		}
		t := target{
			name:    "file " + route.Pattern,
			covers:  route.Pattern,
			samples: 3,
			whole:   true,
			call:    get(f.browser, f.address(s, route.Pattern)),
		}
		if t.name == accountExport {
			t = f.watchingMemory(t)
		}
		all = append(all, t)
	}
	return all
}

// watchingMemory also notes how far the server's resident memory rises above where it rested.
func (f *fixture) watchingMemory(t target) target {
	call := t.call
	t.samples = 1
	t.prepare = func(context.Context) error {
		time.Sleep(restFor)
		return nil
	}
	t.call = func(ctx context.Context, worker int) error {
		rested, err := f.resident()
		if err != nil {
			return err
		}
		done := make(chan error, 1)
		go func() { done <- call(ctx, worker) }()
		ticks := time.Tick(5 * time.Millisecond)
		for {
			select {
			case err := <-done:
				return err
			case <-ticks:
				now, err := f.resident()
				if err != nil {
					return errors.Join(err, <-done)
				}
				f.exportGrowth = max(f.exportGrowth, now-rested)
			}
		}
	}
	return t
}

// resident is in MiB. It is far cheaper to read than the proportional size.
func (f *fixture) resident() (float64, error) {
	server, err := procfs.NewProc(f.process.PID)
	if err != nil {
		return 0, err
	}
	stat, err := server.Stat()
	if err != nil {
		return 0, err
	}
	return float64(stat.ResidentMemory()) / mebibyte, nil
}

// backupTargets back up the running server, and restore to an empty folder, which includes making a database there.
func (f *fixture) backupTargets(*script) []target {
	file := f.dataDir + ".backup"
	backedUp := func(s *script) string {
		if _, done := f.result(backupCommand); !done {
			f.command(s, "backup", file)
		}
		return file
	}
	all := []target{
		f.commandTarget("backup", always([]string{file})),
		timed(restoreCommand, "", backedUp, func(ctx context.Context, file string) error {
			_, err := f.program.Run(ctx, "restore", file, "--data-dir", f.dataDir+"-restored")
			return err
		}),
	}
	for i := range all {
		all[i].samples, all[i].whole = 1, true
	}
	return all
}
