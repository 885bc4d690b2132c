package messaging

import (
	"context"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/meshdeck/meshdeck/api"
)

// serveSocket sends one line when a waking message waits, and no more until its listener has read, so that it reveals no count.
func (s *Service) serveSocket(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, socketPath)
	p, err := s.findServer(r.Context(), path)
	var hold wait
	var release func()
	if err == nil {
		hold, release, err = s.hold(r.Context(), p, path)
	}
	if err != nil {
		s.Refuse(w, r, "", err)
		return
	}
	defer release()
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{socketProtocol}})
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // It is closed either way.
	ctx, cancel := context.WithCancel(socket.CloseRead(r.Context()))
	defer cancel()
	var pings *time.Timer
	pings = time.AfterFunc(api.Heartbeat, func() {
		if briefly(ctx, socket.Ping) == nil {
			pings.Reset(api.Heartbeat)
		} else {
			cancel()
		}
	})
	defer pings.Stop()

	var readWhenTold *time.Time
	hold.patience, hold.look = math.MaxInt64, func() (bool, error) {
		var lastRead time.Time
		err := s.db.QueryRow(ctx, `SELECT coalesce(last_read, created_at) FROM participants WHERE id = $1`, p.id).Scan(&lastRead)
		if err != nil || (readWhenTold != nil && readWhenTold.Equal(lastRead)) {
			return false, err
		}
		if waking, err := s.waking(ctx, p); !waking {
			return false, err
		}
		readWhenTold = &lastRead
		return false, briefly(ctx, func(ctx context.Context) error { return socket.Write(ctx, websocket.MessageText, []byte(saysWaiting)) })
	}
	if _, err := s.await(ctx, hold); api.HasStatus(err, http.StatusNotFound) {
		_ = briefly(ctx, func(ctx context.Context) error { return socket.Write(ctx, websocket.MessageText, []byte(saysNoServer)) })
		_ = socket.Close(websocket.StatusPolicyViolation, "not_found")
	} else if ctx.Err() == nil {
		_ = socket.Close(websocket.StatusGoingAway, "connect again")
	}
}

// briefly gives a peer one heartbeat to take what is sent.
func briefly(ctx context.Context, send func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, api.Heartbeat)
	defer cancel()
	return send(ctx)
}
