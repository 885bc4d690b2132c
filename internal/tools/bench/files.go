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

func (st *stage) fileTargets(s *script) (all []target) {
	for _, route := range web.Routes {
		if route.Download == nil {
			continue
		}
		t := target{name: "file " + route.Pattern, covers: route.Pattern, samples: 3, whole: true, call: get(st.browser, st.address(s, route.Pattern))}
		if t.name == accountExport {
			t = st.watchingMemory(t)
		}
		all = append(all, t)
	}
	return all
}

// watchingMemory also notes how far the server's resident memory rises above where it rested.
func (st *stage) watchingMemory(t target) target {
	call := t.call
	t.samples = 1
	t.prepare = func(context.Context) error {
		time.Sleep(restFor)
		return nil
	}
	t.call = func(ctx context.Context, worker int) error {
		rested, err := st.resident()
		done := make(chan error, 1)
		go func() { done <- call(ctx, worker) }()
		for ticks := time.Tick(5 * time.Millisecond); err == nil; {
			select {
			case err := <-done:
				return err
			case <-ticks:
				var now float64
				now, err = st.resident()
				st.exportGrowth = max(st.exportGrowth, now-rested)
			}
		}
		return errors.Join(err, <-done)
	}
	return t
}

// resident is in MiB. It is far cheaper to read than the proportional size.
func (st *stage) resident() (float64, error) {
	server, err := procfs.NewProc(st.process.PID)
	if err != nil {
		return 0, err
	}
	stat, err := server.Stat()
	return float64(stat.ResidentMemory()) / mebibyte, err
}

// backupTargets back up the running server, and restore to an empty folder, which includes making a database there.
func (st *stage) backupTargets(*script) []target {
	file := st.dataDir + ".backup"
	backedUp := func(s *script) string {
		if _, done := st.result(backupCommand); !done {
			st.command(s, "backup", file)
		}
		return file
	}
	all := []target{
		st.commandTarget("backup", always([]string{file})),
		timed(restoreCommand, "", backedUp, func(ctx context.Context, file string) error {
			_, err := st.program.Run(ctx, "restore", file, "--data-dir", st.dataDir+"-restored")
			return err
		}),
	}
	for i := range all {
		all[i].samples, all[i].whole = 1, true
	}
	return all
}
