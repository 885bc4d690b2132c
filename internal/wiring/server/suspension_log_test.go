package server_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/observe"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestSuspendingSomeoneWithAnOpenTabIsNoWarning(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	t.Cleanup(func() { Check(t, file.Close()) })
	log, quiet := observe.NewLog(file, slog.LevelInfo, false), slog.Default()
	// The OAuth library writes to the default log.
	slog.SetDefault(log)
	t.Cleanup(func() { slog.SetDefault(quiet) })
	w := Start(t, func(c *server.Config) { c.Log = log })
	acme := w.Account("acme")
	tab := w.SignIn(acme).Watch("/me/agents")

	w.Suspend(acme, true)
	Receive(t, tab.Ended)
	logged, err := os.ReadFile(file.Name())
	Check(t, err)
	Has(t, string(logged), "invalid_grant")
	Lacks(t, string(logged), "level=WARN", "level=ERROR")
}
