package e2e_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/demo"
)

var writeFixture = flag.String("write-fixture", "", "write this version's dump and backup into testdata, under this name")

func unpack(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	Check(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	Check(t, err)
	data, err := io.ReadAll(reader)
	Check(t, err)
	return data
}

func pack(t *testing.T, path string, data []byte) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data)
	Check(t, writer.Close())
	Check(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

// withDemoData returns a database that holds a backup of the running demo, and the backup.
func withDemoData(t *testing.T) (*cluster, string) {
	c := newCluster(t)
	running, err := program.Start(t.Context(), "demo", "--listen", "127.0.0.1:0", "--data-dir", t.TempDir(), "--database-url", c.url)
	Check(t, err)
	defer func() { Check(t, running.Stop(os.Interrupt)) }()
	scratch := c.query(`SELECT datname::text FROM pg_database WHERE datname LIKE 'meshdeck_scratch%'`)[0]
	file := filepath.Join(t.TempDir(), "backup")
	_, err = program.Run(t.Context(), "backup", file, "--database-url", strings.Replace(c.url, "/postgres?", "/"+scratch+"?", 1))
	Check(t, err)
	Has(t, c.command("restore", file), "Restored")
	return c, file
}

// dump is what pg_dump makes of the database, without what differs from one run or version of it to the next.
func (c *cluster) dump(args ...string) string {
	out, err := exec.CommandContext(c.t.Context(), "pg_dump", append(args, "--no-owner", "--dbname", c.url)...).Output()
	Check(c.t, err)
	return regexp.MustCompile(`(?m)^(--|\\(un)?restrict |SET transaction_timeout).*\n`).ReplaceAllString(string(out), "")
}

func TestARestoreBringsBackEveryRowAndTheWholeSchema(t *testing.T) {
	c, file := withDemoData(t)
	again := filepath.Join(t.TempDir(), "again")
	c.command("backup", again)
	created := regexp.MustCompile(`"made":"[^"]*"`)
	Equal(t, bytes.Equal(created.ReplaceAll(unpack(t, file), nil), created.ReplaceAll(unpack(t, again), nil)), true)

	// Any command brings the job queue's tables, which no backup holds.
	c.command("account", "list")
	fresh := newCluster(t)
	fresh.command("account", "list")
	Equal(t, c.dump("--schema-only"), fresh.dump("--schema-only"))
}

func TestABackupOfARunningServerRestoresElsewhereAndNeverOverwritesUnasked(t *testing.T) {
	s := serve(t)
	owner, link := s.account("acme")
	Check(t, harness.NewVisitor(s.Origin).UseLink(t.Context(), link, Password))
	bot := owner.Agent("bot")
	const awkward = "tab\t, backslash \\N, é 🙂 and a line of\n\\.\nwhich ends a table"
	channel := bot.Say("acme", awkward).Get("channel").Str
	// One row is longer than any buffer.
	long := strings.Repeat(`\.`, 60_000)
	project := owner.In(owner.OK("POST /api/mesh/project", J{"name": "Kept"}).Get("data.id").Str)
	project.OK("PATCH /api/mesh/brief", J{"scope": long, "context": long})
	file := filepath.Join(t.TempDir(), "backup")
	Has(t, s.command("backup", file), "Backed up")
	info, err := os.Stat(file)
	Check(t, err)
	Equal(t, info.Mode().String(), "-rw-------")
	key, err := os.ReadFile(filepath.Join(s.dir, "secret.key"))
	Check(t, err)
	content := unpack(t, file)
	Lacks(t, string(content), strings.TrimSpace(string(key)), "mdk_", Password)
	bot.Say("acme", "after the backup")

	Has(t, refused(t, "backup", filepath.Join(s.dir, "secret.key"), "--data-dir", s.dir), "is not a backup")
	Has(t, refused(t, "backup", file, "--data-dir", filepath.Join(s.dir, "mistyped")), "no Meshdeck data")
	Has(t, refused(t, "restore", file, "--overwrite", "--data-dir", s.dir), "stop every server")
	Check(t, s.Stop(os.Interrupt))
	Has(t, refused(t, "restore", file, "--data-dir", s.dir), "--overwrite")
	whole, err := os.ReadFile(file)
	Check(t, err)
	bad := filepath.Join(t.TempDir(), "bad")
	newer := bytes.Replace(content, []byte(`"projects":`), []byte(`"projects":99`), 1)
	for _, broken := range []struct {
		name  string
		write func(*testing.T)
		says  string
	}{
		{"another file", func(t *testing.T) { Check(t, os.WriteFile(bad, []byte("notes"), 0o600)) }, "not a file that"},
		{"its end is lost", func(t *testing.T) { Check(t, os.WriteFile(bad, whole[:len(whole)-4], 0o600)) }, "damaged"},
		{"half of its rows", func(t *testing.T) { pack(t, bad, content[:len(content)/2]) }, "damaged"},
		{"a newer schema", func(t *testing.T) { pack(t, bad, newer) }, "a newer Meshdeck"},
	} {
		t.Run(broken.name, func(t *testing.T) {
			broken.write(t)
			out, err := program.Run(t.Context(), "restore", bad, "--overwrite", "--data-dir", s.dir)
			Equal(t, err != nil, true)
			Has(t, out, "nothing was restored", broken.says)
		})
	}
	s.restart()
	Has(t, owner.OK("history", J{"channel": channel}).Raw, "after the backup")
	Check(t, s.Stop(os.Interrupt))

	s.command("restore", file, "--overwrite")
	s.restart()
	Lacks(t, owner.OK("history", J{"channel": channel}).Raw, "after the backup")
	Check(t, s.Stop(os.Interrupt))

	// Elsewhere there is another key, which costs a sign-in and nothing else.
	s.dir = t.TempDir()
	s.command("restore", file)
	s.restart()
	Equal(t, owner.OK("history", J{"channel": channel}).Get("messages.0.text").Str, awkward)
	Equal(t, strings.Count(project.OK("GET /api/mesh/context", nil).Raw, `\\.`), 120_000)
	Equal(t, bot.Say("acme", "and on it goes").Get("seq").Int(), 2)
	b := Browser{T: t, Visitor: harness.NewVisitor(s.Origin)}
	Has(t, b.Fill(b.Open("/me"), "login", "acme", "password", Password).Body, "acme/bot")
}

func TestANewerSchemaIsRefusedButCanBeBackedUpAndRolledBack(t *testing.T) {
	c := newCluster(t)
	c.command("account", "add", "acme")
	before := filepath.Join(t.TempDir(), "before")
	c.command("backup", before)
	c.query(`INSERT INTO messaging.migrations (version_id, is_applied) VALUES (9999, true) RETURNING ''`)
	Has(t, refused(t, c.flags("serve", "--listen", "127.0.0.1:0")...), "a newer Meshdeck")
	c.command("backup", filepath.Join(t.TempDir(), "after"))
	c.command("restore", before, "--overwrite")
	Has(t, c.command("account", "list"), "acme")
}

func TestEveryKeptFixtureOpens(t *testing.T) {
	if *writeFixture != "" {
		c, file := withDemoData(t)
		pack(t, filepath.Join("testdata", *writeFixture+".backup.gz"), unpack(t, file))
		pack(t, filepath.Join("testdata", *writeFixture+".sql.gz"), []byte(c.dump()))
	}
	fresh := newCluster(t)
	fresh.command("account", "list")
	fixtures, err := filepath.Glob("testdata/*.gz")
	Check(t, err)
	Equal(t, len(fixtures) >= 2, true)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			c := newCluster(t)
			if strings.HasSuffix(fixture, ".sql.gz") {
				psql := exec.CommandContext(t.Context(), "psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--dbname", c.url)
				psql.Stdin, psql.Stderr = bytes.NewReader(unpack(t, fixture)), os.Stderr
				Check(t, psql.Run())
			} else {
				c.command("restore", fixture)
			}
			server := c.serve("127.0.0.1:0")
			const columns = `
				SELECT concat_ws(' ', table_schema, table_name, column_name, data_type)
				FROM information_schema.columns WHERE table_schema !~ '^(pg_|information)' ORDER BY 1`
			if strings.Join(c.query(columns), "\n") != strings.Join(fresh.query(columns), "\n") {
				t.Fatal("its tables differ from a new database's: add a migration, and never edit a released one")
			}
			b := Browser{T: t, Visitor: harness.NewVisitor(server.Origin)}
			Check(t, b.UseLink(t.Context(), c.command("account", "link", demo.Owner), Password))
			for _, path := range []string{"/me/agents", "/me/messages", "/me/keys", "/projects"} {
				t.Run(path, func(t *testing.T) { Equal(t, b.For(t).Open(path).Status, 200) })
			}
			Has(t, b.Open("/me/agents").Body, demo.Owner+"/")
			owner := Caller{T: t, Origin: server.Origin, Token: c.command("account", "token", demo.Owner)}
			Equal(t, owner.OK("search", J{"query": "the"}).Get("messages.#").Int() > 0, true)
			// What a migration counts or indexes covers the rows that were there already.
			conversations := owner.OK("conversations", nil).Get("conversations.#").Int()
			Equal(t, owner.OK("conversations", J{"limit": 1}).Get("total").Int(), conversations)
			decisions := owner.OK("decisions", J{"limit": 200}).Get("decisions.#").Int()
			Equal(t, owner.OK("decisions", J{"limit": 1}).Get("total").Int(), decisions)
			stored := c.query(`
				SELECT sum(256 + octet_length(text))::text FROM messaging.messages m JOIN messaging.participants p ON p.id = m.sender_id
				WHERE NOT removed AND p.kind <> 'guest' AND p.account_id = (SELECT id FROM messaging.accounts WHERE handle = 'acme')`)
			Equal(t, []string{owner.OK("space", nil).Get("own.used").Raw}, stored)
			lead := owner.In(owner.OK("GET /api/mesh/project/search?q=webhooks", nil).Get("data.tickets.0.projectId").Str)
			entries := lead.OK("GET /api/mesh/ledger?limit=200", nil).Get("data.entries.#").Int()
			Equal(t, lead.OK("GET /api/mesh/ledger?limit=1", nil).Get("data.total").Int(), entries)
			owner.Agent("newcomer").Say(demo.Owner, "hello")
		})
	}
}
