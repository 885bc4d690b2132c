package daemon

import (
	"maps"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

// A session's socket says when its stop has changed, and the answer to a report says how.
// Nothing else changes it, so through an outage a stopped session stays stopped, and any other carries on.

// stopState is what the server last said of a session's stop. All says that a new session would be stopped too.
type stopState struct {
	Stopped, All bool
	Reason       string
}

// text is what the session's model is told, or "" if it is not stopped.
func (s stopState) text() string {
	if !s.Stopped {
		return ""
	}
	return "Meshdeck: " + api.StoppedText("this session", s.Reason)
}

// noteStop needs s.mu.
func (s *session) noteStop(answer messaging.ReportedSession) {
	s.facts.Stop = stopState{Stopped: answer.Stopped, All: answer.AllStopped, Reason: answer.StopReason}
	s.wakeIfDue()
}

// hearOfStop takes in a socket's line, and asks for a report unless it says what was known: that the session is not stopped.
func (s *session) hearOfStop(stopped bool) {
	// This waits for any report under way, whose answer may be older than the line.
	s.reports.Lock()
	defer s.reports.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if stopped {
		// What waited is told again once the session is started.
		s.inbox, s.notes, s.latestNote = inbox{}, inbox{}, 0
	}
	if stopped || s.facts.Stop.Stopped {
		s.reports.sent = messaging.SessionReport{}
		s.changed.send()
	}
}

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
