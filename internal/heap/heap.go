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
	ticker := time.NewTicker(look)
	defer ticker.Stop()
	debug.SetGCPercent(idlePercent)
	release()
	allocated, held := measure()
	released := allocated
	var idle <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-idle:
			debug.SetGCPercent(idlePercent)
			// A round of heartbeats on many streams leaves too little to be worth going through them all.
			if allocated-released > held/2 {
				released = allocated
				release()
			}
		case <-ticker.C:
			before := allocated
			if allocated, held = measure(); allocated-before >= busy {
				debug.SetGCPercent(max(idlePercent, int(100*room/max(held, smallest))))
				idle = time.After(rest)
			}
		}
	}
}

// measure returns the bytes ever allocated, and those in use.
func measure() (allocated, held uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64() + samples[2].Value.Uint64()
}

// release collects twice, since that is what empties a pool of buffers, and each time halves a stack that has grown.
func release() {
	runtime.GC()
	debug.FreeOSMemory()
}
