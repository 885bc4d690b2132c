package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

var (
	errNotABackup = errors.New("this is not a file that `meshdeck backup` made")
	errDamaged    = errors.New("the backup is damaged or cut short")
)

func errNewer(version string) error {
	return fmt.Errorf("a newer Meshdeck (%.40q) made this backup, so restore it with that version", version)
}

// File is a backup whose manifest has been read.
type File struct {
	Manifest
	rows *bufio.Reader
}

// Open reads a backup's manifest.
func Open(from io.Reader) (*File, error) {
	uncompressed, err := gzip.NewReader(from)
	if err != nil {
		return nil, errNotABackup
	}
	file := &File{rows: bufio.NewReaderSize(uncompressed, bufferSize)}
	line, err := file.rows.ReadSlice('\n')
	// A first line that has no end, or is too long, is some other file's.
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, errDamaged
	}
	if err := json.Unmarshal(line, &file.Manifest); err != nil {
		return nil, errNotABackup
	}
	switch {
	case file.Format == 0:
		return nil, errNotABackup
	case file.Format > format:
		return nil, errNewer(file.Version)
	}
	return file, nil
}

// IsBackup reports whether a file begins as a backup does.
func IsBackup(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = Open(file)
	return err == nil
}

// Restore replaces all data with the backup's, in one transaction, if permit allows it. Each
// schema is left at the backup's version, for the next start to upgrade.
func (j Job) Restore(ctx context.Context, file *File, permit func(postgres.DB) error) error {
	return j.transact(ctx, pgx.TxOptions{}, func(tx pgx.Tx) error {
		if err := permit(tx); err != nil {
			return err
		}
		if err := j.rebuildSchemas(ctx, tx, file.Manifest); err != nil {
			return err
		}
		return j.load(ctx, tx, file)
	})
}

// load puts a file's rows in place of all that the tables hold.
func (j Job) load(ctx context.Context, tx pgx.Tx, file *File) error {
	scripts, err := j.loadScripts(ctx, tx)
	if err != nil {
		return err
	}
	if err := postgres.Exec(ctx, tx, "empty the tables", scripts.Before, nil); err != nil {
		return err
	}
	if err := j.loadTables(ctx, tx, file); err != nil {
		return err
	}
	if err := j.setSequences(ctx, tx, file.Sequences); err != nil {
		return err
	}
	return postgres.Exec(ctx, tx, "check the rows' references", scripts.After, nil)
}

func (j Job) rebuildSchemas(ctx context.Context, tx pgx.Tx, manifest Manifest) error {
	for _, schema := range j.Schemas {
		err := postgres.Rebuild(ctx, tx, schema, manifest.Schemas[schema.Name])
		if errors.Is(err, postgres.ErrNewer) {
			return errNewer(manifest.Version)
		}
		if err != nil {
			return fmt.Errorf("rebuild the schema %s: %w", schema.Name, err)
		}
	}
	return nil
}

// loadScripts is the SQL that runs around the loading of rows.
type loadScripts struct {
	// Before empties the tables and lifts foreign keys and triggers, so that rows load in any order and are not counted twice.
	// It also drops the indexes of words, which are far quicker to build than to add to.
	Before string
	// After puts them back, which checks every reference.
	After string
}

func (j Job) loadScripts(ctx context.Context, tx pgx.Tx) (loadScripts, error) {
	return postgres.Row[loadScripts](ctx, tx, "list the foreign keys", `
		WITH tables AS (
			SELECT c.oid, c.oid::regclass AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE n.nspname = ANY(@schemas) AND c.relkind = 'r'
		), steps (turn, before, after) AS (
			SELECT 1,
				format('ALTER TABLE %s DROP CONSTRAINT %I;', name, conname),
				format('ALTER TABLE %s ADD CONSTRAINT %I %s;', name, conname, pg_get_constraintdef(k.oid))
			FROM tables t JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'f'
			UNION ALL
			SELECT 2,
				format('ALTER TABLE %s DISABLE TRIGGER USER; TRUNCATE %1$s;', name),
				format('ALTER TABLE %s ENABLE TRIGGER USER; ANALYZE %1$s;', name)
			FROM tables
			UNION ALL
			SELECT 3, format('DROP INDEX %s;', i.indexrelid::regclass), pg_get_indexdef(i.indexrelid) || ';'
			FROM tables t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am a ON a.oid = c.relam
			WHERE a.amname = 'gin'
		)
		SELECT 'SET CONSTRAINTS ALL IMMEDIATE;' || coalesce(string_agg(before, '' ORDER BY turn), '') AS before,
			coalesce(string_agg(after, '' ORDER BY turn DESC), '') AS after
		FROM steps`,
		postgres.Args{"schemas": j.schemaNames()})
}

// owns keeps a file from writing to anything else that the database holds.
func (j Job) owns(schema string) bool { return slices.Contains(j.schemaNames(), schema) }

func (j Job) loadTables(ctx context.Context, tx pgx.Tx, file *File) error {
	counter := &rowCounter{total: file.Rows(), report: j.Progress}
	for _, table := range file.Tables {
		if !j.owns(table.Schema) {
			return errDamaged
		}
		rows := &tableReader{rowCounter: counter, in: file.rows}
		loaded, err := tx.Conn().PgConn().CopyFrom(ctx, rows, "COPY "+table.copyTarget()+" FROM STDIN")
		if errors.Is(rows.err, errDamaged) {
			return errDamaged
		}
		if err != nil {
			return fmt.Errorf("the backup's %s.%s is damaged, or does not fit this version: %w", table.Schema, table.Name, err)
		}
		if loaded.RowsAffected() != table.Rows {
			return errDamaged
		}
	}
	// Reading past the end is what checks the checksum.
	if _, err := file.rows.ReadByte(); !errors.Is(err, io.EOF) {
		return errDamaged
	}
	return nil
}

func (j Job) setSequences(ctx context.Context, tx pgx.Tx, sequences []Sequence) error {
	for _, sequence := range sequences {
		if !j.owns(sequence.Schema) {
			return errDamaged
		}
		name := pgx.Identifier{sequence.Schema, sequence.Name}.Sanitize()
		err := postgres.Exec(ctx, tx, "set the sequence "+name, `SELECT setval(@name::text::regclass, @value)`,
			postgres.Args{"name": name, "value": sequence.Value})
		if err != nil {
			return err
		}
	}
	return nil
}
