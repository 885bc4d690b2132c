// Package heap paces the garbage collector by the load.
//
// A server holds a few megabytes and makes as much garbage in twenty pages, so at Go's own pace a busy one
// spends a fifth of its time collecting. An idle one needs no room at all, and gives it back.
package heap

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	look = 250 * time.Millisecond
	// busy is how much a server allocates between two looks, at least, while it is under load.
	busy = 2 << 20
	// room is how much garbage may gather under load.
	room = 32 << 20
	// rest is how long a server is quiet before it counts as idle.
	rest = 5 * time.Second

	idlePercent = 50
	// smallest is the heap below which Go's target is fixed.
	smallest = 4 << 20
)

// Pace runs until ctx ends. An operator's GOGC turns it off.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	ticker := time.NewTicker(look)
	defer ticker.Stop()
	metrics.Read(samples)
	for idle := time.After(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-idle:
			debug.SetGCPercent(idlePercent)
			// It takes two collections to empty a pool of buffers, and each halves a stack that has grown.
			runtime.GC()
			debug.FreeOSMemory()
		case <-ticker.C:
			before := samples[0].Value.Uint64()
			if metrics.Read(samples); samples[0].Value.Uint64()-before >= busy {
				held := max(samples[1].Value.Uint64()+samples[2].Value.Uint64(), smallest)
				debug.SetGCPercent(max(idlePercent, int(100*room/held)))
				idle = time.After(rest)
			}
		}
	}
}
