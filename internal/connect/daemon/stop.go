package daemon

import (
	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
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
