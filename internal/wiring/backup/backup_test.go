package backup_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/backup"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestMain(m *testing.M) { Main(m) }

func jobOn(w *World) backup.Job {
	return backup.Job{URL: w.DB.Dashboard.Config().ConnString(), Schemas: server.Schemas, Progress: func(int64, int64) {}}
}

func write(t *testing.T, job backup.Job) []byte {
	t.Helper()
	var file bytes.Buffer
	_, err := job.Write(t.Context(), &file, "v1")
	Check(t, err)
	return file.Bytes()
}

func restore(t *testing.T, job backup.Job, content []byte) error {
	file, err := backup.Open(bytes.NewReader(content))
	if err != nil {
		return err
	}
	return job.Restore(t.Context(), file, func(postgres.DB) error { return nil })
}

func compress(t *testing.T, text string) []byte {
	var file bytes.Buffer
	out := gzip.NewWriter(&file)
	_, err := out.Write([]byte(text))
	Check(t, err)
	Check(t, out.Close())
	return file.Bytes()
}

// edited returns a backup whose manifest or rows differ, and whose checksum is right.
func edited(t *testing.T, content []byte, edit func(manifest *backup.Manifest, rows *string)) []byte {
	in, err := gzip.NewReader(bytes.NewReader(content))
	Check(t, err)
	text, err := io.ReadAll(in)
	Check(t, err)
	firstLine, rows, _ := strings.Cut(string(text), "\n")
	var manifest backup.Manifest
	Check(t, json.Unmarshal([]byte(firstLine), &manifest))
	edit(&manifest, &rows)
	line, err := json.Marshal(manifest)
	Check(t, err)
	return compress(t, string(line)+"\n"+rows)
}

func TestABackupBringsBackEveryRowAsItWas(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	const awkward = "tab\t, quote ', backslash \\, null \\N, 日本語 🙂\n\\.\nafter the end of a table"
	acme.Agent("bot").Say("acme", awkward)
	// These rows are about as long as the reader's buffer, and end as a table does.
	w.SQL(`
		INSERT INTO dashboard.settings SELECT 'long ' || n, repeat('x', 262130 + n) || '\.' FROM generate_series(0, 9) n;
		INSERT INTO dashboard.decisions (account_id, decision) VALUES ('a', '{}'), ('a', '{}')`)
	Check(t, w.Close())
	before := w.Dump()

	job := jobOn(w)
	var done, total int64
	job.Progress = func(rowsDone, rows int64) { done, total = rowsDone, rows }
	content := write(t, job)
	Equal(t, done, total)
	w.Account("globex")
	w.SQL(`DELETE FROM dashboard.settings`)
	Check(t, restore(t, job, content))
	Equal(t, done, total)

	w = w.Replica()
	Equal(t, w.Count(`SELECT count(*) FROM messaging.messages WHERE text = $1`, awkward), 1)
	Equal(t, w.Dump() == before, true)
	Equal(t, w.Count(`INSERT INTO dashboard.decisions (account_id, decision) VALUES ('a', '{}') RETURNING id`), 3)
}

func TestARestoreThatIsRefusedChangesNothing(t *testing.T) {
	w := Start(t)
	w.Account("acme")
	Check(t, w.Close())
	// Two schemas are quicker to rebuild, and leave the others as somebody else's.
	job := jobOn(w)
	job.Schemas = server.Schemas[:2]
	good := write(t, job)
	w.Account("globex")
	before := w.Dump()

	manifest := func(edit func(*backup.Manifest)) []byte {
		return edited(t, good, func(manifest *backup.Manifest, _ *string) { edit(manifest) })
	}
	rows := func(edit func(string) string) []byte {
		return edited(t, good, func(_ *backup.Manifest, rows *string) { *rows = edit(*rows) })
	}
	wrongChecksum := bytes.Clone(good)
	wrongChecksum[len(good)-6]++
	const notABackup, damaged, newer = "not a file that", "damaged or cut short", `a newer Meshdeck ("v1")`
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"an empty file":       {nil, notABackup},
		"compressed text":     {compress(t, "hello"), notABackup},
		"other JSON":          {compress(t, "{}\n"), notABackup},
		"cut in the manifest": {good[:30], damaged},
		"cut at the end":      {good[:len(good)-4], damaged},
		"cut in a table":      {rows(func(rows string) string { return rows[:10] }), damaged},
		"a wrong checksum":    {wrongChecksum, damaged},
		"more after the end":  {rows(func(rows string) string { return rows + "more\n" }), damaged},
		"a row too few":       {manifest(func(m *backup.Manifest) { m.Tables[0].Rows++ }), damaged},
		"an unknown column":   {manifest(func(m *backup.Manifest) { m.Tables[0].Columns[0] = `x"; --` }), "does not fit this version"},
		"a newer format":      {manifest(func(m *backup.Manifest) { m.Format++ }), newer},
		"a newer schema":      {manifest(func(m *backup.Manifest) { m.Schemas["identity"]++ }), newer},
		"a foreign table": {edited(t, good, func(m *backup.Manifest, rows *string) {
			m.Tables = append(m.Tables, backup.Table{Schema: "dashboard", Name: "settings", Columns: []string{"name", "value"}, Rows: 1})
			*rows += "planted\tvalue\n\\.\n"
		}), damaged},
		"a foreign sequence": {manifest(func(m *backup.Manifest) {
			m.Sequences = []backup.Sequence{{Schema: "dashboard", Name: "decisions_id_seq", Value: 9}}
		}), damaged},
		"a broken reference": {rows(func(rows string) string { return strings.Replace(rows, "\ng_", "\nx_", 1) }), "references"},
	} {
		t.Run(name, func(t *testing.T) { Has(t, fmt.Sprint(restore(t, job, c.content)), c.want) })
	}
	t.Run("not permitted", func(t *testing.T) {
		file, err := backup.Open(bytes.NewReader(good))
		Check(t, err)
		err = job.Restore(t.Context(), file, func(postgres.DB) error { return io.ErrClosedPipe })
		Has(t, fmt.Sprint(err), io.ErrClosedPipe.Error())
	})
	Equal(t, w.Dump(), before)
}

func TestABackupFromBeforeTheCommonSchemaIsUpgradedByTheNextStart(t *testing.T) {
	w, ctx := Start(t), t.Context()
	Check(t, w.Close())
	job := jobOn(w)
	url, drop, err := postgres.Scratch(ctx, job.URL, postgres.EmptyTemplate)
	Check(t, err)
	defer func() { Check(t, drop()) }()
	old := job
	old.URL = url
	_, err = old.Write(ctx, io.Discard, "v0")
	Has(t, fmt.Sprint(err), "no Meshdeck data")

	conn, err := postgres.Connect(ctx, url)
	Check(t, err)
	defer conn.Close(ctx)
	Check(t, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for _, schema := range server.PartSchemas {
			Check(t, postgres.Rebuild(ctx, tx, schema, 3))
			_, err := tx.Exec(ctx, `INSERT INTO `+schema.Name+`.migrations (version_id, is_applied) SELECT generate_series(0, 3), true`)
			Check(t, err)
		}
		_, err := tx.Exec(ctx, `
			INSERT INTO identity.accounts (id, login) VALUES ('a_1', 'acme');
			INSERT INTO identity.audit VALUES ('a_1', '1', now(), 'acme', 'Dashboard', 'Signed in', 'Firefox', '')`)
		return err
	}))

	Check(t, restore(t, job, write(t, old)))
	w = w.Replica()
	account, err := w.Accounts.Find(ctx, "acme")
	Check(t, err)
	Equal(t, account.ID, "a_1")
	Equal(t, w.Count(`SELECT count(*) FROM common.audit_log WHERE service = 'identity' AND object = 'Firefox'`), 1)
}
