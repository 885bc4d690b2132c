package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

var errNoData = errors.New("there is no Meshdeck data there to back up: check --data-dir or --database-url")

var snapshot = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

// Write copies the data as it stood at one moment, while servers go on using it. It upgrades no schema.
// It slows them for as long as it takes, so put a Spool before a reader that may be slow.
func (j Job) Write(ctx context.Context, to io.Writer, version string) (Manifest, error) {
	var manifest Manifest
	err := j.transact(ctx, snapshot, func(tx pgx.Tx) (err error) {
		if err := postgres.Exec(ctx, tx, "name the connection", "SET application_name = '"+connectionName+"'", nil); err != nil {
			return err
		}
		manifest, err = j.describe(ctx, tx, version)
		if err != nil {
			return err
		}
		if err := j.writeFile(ctx, tx, to, manifest); err != nil {
			return explainLostConnection(err, tx)
		}
		return nil
	})
	return manifest, err
}

// explainLostConnection leaves alone a failure to write the file, which closes the connection too.
func explainLostConnection(err error, tx pgx.Tx) error {
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile || !tx.Conn().IsClosed() {
		return err
	}
	return fmt.Errorf("%w (the database stopped, or a server ended this backup after it stood still for %s)", err, Patience)
}

func (j Job) describe(ctx context.Context, tx pgx.Tx, version string) (Manifest, error) {
	created := time.Now().UTC().Truncate(time.Second)
	tables, err := j.listTables(ctx, tx)
	if err != nil {
		return Manifest{}, err
	}
	if len(tables) == 0 {
		return Manifest{}, errNoData
	}
	schemas, err := lastMigrations(ctx, tx, tables)
	if err != nil {
		return Manifest{}, err
	}
	sequences, err := postgres.Rows[Sequence](ctx, tx, "list the sequences", `
		SELECT schemaname AS schema, sequencename AS name, last_value AS value FROM pg_sequences
		WHERE schemaname = ANY(@schemas) AND last_value IS NOT NULL AND NOT (schemaname || '.' || sequencename) ^@ ANY(@libraries)
		ORDER BY 1, 2`,
		postgres.Args{"schemas": j.schemaNames(), "libraries": j.libraryPrefixes()})
	if err != nil {
		return Manifest{}, err
	}
	return Manifest{Format: format, Version: version, Created: created, Schemas: schemas, Tables: tables, Sequences: sequences}, nil
}

// listTables leaves out unlogged tables, which hold only what a crash may lose, libraries' tables, and computed columns.
func (j Job) listTables(ctx context.Context, tx pgx.Tx) ([]Table, error) {
	tables, err := postgres.Rows[Table](ctx, tx, "list the tables", `
		SELECT n.nspname AS schema, c.relname AS name, array_agg(a.attname::text ORDER BY a.attnum) AS columns
		FROM pg_class c
		JOIN pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE n.nspname = ANY(@schemas) AND c.relkind = 'r' AND (c.relpersistence = 'p' OR @whole)
			AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
			AND NOT (n.nspname || '.' || c.relname) ^@ ANY(@libraries)
		GROUP BY 1, 2 ORDER BY 1, 2`,
		postgres.Args{"schemas": j.schemaNames(), "libraries": j.libraryPrefixes(), "whole": j.whole})
	if err != nil {
		return nil, err
	}
	for i, table := range tables {
		tables[i].Rows, err = postgres.Value[int64](ctx, tx, "count the rows of "+table.Name,
			"SELECT count(*) FROM "+table.identifier(), nil)
		if err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// lastMigrations gives the version of each schema that the tables are in.
func lastMigrations(ctx context.Context, tx pgx.Tx, tables []Table) (map[string]int64, error) {
	versions := map[string]int64{}
	for _, table := range tables {
		if table.Name != postgres.MigrationsTable {
			continue
		}
		last, err := postgres.Value[int64](ctx, tx, "read the version of "+table.Schema,
			"SELECT max(version_id) FROM "+table.identifier(), nil)
		if err != nil {
			return nil, err
		}
		versions[table.Schema] = last
	}
	return versions, nil
}

func (j Job) writeFile(ctx context.Context, tx pgx.Tx, to io.Writer, manifest Manifest) error {
	compressed, err := gzip.NewWriterLevel(to, gzip.BestSpeed)
	if err != nil {
		return fmt.Errorf("start compressing: %w", err)
	}
	out := bufio.NewWriterSize(compressed, bufferSize)
	if err := json.NewEncoder(out).Encode(manifest); err != nil {
		return fmt.Errorf("write the manifest: %w", err)
	}
	rows := &rowWriter{out: out, rowCounter: rowCounter{total: manifest.Rows(), report: j.Progress}}
	for _, table := range manifest.Tables {
		if _, err := tx.Conn().PgConn().CopyTo(ctx, rows, "COPY "+table.copyTarget()+" TO STDOUT"); err != nil {
			return fmt.Errorf("copy %s.%s: %w", table.Schema, table.Name, err)
		}
		if _, err := out.WriteString(endOfTable); err != nil {
			return fmt.Errorf("end %s.%s: %w", table.Schema, table.Name, err)
		}
	}
	if err := errors.Join(out.Flush(), compressed.Close()); err != nil {
		return fmt.Errorf("finish the file: %w", err)
	}
	return nil
}
