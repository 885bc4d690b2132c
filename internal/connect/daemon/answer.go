package daemon

import (
	"context"
	"io"
	"log/slog"
	"net"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

func (d *daemon) serveConnection(running context.Context, conn net.Conn) {
	defer conn.Close()
	d.connections.Add(1)
	defer d.connections.Add(-1)
	stopWatching := context.AfterFunc(running, func() { _ = conn.Close() })
	defer stopWatching()

	var request Request
	if err := json.NewDecoder(conn).Decode(&request); err != nil {
		return
	}
	ctx, cancel := context.WithCancel(running)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	var reply Reply
	err := guard.Contain(func() error {
		reply = d.answer(ctx, request)
		return nil
	})
	if err != nil {
		slog.Error("cannot answer a plugin", "error", err)
		return
	}
	// With no reply, a hook that listens asks the next daemon. A write fails only if its reader has gone.
	if ctx.Err() == nil {
		_ = json.NewEncoder(conn).Encode(reply)
	}
}

func (d *daemon) answer(ctx context.Context, request Request) Reply {
	switch {
	case request.Event != nil:
		return Reply{Answer: d.answerEvent(ctx, *request.Event)}
	case request.Call != nil:
		return Reply{Result: d.answerCall(ctx, *request.Call)}
	case request.List:
		return Reply{Sessions: d.listSessions()}
	case request.CloseSessions:
		d.closeSessions(ctx)
	case request.Stay:
		<-ctx.Done()
	case request.Stop:
		d.stop()
	}
	return Reply{}
}

func (d *daemon) answerEvent(ctx context.Context, event aitool.Event) aitool.Answer {
	s := d.sessionOf(event)
	if s == nil {
		return aitool.Answer{}
	}
	if event.Kind == aitool.Listening {
		return s.awaitWake(ctx)
	}
	if event.Kind == aitool.Deciding {
		return s.awaitDecision(ctx, event)
	}
	answer := s.note(event)
	if answer.Stop == "" {
		answer.Refusal = d.checkEdits(ctx, s, event.Edits)
	}
	return answer
}
