package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// sessionsFile lets a new daemon carry on for idle sessions, which send no event.
const sessionsFile machine.File[[]sessionFacts] = "sessions.json"

// sessionOf finds or begins an event's session. It is nil for the end of one that is not known, and for an event that names none.
func (d *daemon) sessionOf(event aitool.Event) *session {
	key := sessionKey{Tool: event.Tool, Session: event.Session}
	d.mu.Lock()
	defer d.mu.Unlock()
	if s, known := d.sessions[key]; known {
		return s
	}
	if event.Kind == aitool.Closed || event.Session == "" {
		return nil
	}
	facts := sessionFacts{sessionKey: key}
	facts.note(event)
	d.inherit(&facts)
	return d.beginSession(facts)
}

// beginSession needs d.mu. It returns nil for a tool that it does not know.
func (d *daemon) beginSession(facts sessionFacts) *session {
	tool := aitool.Find(facts.Tool)
	if tool == nil {
		return nil
	}
	s := &session{daemon: d, tool: tool, facts: facts, changed: newSignal()}
	d.sessions[facts.sessionKey] = s
	d.spawn(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		d.spawn(func(context.Context) { s.keepListening(ctx) })
		s.keepReporting(ctx)
	})
	return s
}

// forgetIfClosed drops a session whose end has been reported, unless it has been resumed meanwhile.
func (d *daemon) forgetIfClosed(s *session) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	facts := s.snapshot()
	if !facts.closed() {
		return false
	}
	delete(d.sessions, facts.sessionKey)
	if !s.followed {
		d.lastClosed[facts.terminal()] = facts
	}
	return true
}

// allSessions is in a fixed order.
func (d *daemon) allSessions() []*session {
	d.mu.Lock()
	defer d.mu.Unlock()
	keys := slices.SortedFunc(maps.Keys(d.sessions), func(a, b sessionKey) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Session, b.Session))
	})
	var all []*session
	for _, key := range keys {
		all = append(all, d.sessions[key])
	}
	return all
}

// checkSessions ends those that have gone without saying so, and counts the rest.
func (d *daemon) checkSessions() (open int) {
	for _, s := range d.allSessions() {
		if s.check() {
			open++
		}
	}
	return open
}

func (d *daemon) closeSessions(ctx context.Context) {
	for _, s := range d.allSessions() {
		s.note(aitool.Event{Kind: aitool.Closed})
	}
	for _, s := range d.allSessions() {
		// If this fails, the session shows as offline until the server ends it.
		_, _ = s.report(ctx)
	}
}

func (d *daemon) listSessions() []SessionStatus {
	var list []SessionStatus
	for _, s := range d.allSessions() {
		list = append(list, s.status())
	}
	return list
}

func (d *daemon) restoreSessions() {
	saved, err := sessionsFile.Read(d.dir)
	if err != nil {
		slog.Warn("cannot read the last daemon's sessions", "error", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, facts := range saved {
		if facts.processHasGone() {
			facts.note(aitool.Event{Kind: aitool.Closed})
		}
		d.beginSession(facts)
	}
}

// saveSessions writes the sessions if they differ from those last saved, and returns them.
func (d *daemon) saveSessions(saved []sessionFacts) []sessionFacts {
	var current []sessionFacts
	for _, s := range d.allSessions() {
		current = append(current, s.snapshot())
	}
	// With no sign-in, the folder is being deleted.
	if (saved != nil && slices.Equal(current, saved)) || !d.dir.SignedIn() {
		return saved
	}
	if err := sessionsFile.Write(d.dir, current); err != nil {
		slog.Warn("cannot save the sessions", "error", err)
	}
	return append([]sessionFacts{}, current...)
}
