package wake

import (
	"context"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// ServeSocket sends one line when a waking message waits, and no more until its listener has read, so that it reveals no count.
func (s *Server) ServeSocket(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, core.SocketPath)
	followsStops := r.URL.Query().Has(wire.FollowStops)
	p, err := s.findListener(r.Context(), path, followsStops)
	if err != nil {
		s.core.Refuse(w, r, "", err)
		return
	}
	wait, release, err := s.hold(r.Context(), p, path)
	if err != nil {
		s.core.Refuse(w, r, "", err)
		return
	}
	defer release()
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{core.SocketProtocol}})
	if err != nil {
		return // Accept has answered.
	}
	defer socket.CloseNow() //nolint:errcheck // It is closed either way.
	ctx, cancel := context.WithCancel(socket.CloseRead(r.Context()))
	defer cancel()
	pings := keepPinging(ctx, socket, cancel)
	defer pings.Stop()

	news := teller{db: s.core.DB, socket: socket, participant: p}
	wait.Timeout = math.MaxInt64
	wait.Look = func() (bool, error) { return false, news.tellIfWaking(ctx) }
	if followsStops {
		wait.Recheck = func() error {
			now, err := s.findListener(ctx, path, true)
			if err != nil {
				return err
			}
			return news.tellOfStop(ctx, now)
		}
	}
	_, err = s.core.Await(ctx, wait)
	switch {
	case api.HasStatus(err, http.StatusNotFound):
		_ = say(ctx, socket, saysNoListener)
		_ = socket.Close(websocket.StatusPolicyViolation, "not_found")
	case ctx.Err() == nil:
		_ = socket.Close(websocket.StatusGoingAway, "connect again")
	}
}

// keepPinging pings at each heartbeat, and calls hangUp once a ping goes unanswered. A timer needs no goroutine while it waits.
func keepPinging(ctx context.Context, socket *websocket.Conn, hangUp func()) *time.Timer {
	var timer *time.Timer
	timer = time.AfterFunc(api.Heartbeat, func() {
		ctx, cancel := context.WithTimeout(ctx, api.Heartbeat)
		defer cancel()
		if err := socket.Ping(ctx); err != nil {
			hangUp()
			return
		}
		timer.Reset(api.Heartbeat)
	})
	return timer
}

// teller tells a socket of waking messages, once for each read.
type teller struct {
	db          postgres.DB
	socket      *websocket.Conn
	participant core.Participant
	// readWhenTold is the participant's last read when the socket was last told.
	readWhenTold time.Time
	toldOfStop   bool
}

// tellOfStop says whether the participant is stopped: at first, and then if that or its reason has changed.
func (t *teller) tellOfStop(ctx context.Context, now core.Participant) error {
	if t.toldOfStop && now.Stopped == t.participant.Stopped && now.StopReason == t.participant.StopReason {
		return nil
	}
	// Once it is started, it is told afresh of what waits.
	t.participant, t.toldOfStop, t.readWhenTold = now, true, time.Time{}
	if now.Stopped {
		return say(ctx, t.socket, wire.SaysStopped)
	}
	return say(ctx, t.socket, wire.SaysStarted)
}

func (t *teller) tellIfWaking(ctx context.Context) error {
	if t.participant.Stopped {
		return nil
	}
	lastRead, err := postgres.Value[time.Time](ctx, t.db, "find a participant's last read", `
		SELECT coalesce(last_read, created_at) FROM participants WHERE id = @id`,
		postgres.Args{"id": t.participant.ID})
	if err != nil {
		return err
	}
	if lastRead.Equal(t.readWhenTold) {
		return nil
	}
	waking, err := wakes(ctx, t.db, t.participant)
	if err != nil {
		return err
	}
	if !waking {
		return nil
	}
	t.readWhenTold = lastRead
	return say(ctx, t.socket, saysWaiting)
}

// say gives the peer one heartbeat to take a line.
func say(ctx context.Context, socket *websocket.Conn, line string) error {
	ctx, cancel := context.WithTimeout(ctx, api.Heartbeat)
	defer cancel()
	return socket.Write(ctx, websocket.MessageText, []byte(line))
}
