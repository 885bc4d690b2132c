package server_test

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/observe"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// withMetrics starts a server that has a private port, and returns a caller of that port.
func withMetrics(t *testing.T) (*World, Caller) {
	listener, err := server.Listen(t.Context(), "127.0.0.1:0")
	Check(t, err)
	return Start(t, func(c *server.Config) { c.Metrics = listener }), Caller{T: t, Origin: "http://" + listener.Addr().String()}
}

func TestMetricsArePrivateAndNameNobody(t *testing.T) {
	w, private := withMetrics(t)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	w.SignIn(acme).Open("/me/agents/" + bot.ID)
	bot.Say("acme", "hello")
	Eventually(t, "it is ready", func() bool { return private.Do("GET /ready", nil).Status == http.StatusOK })

	figures := private.OK("GET /metrics", nil).Raw
	Has(t, figures, `meshdeck_requests_total{route="POST /api/tzmesh/send",status="200"} 1`, `route="GET /me/agents/{agent}"`,
		`meshdeck_database_connections_limit{schema="identity"} 8`, "meshdeck_database_listening 1", "go_goroutines")
	Lacks(t, figures, "acme", bot.ID, "mdk_")
	Lacks(t, acme.Do("GET /metrics", nil).Raw, "meshdeck_")
	Equal(t, private.Do("GET /me", nil).Status, 404)
}

func TestTheLogJoinsAPageToItsCallsAndHoldsNoSecret(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	w := Start(t, func(c *server.Config) { c.Log = observe.NewLog(file, slog.LevelInfo, true) })
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	wake := strings.TrimPrefix(bot.OK("wake_url", nil).Get("wake_url").Str, w.Origin)
	bot.Do("GET "+wake+"?seconds=0", nil)
	id := w.SignIn(acme).Open("/me/agents?q=private-words").Header.Get("X-Request-Id")
	for given, kept := range map[string]bool{"from-the-proxy-1": true, bot.Token: false, `a" forged="line`: false} {
		acme.Header = http.Header{"X-Request-Id": {given}}
		Equal(t, acme.Do("summary", nil).Header.Get("X-Request-Id") == given, kept)
	}
	acme.Header = nil
	w.SQL(`DROP TABLE projects.projects CASCADE`)
	failed := acme.Do("GET /api/mesh/project", nil).Header.Get("X-Request-Id")
	Check(t, w.Close())

	log, err := os.ReadFile(file.Name())
	Check(t, err)
	of := func(id, field string) string {
		return gjson.GetBytes(log, `..#(request_id=="`+id+`")#.`+field).Raw
	}
	Has(t, of(id, "route"), "GET /me/agents", "POST /api/tzmesh/participants")
	Equal(t, of(failed, "level"), `["ERROR","WARN"]`)
	Lacks(t, string(log), "mdk_", Password, "private-words", wake[len(wake)-20:])
}

// ourGoroutines counts those that are running our code, as an idle connection's are not.
func ourGoroutines() int {
	count := 0
	stacks := make([]byte, 8<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "meshdeck/meshdeck/") {
			count++
		}
	}
	return count
}

func TestNoGoroutineOrConnectionOutlivesItsStream(t *testing.T) {
	w, private := withMetrics(t)
	acme := w.Account("acme")
	b := w.SignIn(acme)
	before := ourGoroutines()
	figure := func(name string) func() bool {
		return func() bool { return strings.Contains(private.OK("GET /metrics", nil).Raw, "\nmeshdeck_"+name+"\n") }
	}
	t.Run("open", func(t *testing.T) {
		var waiting sync.WaitGroup
		t.Cleanup(waiting.Wait)
		b, acme := b.For(t), acme.For(t)
		for range 5 {
			b.Watch("/me")
			b.Watch("/projects")
			acme.Events("/api/tzmesh/events")
			reader, holder := acme.Register(J{}), acme.Register(J{})
			wake := strings.TrimPrefix(holder.OK("wake_url", nil).Get("wake_url").Str, w.Origin)
			waiting.Go(func() { reader.Do("read", J{"wait": 30}) })
			waiting.Go(func() { holder.Do("GET "+wake+"?seconds=600", nil) })
			stream := acme.Register(J{}).OK("wake_url", nil).Get("stream")
			options := &websocket.DialOptions{Subprotocols: []string{stream.Get("protocol").Str}}
			socket, _, err := websocket.Dial(t.Context(), stream.Get("url").Str, options) //nolint:bodyclose // The library closes it.
			Check(t, err)
			context.AfterFunc(t.Context(), func() { _ = socket.CloseNow() })
		}
		// The ten tabs share two feeds.
		Eventually(t, "all are open", figure("open_requests 32"))
		for _, schema := range server.PartSchemas {
			Eventually(t, "they hold no database connection", figure(`database_connections_busy{schema="`+schema.Name+`"} 0`))
		}
	})
	Eventually(t, "no request is open", figure("open_requests 0"))
	Eventually(t, "their goroutines have ended", func() bool { return ourGoroutines() <= before })
}
