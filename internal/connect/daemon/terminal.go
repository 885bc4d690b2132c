package daemon

import (
	"maps"
	"time"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

// terminal is where one session takes another's place, as at /clear.
type terminal struct {
	tool, folder string
	process      int
}

func (f sessionFacts) terminal() terminal {
	place := terminal{tool: f.Tool, process: f.Process}
	if aitool.SharesProcess(f.Tool) {
		place.folder = f.Folder
	}
	return place
}

// inherit names the session that a new one follows, for the server to pass on any stop. It needs d.mu.
// Until the server has answered, the new one is stopped if that one is, or if all are.
func (d *daemon) inherit(heir *sessionFacts) {
	place := heir.terminal()
	former, found := d.lastClosed[place]
	delete(d.lastClosed, place)
	for _, s := range d.sessions {
		other := s.snapshot()
		if other.Stop.All && !other.closed() {
			heir.Stop = other.Stop
		}
		if other.terminal() != place || s.followed {
			continue
		}
		s.followed = other.closed()
		if !found || (other.Stop.Stopped && !former.Stop.Stopped) {
			former, found = other, true
		}
	}
	if !found || place.process == 0 {
		return
	}
	heir.Follows = former.Session
	if former.Stop.Stopped {
		heir.Stop = former.Stop
	}
}

// forgetTerminals drops those whose process has gone, or in which no session has followed for a day.
func (d *daemon) forgetTerminals() {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.lastClosed, func(_ terminal, facts sessionFacts) bool {
		return facts.processHasGone() || time.Since(facts.LastEvent) > silentLife
	})
}
