// Package backup copies all of an installation's data to one file, and back. It needs none of PostgreSQL's own programs.
//
// A backup is gzip around one line of JSON, its Manifest, and then each table's rows in
// COPY's text format, ended by a line `\.`. It holds data and no SQL.
package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	format     = 1
	endOfTable = "\\.\n"
	bufferSize = 256 << 10
)

// Manifest says what a backup holds.
type Manifest struct {
	Format int `json:"meshdeck_backup"`
	// Version is that of the program that made it.
	Version string    `json:"version"`
	Made    time.Time `json:"made"`
	// Schemas gives each schema's last migration.
	Schemas   map[string]int64 `json:"schemas"`
	Tables    []Table          `json:"tables"`
	Sequences []Sequence       `json:"sequences"`
}

// Table is one table's place in a backup.
type Table struct {
	Schema  string   `json:"schema"`
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

// Sequence is where a counter stood.
type Sequence struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
	Value  int64  `json:"value"`
}

// Rows counts the rows of all its tables.
func (m Manifest) Rows() (rows int64) {
	for _, table := range m.Tables {
		rows += table.Rows
	}
	return rows
}

func (t Table) identifier() string { return pgx.Identifier{t.Schema, t.Name}.Sanitize() }

func (t Table) copyTarget() string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = pgx.Identifier{column}.Sanitize()
	}
	return t.identifier() + " (" + strings.Join(columns, ", ") + ")"
}

// Job is what a backup and a restore both need.
type Job struct {
	// URL is the database's.
	URL     string
	Schemas []postgres.Schema
	// Progress hears, after each row, how many are done.
	Progress func(done, total int64)
}

func (j Job) schemaNames() (names []string) {
	for _, schema := range j.Schemas {
		names = append(names, schema.Name)
	}
	return names
}

// transact runs work in one transaction, while no migration or restore does.
func (j Job) transact(ctx context.Context, options pgx.TxOptions, work func(pgx.Tx) error) error {
	conn, err := postgres.Connect(ctx, j.URL)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	// The file must not depend on either server's settings, nor the work on their time limits.
	_, err = conn.Exec(ctx, `SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC; SET client_encoding = UTF8;
		SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0`)
	if err == nil {
		err = postgres.HoldMigrations(ctx, conn, options.AccessMode == pgx.ReadOnly)
	}
	if err != nil {
		return err
	}
	return pgx.BeginTxFunc(ctx, conn, options, work)
}

// Write copies the data as it stood at one moment, while servers go on using it. It upgrades no schema.
func (j Job) Write(ctx context.Context, to io.Writer, version string) (m Manifest, err error) {
	err = j.transact(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		m = Manifest{Format: format, Version: version, Made: time.Now().UTC().Truncate(time.Second), Schemas: map[string]int64{}}
		if err := j.describe(ctx, tx, &m); err != nil {
			return err
		}
		packed, _ := gzip.NewWriterLevel(to, gzip.BestSpeed)
		out := bufio.NewWriterSize(packed, bufferSize)
		if err := json.NewEncoder(out).Encode(m); err != nil {
			return err
		}
		rows := &rowWriter{out: out, tally: tally{total: m.Rows(), report: j.Progress}}
		for _, table := range m.Tables {
			if _, err := tx.Conn().PgConn().CopyTo(ctx, rows, "COPY "+table.copyTarget()+" TO STDOUT"); err != nil {
				return fmt.Errorf("copy %s.%s: %w", table.Schema, table.Name, err)
			}
			_, _ = out.WriteString(endOfTable)
		}
		return errors.Join(out.Flush(), packed.Close())
	})
	return m, err
}

// describe leaves out unlogged tables, which hold only what a crash may lose, and computed columns.
func (j Job) describe(ctx context.Context, tx pgx.Tx, m *Manifest) (err error) {
	m.Tables, err = postgres.Collect(ctx, tx, func(t *Table) []any { return []any{&t.Schema, &t.Name, &t.Columns} }, `
		SELECT n.nspname, c.relname, array_agg(a.attname::text ORDER BY a.attnum)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE n.nspname = ANY($1) AND c.relkind = 'r' AND c.relpersistence = 'p' AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
		GROUP BY 1, 2 ORDER BY 1, 2`, j.schemaNames())
	if err != nil {
		return err
	}
	if len(m.Tables) == 0 {
		return errors.New("there is no Meshdeck data there to back up: check --data-dir or --database-url")
	}
	for i, table := range m.Tables {
		if err := tx.QueryRow(ctx, "SELECT count(*) FROM "+table.identifier()).Scan(&m.Tables[i].Rows); err != nil {
			return err
		}
		if table.Name == postgres.MigrationsTable {
			var last int64
			if err := tx.QueryRow(ctx, "SELECT max(version_id) FROM "+table.identifier()).Scan(&last); err != nil {
				return err
			}
			m.Schemas[table.Schema] = last
		}
	}
	m.Sequences, err = postgres.Collect(ctx, tx, func(s *Sequence) []any { return []any{&s.Schema, &s.Name, &s.Value} }, `
		SELECT schemaname, sequencename, last_value FROM pg_sequences WHERE schemaname = ANY($1) AND last_value IS NOT NULL ORDER BY 1, 2`, j.schemaNames())
	return err
}
