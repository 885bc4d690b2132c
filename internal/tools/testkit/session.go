package testkit

import (
	"maps"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// Report has a machine report one of Claude Code's sessions, on shop's branch main unless more says otherwise.
func (c Caller) Report(session, state string, more ...J) gjson.Result {
	c.T.Helper()
	body := J{"host": "Claude Code", "host_session": session, "repository": "shop", "branch": "main", "state": state}
	for _, m := range more {
		maps.Copy(body, m)
	}
	return c.OK("session_report", body)
}

// Listen opens the socket that an answer names in `stream`, and returns once the server counts it. It closes with the test.
func (w *World) Listen(answer gjson.Result) *websocket.Conn {
	w.T.Helper()
	const open = `SELECT count(*) FROM messaging.waits WHERE strpos($1, participant_id) > 0 AND listening AND NOT closed`
	url := answer.Get("stream.url").Str
	options := &websocket.DialOptions{Subprotocols: []string{answer.Get("stream.protocol").Str}}
	socket, _, err := websocket.Dial(w.T.Context(), url, options) //nolint:bodyclose // The library closes it.
	Check(w.T, err)
	w.T.Cleanup(func() { _ = socket.CloseNow() })
	Eventually(w.T, "it listens", func() bool { return w.Count(open, url) > 0 })
	return socket
}

// HangUp closes a socket, and skips the few seconds for which it would still count as connected.
func (w *World) HangUp(socket *websocket.Conn) {
	w.T.Helper()
	Check(w.T, socket.CloseNow())
	Eventually(w.T, "its wait closes", func() bool { return w.Count(`SELECT count(*) FROM messaging.waits WHERE closed`) > 0 })
	w.SQL(`UPDATE messaging.waits SET until = now() - interval '1 second' WHERE closed`)
	Check(w.T, w.Messaging.Tidy(w.T.Context()))
}
