// Package postgres is the database plumbing that the dashboard and the services share:
// pools, migrations, transactions and notifications between replicas.
package postgres

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	// idleConnection is how long a spare connection is kept. Each is a process of PostgreSQL's, with up to 9 MiB of plans.
	idleConnection = 14 * time.Second
)

// planning has each statement planned once, by its indexes. Most of ours take longer to plan, or to compile, than to run.
// A plan that is kept must also suit the table that a small one becomes, so none may read a table whole where it has another way.
const planning = `SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET random_page_cost = 1.1;
	SET jit = off; SET max_parallel_workers_per_gather = 0; `

// errBadURL stands in for the parser's own message, which may quote the password.
var errBadURL = errors.New("the database URL is not valid: write it as postgres://user:password@host:5432/database")

// DB is a pool or a transaction.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// Schema is one part's own tables.
type Schema struct {
	Name string
	// Migrations has a folder "migrations" of goose SQL files.
	Migrations fs.FS
	// MaxConns sizes the part's pool. Each part has its own, so that none can starve another.
	MaxConns int32
	// Library, if set, keeps tables of its own in the schema.
	Library Library
}

// Library is another module's tables, which its own migrator creates after ours. A backup leaves them out.
type Library interface {
	// Prefix begins the name of each of its tables and sequences.
	Prefix() string
	IsBehind(ctx context.Context, pool *pgxpool.Pool) (bool, error)
	Migrate(ctx context.Context, pool *pgxpool.Pool) error
}

//go:embed migrations
var commonMigrations embed.FS

// Common holds what every part has in the same form: the audit log, and SQL functions. Each pool sees it behind its own schema.
var Common = Schema{Name: "common", Migrations: commonMigrations, MaxConns: 2}

func (s Schema) searchPath() string { return s.Name + ", " + Common.Name }

// Open returns a pool that sees only the schema, brought up to date, and Common.
// It fails with one line that says what to check.
func Open(ctx context.Context, url string, schema Schema) (*pgxpool.Pool, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = schema.MaxConns
	// Each check turns the pool's order around. More frequent ones would have timed work keep two connections open in turn.
	config.MaxConnIdleTime, config.HealthCheckPeriod = idleConnection, idleConnection+time.Second
	keeper := &steward{}
	keeper.install(config)
	config.AfterConnect = func(ctx context.Context, c *pgx.Conn) error {
		c.TypeMap().RegisterType(timeType())
		settings := fmt.Sprintf("SET search_path = %s; SET meshdeck.has_bus = %t", schema.searchPath(), keeper.bus.Load() != nil)
		return Exec(ctx, c, "set up a connection", planning+settings, nil)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("create a pool: %w", err)
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, unreachable(config.ConnConfig, err)
	}
	if err := migrate(ctx, pool, schema); err != nil {
		pool.Close()
		return nil, schema.unprepared(err)
	}
	return pool, nil
}

// Connect returns one connection, and touches no schema.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, unreachable(config.ConnConfig, err)
	}
	return conn, nil
}

func parse(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errBadURL
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	return config, nil
}

func unreachable(conn *pgx.ConnConfig, err error) error {
	return fmt.Errorf("cannot reach the database at %s:%d (%w): check that PostgreSQL is running there and that --database-url is right",
		conn.Host, conn.Port, rootCause(err))
}

// rootCause digs the one-line reason out of pgx's list of attempts.
func rootCause(err error) error {
	for {
		switch wrapper := err.(type) { //nolint:errorlint // This walks the chain itself.
		case interface{ Unwrap() []error }:
			all := wrapper.Unwrap()
			err = all[len(all)-1]
		case interface{ Unwrap() error }:
			if wrapper.Unwrap() == nil {
				return err
			}
			err = wrapper.Unwrap()
		default:
			return err
		}
	}
}
