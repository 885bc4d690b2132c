// Package testkit starts real Meshdeck servers on a real PostgreSQL, for tests that talk to them over HTTP.
package testkit

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/identity"
)

const timeout = 15 * time.Second

var (
	cluster    *localdb.DB
	clusterDir string
)

// Main runs a package's tests beside a PostgreSQL of their own, and fails if they leave a goroutine behind.
func Main(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	identity.HashCheaply()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "meshdeck-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	clusterDir = dir
	cluster, err = localdb.Open(context.Background(), localdb.Options{
		Dir:      dir,
		Progress: io.Discard,
		Settings: []string{"fsync=off", "max_connections=400", "shared_buffers=128MB"},
	})
	if err != nil {
		return err
	}
	m.Run()
	if err := cluster.Close(); err != nil {
		return err
	}
	return goleak.Find()
}

// World is one server.
type World struct {
	*server.Server
	T  *testing.T
	DB *server.Database
	// Address is where this replica listens, which for the first is also its Origin.
	Address string

	databaseURL string
	config      server.Config
	logStart    int
	// named has the first replica go by localhost.
	named bool
}

// Start runs a server on an empty database until the test ends. An error that it logs fails the test, unless adjust replaces its log.
func Start(t *testing.T, adjust ...func(*server.Config)) *World {
	t.Helper()
	template, err := migratedTemplate()
	Check(t, err)
	return newWorld(t, template).Replica(adjust...)
}

// migratedTemplate names a database with every schema and no data. Copying it is much quicker than migrating for each test.
var migratedTemplate = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	url, _, err := postgres.Scratch(ctx, cluster.URL(), postgres.EmptyTemplate)
	if err != nil {
		return "", err
	}
	db, err := server.OpenDatabase(ctx, url)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return db.Messaging.Config().ConnConfig.Database, nil
})

// newWorld creates a database from a template, with no server yet.
func newWorld(t *testing.T, template string) *World {
	t.Helper()
	url, drop, err := postgres.Scratch(t.Context(), cluster.URL(), template)
	Check(t, err)
	t.Cleanup(func() { Check(t, drop()) })
	w := &World{T: t, databaseURL: url, config: server.Config{Key: NewKey(t), Log: slog.New(slog.NewTextHandler(failOnError{t}, nil))}}
	w.config.Outbound.Offline = true
	w.logStart = len(w.DatabaseLog())
	return w
}

// NewKey creates a master key.
func NewKey(t *testing.T) secret.Key {
	key, err := secret.EnsureKey(filepath.Join(t.TempDir(), "key"))
	Check(t, err)
	return key
}

// Replica runs another server on the same database and public URL.
func (w *World) Replica(adjust ...func(*server.Config)) *World {
	t := w.T
	t.Helper()
	replica := &World{T: t, databaseURL: w.databaseURL, config: w.config, logStart: w.logStart}
	for _, change := range adjust {
		change(&replica.config)
	}
	listener, err := server.Listen(t.Context(), "127.0.0.1:0")
	Check(t, err)
	replica.Address = "http://" + listener.Addr().String()
	if w.named {
		replica.Address = strings.Replace(replica.Address, "127.0.0.1", "localhost", 1)
		replica.config.PublicURL = replica.Address
	}
	replica.DB, err = server.OpenDatabase(t.Context(), w.databaseURL)
	Check(t, err)
	t.Cleanup(replica.DB.Close)
	replica.Server, err = server.Start(t.Context(), listener, replica.DB, replica.config)
	Check(t, err)
	t.Cleanup(func() { Check(t, replica.Close()) })
	replica.config.PublicURL = replica.Origin
	return replica
}

// Quiet lets a server log errors that the test causes on purpose.
func Quiet(config *server.Config) { config.Log = slog.New(slog.DiscardHandler) }

type failOnError struct{ t *testing.T }

func (f failOnError) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "level=ERROR") {
		f.t.Errorf("the server logged: %s", line)
	}
	return len(line), nil
}

// SQL runs a statement, for what no API can do, such as letting time pass. Tables need their schema's name.
func (w *World) SQL(statement string, args ...any) {
	w.T.Helper()
	_, err := w.DB.Messaging.Exec(w.T.Context(), statement, args...)
	Check(w.T, err)
}

// Count runs a query for one number.
func (w *World) Count(query string, args ...any) (n int) {
	w.T.Helper()
	Check(w.T, w.DB.Messaging.QueryRow(w.T.Context(), query, args...).Scan(&n))
	return n
}

// DatabaseLog is what PostgreSQL has logged since this world started.
func (w *World) DatabaseLog() string {
	log, err := os.ReadFile(filepath.Join(clusterDir, "postgres", "postgres.log"))
	Check(w.T, err)
	return string(log[w.logStart:])
}

// CatchUp does now what follows each message within a moment: the search index, the counts and the inbox's items.
func (w *World) CatchUp() {
	w.T.Helper()
	Check(w.T, w.Messaging.CatchUp(w.T.Context()))
	Check(w.T, w.Messaging.Space.Keep(w.T.Context()))
}

// Dump is every row of every table, as text.
func (w *World) Dump() string {
	w.T.Helper()
	w.CatchUp()
	tables, err := postgres.Values[string](w.T.Context(), w.DB.Messaging, "list the tables", `
		SELECT schemaname || '.' || tablename FROM pg_tables
		WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND tablename NOT LIKE 'river%' ORDER BY 1`, nil)
	Check(w.T, err)
	var dump strings.Builder
	for _, table := range tables {
		// When a grant or a key was last used moves with any call, even one that is refused. The dispatcher clears alert_due by itself.
		rows, err := postgres.Values[string](w.T.Context(), w.DB.Messaging, "dump "+table,
			`SELECT (to_jsonb(t) - 'last_used' - 'last_call' - 'alert_due')::text FROM `+table+` t ORDER BY 1`, nil)
		Check(w.T, err)
		fmt.Fprintln(&dump, table, rows)
	}
	return dump.String()
}
