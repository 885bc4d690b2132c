package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// migrationLock is the advisory lock under which one replica at a time migrates a schema. upgradeLock spans all schemas.
const migrationLock, upgradeLock = 0x6d657368, 0x6d657369

// MigrationsTable is where each schema records its version.
const MigrationsTable = "migrations"

// ErrNewer refuses a schema that has migrations which this program lacks.
var ErrNewer = errors.New("a newer Meshdeck has already upgraded it, so run that version")

// HoldMigrations keeps every schema as it is, until conn closes. Unless it is shared, it also keeps servers from starting.
func HoldMigrations(ctx context.Context, conn *pgx.Conn, shared bool) error {
	lock := `SELECT pg_advisory_lock(@lock)`
	if shared {
		lock = `SELECT pg_advisory_lock_shared(@lock)`
	}
	return Exec(ctx, conn, "wait for migrations", lock, Args{"lock": migrationLock})
}

// ClaimUpgrade reports whether any schema lacks migrations. If so, others who ask wait until conn closes,
// so none of them sees some schemas upgraded and the rest not.
func ClaimUpgrade(ctx context.Context, conn *pgx.Conn, schemas []Schema) (bool, error) {
	behind, err := anyBehind(ctx, conn, schemas)
	if err != nil {
		return false, err
	}
	if !behind {
		return false, nil
	}
	if err := Exec(ctx, conn, "wait for an upgrade", `SELECT pg_advisory_lock(@lock)`, Args{"lock": upgradeLock}); err != nil {
		return false, err
	}
	return anyBehind(ctx, conn, schemas)
}

func anyBehind(ctx context.Context, db DB, schemas []Schema) (bool, error) {
	found := false
	for _, schema := range schemas {
		behind, err := schema.isBehind(ctx, db)
		if err != nil {
			return false, schema.unprepared(err)
		}
		found = found || behind
	}
	return found, nil
}

func (s Schema) unprepared(cause error) error {
	return fmt.Errorf("cannot prepare the database schema %s: %w", s.Name, cause)
}

// whileHeld runs work under HoldMigrations, on the connection that holds them.
func whileHeld(ctx context.Context, pool *pgxpool.Pool, shared bool, work func(DB) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("take a connection: %w", err)
	}
	defer conn.Release()
	if err := HoldMigrations(ctx, conn.Conn(), shared); err != nil {
		return err
	}
	workErr := work(conn)
	return errors.Join(workErr, Exec(context.WithoutCancel(ctx), conn, "release migrations", `SELECT pg_advisory_unlock_all()`, nil))
}

// migrate looks under a shared hold first, so that a server with nothing to upgrade starts during a backup.
func migrate(ctx context.Context, pool *pgxpool.Pool, schema Schema) error {
	var behind bool
	err := whileHeld(ctx, pool, true, func(db DB) (err error) {
		behind, err = schema.isBehind(ctx, db)
		if err != nil {
			return err
		}
		if !behind && schema.Library != nil {
			behind, err = schema.Library.IsBehind(ctx, pool)
		}
		return err
	})
	if err != nil {
		return err
	}
	if !behind {
		return nil
	}
	return whileHeld(ctx, pool, false, func(db DB) error {
		// Another replica, perhaps a newer one, may have got there first.
		if _, err := schema.isBehind(ctx, db); err != nil {
			return err
		}
		if err := Exec(ctx, db, "create the schema", "CREATE SCHEMA IF NOT EXISTS "+schema.Name, nil); err != nil {
			return err
		}
		if err := schema.runGoose(ctx, pool); err != nil {
			return err
		}
		if schema.Library == nil {
			return nil
		}
		return schema.Library.Migrate(ctx, pool)
	})
}

func (s Schema) runGoose(ctx context.Context, pool *pgxpool.Pool) error {
	migrations, err := fs.Sub(s.Migrations, "migrations")
	if err != nil {
		return fmt.Errorf("find the migrations: %w", err)
	}
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations, goose.WithTableName(s.migrationsTable()))
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("run the migrations: %w", err)
	}
	return nil
}

func (s Schema) migrationsTable() string { return s.Name + "." + MigrationsTable }

// isBehind reports whether the stored schema lacks migrations. One that has more than this program knows is ErrNewer.
func (s Schema) isBehind(ctx context.Context, db DB) (bool, error) {
	known, err := s.migrationFiles()
	if err != nil {
		return false, err
	}
	stored, err := s.storedVersion(ctx, db)
	if err != nil {
		return false, err
	}
	latest := known[len(known)-1].version
	if stored > latest {
		return false, ErrNewer
	}
	return stored < latest, nil
}

func (s Schema) storedVersion(ctx context.Context, db DB) (int64, error) {
	exists, err := Value[bool](ctx, db, "look for the table of migrations", `
		SELECT to_regclass(@table) IS NOT NULL`,
		Args{"table": s.migrationsTable()})
	if err != nil {
		return 0, err
	}
	if !exists {
		return 0, nil
	}
	return Value[int64](ctx, db, "read the schema's version", `SELECT coalesce(max(version_id), 0) FROM `+s.migrationsTable(), nil)
}

type migrationFile struct {
	path    string
	version int64
}

// migrationFiles lists them in order.
func (s Schema) migrationFiles() ([]migrationFile, error) {
	paths, err := fs.Glob(s.Migrations, "migrations/*.sql")
	if err != nil {
		return nil, fmt.Errorf("list the migrations: %w", err)
	}
	var files []migrationFile
	for _, path := range paths {
		version, err := goose.NumericComponent(path)
		if err != nil {
			return nil, fmt.Errorf("read the number of %s: %w", path, err)
		}
		files = append(files, migrationFile{path: path, version: version})
	}
	return files, nil
}
