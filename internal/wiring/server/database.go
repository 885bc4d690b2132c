package server

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/services/projects"
	"github.com/meshdeck/meshdeck/store"
)

// Database is a pool for each part's schema, all in one PostgreSQL database.
type Database struct {
	Identity, Messaging, Projects, Dashboard *pgxpool.Pool
}

// PartSchemas is every part's schema, in the order of Database's pools.
var PartSchemas = []postgres.Schema{identity.Schema, messaging.Schema, projects.Schema, store.Schema}

// Schemas is all that a database holds, in the order in which it is built.
var Schemas = append([]postgres.Schema{postgres.Common}, PartSchemas...)

// OpenDatabase connects, and brings every schema up to date.
func OpenDatabase(ctx context.Context, url string) (*Database, error) {
	if err := checkEncoding(ctx, url); err != nil {
		return nil, err
	}
	// No part uses this pool: opening it migrates the schema that all of theirs build on.
	common, err := postgres.Open(ctx, url, postgres.Common)
	if err != nil {
		return nil, err
	}
	common.Close()

	db := &Database{}
	for i, field := range db.poolFields() {
		pool, err := postgres.Open(ctx, url, PartSchemas[i])
		if err != nil {
			db.Close()
			return nil, err
		}
		*field = pool
	}
	return db, nil
}

func checkEncoding(ctx context.Context, url string) error {
	conn, err := postgres.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return requireUTF8(ctx, conn)
}

// requireUTF8 refuses a database that would seem to work, and then garble text in searches and backups.
func requireUTF8(ctx context.Context, db postgres.DB) error {
	encoding, err := postgres.Value[string](ctx, db, "read the database's encoding", `SHOW server_encoding`, nil)
	if err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s, and Meshdeck needs UTF8: "+
			"make one with `createdb --encoding UTF8 --locale C --template template0`", encoding)
	}
	return nil
}

// poolFields points to each pool, in the order of PartSchemas.
func (db *Database) poolFields() []**pgxpool.Pool {
	return []**pgxpool.Pool{&db.Identity, &db.Messaging, &db.Projects, &db.Dashboard}
}

// Close closes every pool.
func (db *Database) Close() {
	for _, field := range db.poolFields() {
		if pool := *field; pool != nil {
			pool.Close()
		}
	}
}
