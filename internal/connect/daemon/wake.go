package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/coder/websocket"

	"github.com/meshdeck/meshdeck/api"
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

// keepListening holds the session's socket to the server until ctx ends.
func (s *session) keepListening(ctx context.Context) {
	retry := newRetry("listen for a session's messages")
	for ctx.Err() == nil {
		attempt, hangUp := context.WithCancel(ctx)
		s.mu.Lock()
		s.hangUp = hangUp
		s.mu.Unlock()

		err := s.listen(attempt)
		if attempt.Err() == nil {
			// The server may have ended the session, and a report resumes it.
			retry.after(attempt, err)
			s.reportAfresh()
		}
		hangUp()
	}
}

// listen returns why the socket closed.
func (s *session) listen(ctx context.Context) error {
	reported, err := s.report(ctx)
	if err != nil {
		return err
	}
	if reported.Stream == nil {
		return errors.New("the session has ended")
	}
	dialling, cancel := context.WithTimeout(ctx, api.Heartbeat)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: machine.HTTP, Subprotocols: []string{reported.Stream.Protocol}}
	address := reported.Stream.URL + "?" + messaging.FollowStops
	socket, _, err := websocket.Dial(dialling, address, options) //nolint:bodyclose // The library closes it.
	if err != nil {
		return fmt.Errorf("open the socket: %w", err)
	}
	defer socket.CloseNow() //nolint:errcheck // It is closed either way.
	go closeWhenSilent(ctx, socket)
	for {
		_, line, err := socket.Read(ctx)
		if err != nil {
			return fmt.Errorf("read the socket: %w", err)
		}
		switch string(line) {
		case messaging.MessageWaiting:
			s.noteMessage(ctx)
		case messaging.SaysStopped:
			s.hearOfStop(true)
		case messaging.SaysStarted:
			s.hearOfStop(false)
		}
	}
}

// closeWhenSilent finds a connection that has died without closing.
func closeWhenSilent(ctx context.Context, socket *websocket.Conn) {
	defer socket.CloseNow() //nolint:errcheck // It is closed either way.
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(api.Heartbeat):
		}
		pinging, cancel := context.WithTimeout(ctx, api.Heartbeat)
		err := socket.Ping(pinging)
		cancel()
		if err != nil {
			return
		}
	}
}

// noteMessage takes in the socket's word that a message waits, unless a read has closed that socket since.
func (s *session) noteMessage(socket context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if socket.Err() != nil {
		return
	}
	s.inbox.unread = true
	s.wakeIfDue()
}

// noteRead starts afresh with a new socket, which says at once if the read left anything that wakes.
func (s *session) noteRead() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inbox = inbox{}
	if s.hangUp != nil {
		s.hangUp()
	}
	s.changed.send()
}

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
	s.facts.WakesByCommand, waiting.woken, waiting.reminded = false, false, false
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
