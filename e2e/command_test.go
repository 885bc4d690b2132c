package e2e_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/localdb"
)

// refused runs a command that must fail with one line.
func refused(t *testing.T, args ...string) string {
	t.Helper()
	out, err := program.Run(t.Context(), args...)
	if err == nil || strings.Contains(out, "\n") {
		t.Errorf("%v: want one line and a failure, got %v: %s", args, err, out)
	}
	return out
}

func TestCtrlCStopsEverythingAndDataSurvives(t *testing.T) {
	s := serve(t)
	owner, link := s.account("acme")
	b := Browser{T: t, Visitor: harness.NewVisitor(s.Origin)}
	Check(t, b.UseLink(t.Context(), link, Password))
	bot := owner.Agent("bot")
	stream := b.Watch("/me")
	waiting := Later(func() Reply { return bot.Do("read", J{"wait": 30}) })
	stream.Await("Connected")

	Check(t, s.Stop(os.Interrupt))
	Receive(t, stream.Ended)
	Equal(t, Receive(t, waiting).Status, 200)
	_, err := os.Stat(filepath.Join(s.dir, "postgres", "data", "postmaster.pid"))
	Equal(t, os.IsNotExist(err), true)

	Has(t, s.command("account", "list"), "acme", "active")
	s.restart()
	Equal(t, s.Link, "")
	Has(t, b.Open("/me").Body, "acme/bot")
}

func TestAccountCommands(t *testing.T) {
	s := serve(t)
	owner, link := s.account(" @Acme")
	Has(t, link, s.Origin+"/welcome/")
	Has(t, refused(t, "account", "add", "ACME", "--data-dir", s.dir), "already an account")
	Has(t, refused(t, "account", "add", "a", "--data-dir", s.dir), "3 to 32")
	Has(t, refused(t, "account", "token", "nobody", "--data-dir", s.dir), "account list")

	mistyped := filepath.Join(t.TempDir(), "mistyped")
	for _, command := range []string{"account list", "account suspend acme", "key rotate"} {
		t.Run(command, func(t *testing.T) {
			Has(t, refused(t, append(strings.Fields(command), "--data-dir", mistyped)...), "no Meshdeck data")
		})
	}
	_, err := os.Stat(mistyped)
	Equal(t, os.IsNotExist(err), true)

	s.command("account", "suspend", "acme")
	owner.Refused("credential_refused", "participants", nil)
	Has(t, s.command("account", "list"), "suspended")
	s.command("account", "reinstate", "acme")
	owner.OK("participants", nil)
	Has(t, s.command("version"), "meshdeck ")
}

func TestWhatCannotStartSaysWhatToDoInOneLine(t *testing.T) {
	s := serve(t)
	elsewhere := []string{"--data-dir", t.TempDir(), "--listen", "127.0.0.1:0"}
	Has(t, refused(t, "--data-dir", t.TempDir(), "--listen", strings.TrimPrefix(s.Origin, "http://")), "already in use", "--listen")
	Has(t, refused(t, "--data-dir", s.dir, "--listen", "127.0.0.1:0"), "already serving", "--data-dir")
	Has(t, refused(t, append(elsewhere, "--public-url", "http://meshdeck.example")...), "https://")
	Has(t, refused(t, append(elsewhere, "--secret-key-file", filepath.Join(s.dir, "absent"))...), "secret key")
	for _, flag := range []string{"--listen=", "--trusted-proxy=proxy.example", "--name-check-url=check.example", "--waits-per-address=0"} {
		t.Run(flag, func(t *testing.T) {
			Has(t, refused(t, append(elsewhere, flag)...), strings.Split(flag, "=")[0])
		})
	}

	// A server of the test's own that hangs up stands in for a database that is down.
	hangsUp, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Check(t, err)
	defer hangsUp.Close()
	go func() {
		for conn, err := hangsUp.Accept(); err == nil; conn, err = hangsUp.Accept() {
			_ = conn.Close()
		}
	}()
	for _, url := range []string{"postgres://user:hunter2@" + hangsUp.Addr().String() + "/db", "postgres://user:hunter2@:bad:/"} {
		line := refused(t, append(elsewhere, "--database-url", url)...)
		Has(t, line, "database")
		Lacks(t, line, "hunter2")
	}
}

func TestAnyPostgreSQLServesByItsURL(t *testing.T) {
	dir, err := os.MkdirTemp("", "pg")
	Check(t, err)
	defer os.RemoveAll(dir)
	db, err := localdb.Open(t.Context(), localdb.Options{Dir: dir, Progress: io.Discard})
	Check(t, err)
	defer db.Close()
	t.Setenv("MESHDECK_DATABASE_URL", "postgres:///postgres?user=meshdeck&host="+filepath.Join(dir, "postgres"))

	s := &site{t: t, dir: t.TempDir()}
	s.start("127.0.0.1:0")
	owner, _ := s.account("acme")
	owner.Agent("bot")
	_, err = os.Stat(filepath.Join(s.dir, "postgres"))
	Equal(t, os.IsNotExist(err), true)

	demo, err := program.Start(t.Context(), "demo", "--listen", "127.0.0.1:0")
	Check(t, err)
	Check(t, demo.Stop(os.Interrupt))
	Equal(t, owner.OK("participants", nil).Get("total").Int(), 1)
	Check(t, s.Stop(os.Interrupt))
}

func TestAReplicaOrARotationWithTheWrongKeyIsToldSo(t *testing.T) {
	c := newCluster(t)
	first := c.serve("127.0.0.1:0")
	Eventually(t, "it is ready", func() bool { return Caller{T: t, Origin: first.Origin}.Do("GET /ready", nil).Status == http.StatusOK })
	Lacks(t, c.serve("127.0.0.1:0").Output(), "another secret key")
	wrong, content := filepath.Join(t.TempDir(), "key"), strings.Repeat("k", 32)
	Check(t, os.WriteFile(wrong, []byte(content), 0o600))
	Has(t, refused(t, c.flags("key", "rotate", "--secret-key-file", wrong)...), "no running server uses the key")
	after, err := os.ReadFile(wrong)
	Check(t, err)
	Equal(t, string(after), content)
	Has(t, c.serve("127.0.0.1:0", "--secret-key-file", wrong).Output(), "another secret key", "--secret-key-file")
}

func TestADatabaseThatIsNotUTF8IsRefused(t *testing.T) {
	c := newCluster(t)
	c.query(`CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`)
	c.url = strings.Replace(c.url, "///postgres", "///latin", 1)
	Has(t, refused(t, c.flags("account", "add", "acme")...), "LATIN1", "needs UTF8")
	Has(t, refused(t, c.flags("restore", "testdata/1-4f176b5.backup.gz")...), "LATIN1", "needs UTF8")
}

func TestItRunsAsAnOrdinaryUserWithNothingToConfigure(t *testing.T) {
	home, err := os.MkdirTemp("", "home")
	Check(t, err)
	defer os.RemoveAll(home)
	cmd := exec.CommandContext(t.Context(), string(program), "--listen", "127.0.0.1:0")
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		const nobody = 65534
		Check(t, os.Chown(home, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	process, err := harness.Start(cmd)
	Check(t, err)
	b := Browser{T: t, Visitor: harness.NewVisitor(process.Origin)}
	Has(t, b.Submit(process.Link, "login", "acme", "password", Password).Body, "Welcome, acme")
	Check(t, process.Stop(syscall.SIGTERM))
	key, err := os.Stat(filepath.Join(home, ".local", "share", "meshdeck", "secret.key"))
	Check(t, err)
	Equal(t, key.Mode().String(), "-rw-------")
}
