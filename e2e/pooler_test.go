package e2e_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// behindPgBouncer returns the same cluster, reached through a PgBouncer with its defaults and these settings.
func (c *cluster) behindPgBouncer(t *testing.T, settings ...string) *cluster {
	dir, err := os.MkdirTemp("", "pgbouncer")
	Check(t, err)
	Check(t, os.Chmod(dir, 0o755))
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	config := fmt.Sprintf("[databases]\npostgres = host=%s user=meshdeck\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n%s\n",
		filepath.Join(c.dir, "postgres"), port, strings.Join(settings, "\n"))
	args := []string{filepath.Join(dir, "pgbouncer.ini")}
	Check(t, os.WriteFile(args[0], []byte(config), 0o644))
	if os.Geteuid() == 0 {
		// It will not run as root, and must be able to reach the socket.
		Check(t, os.Chmod(c.dir, 0o711))
		args = append(args, "--user", "postgres")
	}
	path, err := exec.LookPath("pgbouncer")
	if err != nil {
		// Debian keeps it off an ordinary user's PATH.
		path = "/usr/sbin/pgbouncer"
	}
	pooler := exec.CommandContext(t.Context(), path, args...)
	Check(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait(); _ = os.RemoveAll(dir) })
	Eventually(t, "PgBouncer listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	return &cluster{t: t, dir: c.dir, url: "postgres://meshdeck@" + address + "/postgres?sslmode=disable&connect_timeout=2"}
}

func TestAPgBouncerThatCannotServeIsRefusedWithTheSettingToChange(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for settings, says := range map[string]string{
		"pool_mode = session":                          "set PgBouncer's default_pool_size to 50",
		"default_pool_size = 50, max_client_conn = 30": "max_client_conn",
		"pool_mode = transaction":                      "pool_mode = session",
		"pool_mode = statement":                        "pool_mode = session",
	} {
		t.Run(settings, func(t *testing.T) {
			pooled := c.behindPgBouncer(t, strings.Split(settings, ", ")...)
			Has(t, refused(t, pooled.flags("serve", "--listen", "127.0.0.1:0")...), says)
			if says == "pool_mode = session" {
				Has(t, refused(t, pooled.flags("account", "add", "acme")...), says)
			}
		})
	}
	t.Run("many idle connections, given out in turn", func(t *testing.T) {
		pooled := c.behindPgBouncer(t, "pool_mode = transaction", "server_round_robin = 1")
		var open []pgx.Tx
		for range 12 {
			conn, err := postgres.Connect(t.Context(), pooled.url)
			Check(t, err)
			defer conn.Close(t.Context())
			tx, err := conn.Begin(t.Context())
			Check(t, err)
			open = append(open, tx)
		}
		for _, tx := range open {
			Check(t, tx.Commit(t.Context()))
		}
		Has(t, refused(t, pooled.flags("account", "add", "acme")...), "pool_mode = session")
	})
	Equal(t, c.query(`SELECT nspname::text FROM pg_namespace WHERE nspname = 'common'`), []string{})
}

func TestBehindPgBouncerTheAdvisedPoolServesOneReplicaAndASecondIsRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t).behindPgBouncer(t, "default_pool_size = 50")
	backups := t.TempDir()
	server := c.serve("127.0.0.1:0", "--rate-limits=off", "--backup-dir", backups)
	owner, _ := c.account(server.Origin, "globex")
	bot := owner.Agent("bot")
	waiting := Later(func() Reply { return bot.Do("read", J{"wait": 30}) })
	var statuses []<-chan int
	for range 60 {
		for _, call := range []string{"participants", "GET /api/mesh/project"} {
			statuses = append(statuses, Later(func() int { return owner.Do(call, nil).Status }))
		}
	}
	for _, status := range statuses {
		Equal(t, Receive(t, status), http.StatusOK)
	}
	Has(t, refused(t, c.flags("serve", "--listen", "127.0.0.1:0")...), "default_pool_size to 100")
	owner.Say(bot.ID, "through the pooler")
	Has(t, Receive(t, waiting).Raw, "through the pooler")

	// A server that has gone needs no part of the pool. With a folder named, an operator's database is backed up too.
	_ = server.Stop(os.Kill)
	c.serve("127.0.0.1:0", "--backup-dir", backups)
	Eventually(t, "the day's backup is taken", func() bool {
		taken, _ := filepath.Glob(filepath.Join(backups, "*-daily.backup"))
		return len(taken) == 1
	})
	_, err := os.Stat(filepath.Join(c.dir, "backups"))
	Equal(t, os.IsNotExist(err), true)
}

func TestPgBouncerOutlivesTheCancellingOfStatementsWhoseCallersHaveGone(t *testing.T) {
	t.Parallel()
	schema := postgres.Common
	schema.MaxConns = 16
	pool, err := postgres.Open(t.Context(), newCluster(t).behindPgBouncer(t, "default_pool_size = 50").url, schema)
	Check(t, err)
	defer pool.Close()
	impatient := share.NewBook(share.Limits{}).Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		ctx, leave := context.WithTimeout(r.Context(), 200*time.Millisecond)
		defer leave()
		if err := postgres.Exec(ctx, pool, "wait", `SELECT pg_sleep(60)`, nil); err == nil {
			t.Error("the statement ran to its end")
		}
	}))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 5 {
				request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
				impatient.ServeHTTP(httptest.NewRecorder(), request)
			}
		})
	}
	callers.Wait()
	Check(t, pool.Ping(t.Context()))
}
