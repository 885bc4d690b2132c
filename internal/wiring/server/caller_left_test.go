package server_test

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/observe"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestARequestWhoseCallerLeftIsNoServerError(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	t.Cleanup(func() { Check(t, file.Close()) })
	logged := func() string {
		text, err := os.ReadFile(file.Name())
		Check(t, err)
		return string(text)
	}
	log, quiet := observe.NewLog(file, slog.LevelInfo, false), slog.Default()
	// The OAuth library writes to the default log.
	slog.SetDefault(log)
	t.Cleanup(func() { slog.SetDefault(quiet) })
	metrics, err := server.Listen(t.Context(), "127.0.0.1:0")
	Check(t, err)
	w := Start(t, func(c *server.Config) { c.Log, c.Metrics = log, metrics })
	acme := w.Account("acme")
	wake := acme.OK("register", nil).Get("wake_url").Str

	lock, err := w.DB.Identity.Begin(t.Context())
	Check(t, err)
	defer func() { Check(t, lock.Rollback(t.Context())) }()
	_, err = lock.Exec(t.Context(), `LOCK TABLE links, clients`)
	Check(t, err)
	const blocked = `SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%FROM ' || $1 || '%'`
	for i, c := range []struct{ name, address, held, table string }{
		{"a wait", wake, `SELECT count(*) FROM messaging.waits WHERE $1 = ''`, ""},
		{"a page", "/welcome/any", blocked, "links"},
		{"an OAuth request", App{World: w, ID: "any"}.AuthorizeURL("/mcp", nil), blocked, "clients"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := w.For(t)
			ctx, leave := context.WithCancel(t.Context())
			gone := Later(func() error { _, err := w.Browser().Visit(ctx, c.address, nil); return err })
			Eventually(t, "the request waits", func() bool { return w.Count(c.held, c.table) > 0 })
			leave()
			Equal(t, Receive(t, gone) != nil, true)
			Eventually(t, "it is logged", func() bool { return strings.Count(logged(), "status=499") == i+1 })
		})
	}
	Lacks(t, logged(), "level=WARN", "level=ERROR", "=500")
	figures := Caller{T: t, Origin: "http://" + metrics.Addr().String()}.Do(http.MethodGet+" /metrics", nil).Raw
	Has(t, figures, `status="499"`)
	Lacks(t, figures, `status="500"`)
}
