package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/coder/websocket"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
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
	for sleep(ctx, api.Heartbeat) {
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
