package main

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

// longRest is how long after its last request a server counts as at rest.
const longRest = 30 * time.Second

// memory is a server's proportional set size, in MiB.
type memory struct{ own, postgres float64 }

func (m memory) total() float64 { return m.own + m.postgres }

func restingMemory(server *harness.Process) (memory, error) {
	time.Sleep(longRest)
	all, err := procfs.AllProcs()
	if err != nil {
		return memory{}, fmt.Errorf("list the processes: %w", err)
	}
	var used memory
	parents := map[int]int{}
	for _, p := range all {
		// A process that has gone has no parent.
		stat, _ := p.Stat()
		parents[p.PID] = stat.PPID
	}
	for _, p := range all {
		switch server.PID {
		case p.PID:
			used.own = usageOf(p).pss / mebibyte
		case parents[p.PID], parents[parents[p.PID]]:
			used.postgres += usageOf(p).pss / mebibyte
		}
	}
	return used, nil
}
