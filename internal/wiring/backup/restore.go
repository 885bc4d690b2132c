package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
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

// File is a backup whose manifest has been read.
type File struct {
	Manifest
	rows *bufio.Reader
}

// Open reads a backup's manifest.
func Open(from io.Reader) (*File, error) {
	unpacked, err := gzip.NewReader(from)
	if err != nil {
		return nil, errNotABackup
	}
	f := &File{rows: bufio.NewReaderSize(unpacked, bufferSize)}
	line, err := f.rows.ReadSlice('\n')
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return nil, errDamaged
	case json.Unmarshal(line, &f.Manifest) != nil || f.Format == 0:
		return nil, errNotABackup
	case f.Format > format:
		return nil, fmt.Errorf("a newer Meshdeck (%.40q) made this backup, so restore it with that version", f.Version)
	}
	return f, nil
}

// Restore replaces all data with the backup's, in one transaction, if permit allows it. Each
// schema is left at the backup's version, for the next start to upgrade.
func (j Job) Restore(ctx context.Context, f *File, permit func(postgres.DB) error) error {
	return j.transact(ctx, pgx.TxOptions{}, func(tx pgx.Tx) error {
		if err := permit(tx); err != nil {
			return err
		}
		for _, schema := range j.Schemas {
			if err := postgres.Rebuild(ctx, tx, schema, f.Schemas[schema.Name]); errors.Is(err, postgres.ErrNewer) {
				return fmt.Errorf("a newer Meshdeck (%.40q) made this backup, so restore it with that version", f.Version)
			} else if err != nil {
				return fmt.Errorf("rebuild the schema %s: %w", schema.Name, err)
			}
		}
		finish, err := j.loosen(ctx, tx)
		if err != nil {
			return err
		}
		if err := j.load(ctx, tx, f); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, finish)
		return err
	})
}

// loosen empties the tables and lifts foreign keys and triggers, so that rows load in any order and
// are not counted twice. It returns the SQL that puts them back, which checks every reference.
func (j Job) loosen(ctx context.Context, tx pgx.Tx) (finish string, err error) {
	var begin string
	err = tx.QueryRow(ctx, `
		WITH tables AS (
			SELECT c.oid, c.oid::regclass AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = ANY($1) AND c.relkind = 'r'
		), steps (turn, before, after) AS (
			SELECT 1, format('ALTER TABLE %s DROP CONSTRAINT %I;', name, conname), format('ALTER TABLE %s ADD CONSTRAINT %I %s;', name, conname, pg_get_constraintdef(k.oid))
			FROM tables t JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'f'
			UNION ALL
			SELECT 2, format('ALTER TABLE %s DISABLE TRIGGER USER; TRUNCATE %1$s;', name), format('ALTER TABLE %s ENABLE TRIGGER USER; ANALYZE %1$s;', name) FROM tables
		)
		SELECT coalesce(string_agg(before, '' ORDER BY turn), ''), coalesce(string_agg(after, '' ORDER BY turn DESC), '') FROM steps`, j.schemaNames()).Scan(&begin, &finish)
	if err == nil {
		_, err = tx.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE;"+begin)
	}
	return finish, err
}

func (j Job) load(ctx context.Context, tx pgx.Tx, f *File) error {
	progress := &tally{total: f.Rows(), report: j.Progress}
	for _, table := range f.Tables {
		if !slices.Contains(j.schemaNames(), table.Schema) {
			return errDamaged
		}
		rows := &tableReader{tally: progress, in: f.rows}
		loaded, err := tx.Conn().PgConn().CopyFrom(ctx, rows, "COPY "+table.copyTarget()+" FROM STDIN")
		if errors.Is(rows.err, errDamaged) || (err == nil && loaded.RowsAffected() != table.Rows) {
			return errDamaged
		} else if err != nil {
			return fmt.Errorf("the backup's %s.%s is damaged, or does not fit this version: %w", table.Schema, table.Name, err)
		}
	}
	// Reading past the end is what checks the checksum.
	if _, err := f.rows.ReadByte(); !errors.Is(err, io.EOF) {
		return errDamaged
	}
	for _, sequence := range f.Sequences {
		if !slices.Contains(j.schemaNames(), sequence.Schema) {
			return errDamaged
		}
		if _, err := tx.Exec(ctx, `SELECT setval($1::text::regclass, $2)`, pgx.Identifier{sequence.Schema, sequence.Name}.Sanitize(), sequence.Value); err != nil {
			return err
		}
	}
	return nil
}
