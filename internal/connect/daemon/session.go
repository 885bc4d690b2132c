package daemon

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
)

// silentLife is how long a session lasts with no sign of life. Its next event resumes it.
const silentLife = 24 * time.Hour

// sessionKey names a session as its tool does.
type sessionKey struct{ Tool, Session string }

// sessionFacts is what hooks have told of a session.
type sessionFacts struct {
	sessionKey
	Folder         string
	Process        int
	State          messaging.SessionState
	WakesByCommand bool
	LastEvent      time.Time
	// ID and Handle are the server's for it, once it has been reported.
	ID, Handle string
	// Follows is the session whose place it took, until the server has been told.
	Follows string
	Stop    stopState
}

var stateAfter = map[aitool.Kind]messaging.SessionState{
	aitool.Opened:   messaging.Idle,
	aitool.Working:  messaging.Working,
	aitool.Asking:   messaging.Waiting,
	aitool.Deciding: messaging.Waiting,
	aitool.Idle:     messaging.Idle,
	aitool.Closed:   messaging.Closed,
}

func (f *sessionFacts) note(event aitool.Event) {
	f.Folder = cmp.Or(event.Folder, f.Folder)
	f.State = cmp.Or(stateAfter[event.Kind], f.State, messaging.Idle)
	f.Process = cmp.Or(event.Process, f.Process)
	f.WakesByCommand = event.WakesByCommand
	f.LastEvent = time.Now()
}

func (f sessionFacts) closed() bool { return f.State == messaging.Closed }

func (f sessionFacts) processHasGone() bool {
	return f.Process > 0 && errors.Is(syscall.Kill(f.Process, 0), syscall.ESRCH)
}

// session is one session of an AI tool. report.go tells the server of it, listen.go hears of its messages, and wake.go tells it.
type session struct {
	daemon *daemon
	tool   aitool.Tool
	// changed asks for a report.
	changed signal
	reports reportState
	// followed says that it has ended and another has taken its place. It is under the daemon's lock.
	followed bool

	mu    sync.Mutex
	facts sessionFacts
	// inbox is for messages, and notes for a project's, of which latestNote is the newest that is known.
	inbox, notes inbox
	latestNote   int64
	prompts      prompts
	// listener takes whether its hook is to wake the session. It is nil if no hook listens.
	listener chan aitool.Answer
	// hangUp closes the session's socket to the server, which is then opened again.
	hangUp context.CancelFunc
	// problem is why the last report failed.
	problem error
}

func (s *session) snapshot() sessionFacts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.facts
}

// note takes in a hook's event, and says whether that hook is to nudge the model. A person's notes go before messages.
func (s *session) note(event aitool.Event) aitool.Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.send()
	s.notePrompts(event)
	s.facts.note(event)
	if s.facts.closed() {
		s.releaseListener(aitool.Answer{})
		return aitool.Answer{}
	}
	if s.facts.Stop.Stopped {
		return aitool.Answer{Stop: s.facts.Stop.text()}
	}
	s.checkNotes()
	forNotes := s.notes.nudgeAt(event)
	event.CanNudge = event.CanNudge && !forNotes
	nudge := s.inbox.nudgeAt(event) || forNotes
	if nudge {
		s.facts.State = messaging.Working
	}
	if len(s.prompts.held) > 0 {
		s.facts.State = messaging.Waiting
	}
	s.wakeIfDue()
	return aitool.Answer{Nudge: nudge, Notes: forNotes}
}

// check does the session's timed work, and reports whether it is still open.
func (s *session) check() bool {
	s.mu.Lock()
	facts, listened := s.facts, s.listener != nil
	s.wakeIfDue()
	s.mu.Unlock()

	silence := time.Since(facts.LastEvent)
	switch {
	case facts.closed():
		return false
	case facts.processHasGone(), silence > silentLife && !listened:
		s.note(aitool.Event{Kind: aitool.Closed})
		return false
	case silence < 2*checkoutLife:
		// Its last tool call may have changed the branch.
		s.changed.send()
	}
	return true
}

func (s *session) status() SessionStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := SessionStatus{Tool: s.tool.Name(), Handle: s.facts.Handle, State: string(s.facts.State)}
	if s.facts.Stop.Stopped {
		status.State = string(messaging.Stopped)
	}
	if s.problem != nil {
		status.Problem = s.problem.Error()
	}
	return status
}
