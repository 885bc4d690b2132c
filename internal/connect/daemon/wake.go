package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

const (
	// quietAfter is when any session may in truth be idle, since Claude Code fires no hook when its person interrupts it.
	// One that is woken in a long tool call, or at a prompt, hears when that ends.
	quietAfter  = 5 * time.Second
	wakeTimeout = 30 * time.Second
)

// awaitWake is a listening hook's wait. It says whether the hook is to wake the session.
func (s *session) awaitWake(ctx context.Context) aitool.Answer {
	listener := make(chan aitool.Answer, 1)
	s.mu.Lock()
	s.releaseListener(aitool.Answer{})
	s.listener = listener
	s.wakeIfDue()
	s.mu.Unlock()
	s.changed.send()
	defer s.changed.send()

	select {
	case wake := <-listener:
		return wake
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.listener == listener {
			s.listener = nil
		}
		return aitool.Answer{}
	}
}

// The rest need s.mu.

func (s *session) releaseListener(wake aitool.Answer) {
	if s.listener != nil {
		s.listener <- wake
		s.listener = nil
	}
}

// wakeIfDue begins a turn in a session that has a note or a message, and is neither at work nor stopped.
func (s *session) wakeIfDue() {
	if s.facts.Stop.Stopped {
		return
	}
	s.checkNotes()
	s.wakeFor(&s.notes, aitool.Answer{Nudge: true, Notes: true})
	s.wakeFor(&s.inbox, aitool.Answer{Nudge: true})
}

func (s *session) wakeFor(waiting *inbox, wake aitool.Answer) {
	idle := s.facts.State == messaging.Idle
	quiet := !waiting.reminded && time.Since(s.facts.LastEvent) > quietAfter
	switch {
	case s.listener != nil && (idle || quiet) && waiting.wake():
		s.releaseListener(wake)
	case s.facts.WakesByCommand && idle && waiting.wake():
		s.daemon.spawn(func(ctx context.Context) { s.wakeByCommand(ctx, waiting, wake.Text()) })
	}
}

// wakeable is false while the session has ignored a wake, since the socket says no more until it has read.
func (s *session) wakeable() bool {
	ignoredWake := s.inbox.woken && !s.inbox.reminded && s.facts.State == messaging.Idle
	return (s.listener != nil || s.facts.WakesByCommand) && !ignoredWake && !s.facts.closed()
}

// wakeByCommand takes s.mu itself.
func (s *session) wakeByCommand(ctx context.Context, waiting *inbox, text string) {
	err := s.runWakeCommand(ctx, text)
	if err == nil {
		return
	}
	slog.Warn("cannot wake a session", "tool", s.tool.ID(), "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts.WakesByCommand = false
	waiting.woken, waiting.reminded = false, false
	s.changed.send()
}

func (s *session) runWakeCommand(ctx context.Context, text string) error {
	plugins, err := machine.Plugins.Read(s.daemon.dir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	return s.tool.Wake(ctx, plugins[s.tool.ID()], s.snapshot().Session, text)
}
