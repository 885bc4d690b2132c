// Package heap paces the garbage collector by the load.
//
// A server holds a few megabytes and makes as much garbage in twenty pages, so at Go's own pace a busy one spends a fifth
// of its time collecting. An idle one needs no room at all, and gives it back. No fixed setting of the runtime does both:
// GOGC=200 doubles the memory of an idle page stream.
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
	checkInterval = 250 * time.Millisecond
	// busyAllocation is the least that a server under load allocates between two checks.
	busyAllocation = 2 << 20
	// busyGarbage is how much garbage may gather under load.
	busyGarbage = 32 << 20
	// idleAfter is how long a server is quiet before it counts as idle.
	idleAfter   = 5 * time.Second
	idlePercent = 50
	// smallestHeap is the size below which Go's target is fixed.
	smallestHeap = 4 << 20
)

// Pace runs until ctx ends. An operator's GOGC turns it off.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	debug.SetGCPercent(idlePercent)
	release()
	allocated, inUse := measure()
	allocatedAtRelease := allocated
	var idle <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-idle:
			debug.SetGCPercent(idlePercent)
			// A round of heartbeats on many streams leaves too little to be worth going through them all.
			if allocated-allocatedAtRelease > inUse/2 {
				allocatedAtRelease = allocated
				release()
			}
		case <-ticker.C:
			before := allocated
			allocated, inUse = measure()
			if allocated-before >= busyAllocation {
				debug.SetGCPercent(max(idlePercent, int(100*busyGarbage/max(inUse, smallestHeap))))
				idle = time.After(idleAfter)
			}
		}
	}
}

// measure returns the bytes ever allocated, and those in use.
func measure() (allocated, inUse uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64() + samples[2].Value.Uint64()
}

// release collects twice, since that is what empties a pool of buffers, and each time halves a stack that has grown.
func release() {
	runtime.GC()
	debug.FreeOSMemory()
}
