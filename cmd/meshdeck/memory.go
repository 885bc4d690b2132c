package main

import (
	"os"
	"runtime/debug"
)

// gcPercent is twice Go's default. A server holds only a few megabytes, so by default a busy one collects every 16 pages or so.
// A higher value would save little more time, and every open stream would cost more memory.
const gcPercent = 200

// tuneGarbageCollector leaves an operator's GOGC alone. The runtime applies GOMEMLIMIT by itself.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
