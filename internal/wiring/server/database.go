package server

import (
	"context"
	"errors"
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
func OpenDatabase(ctx context.Context, url string) (db *Database, err error) {
	conn, err := postgres.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(requireUTF8(ctx, conn), conn.Close(ctx)); err != nil {
		return nil, err
	}
	common, err := postgres.Open(ctx, url, postgres.Common)
	if err != nil {
		return nil, err
	}
	common.Close()
	db = &Database{}
	for i, schema := range PartSchemas {
		if *db.pools()[i], err = postgres.Open(ctx, url, schema); err != nil {
			db.Close()
			return nil, err
		}
	}
	return db, nil
}

// requireUTF8 refuses a database that would seem to work, and then garble text in searches and backups.
func requireUTF8(ctx context.Context, db postgres.DB) error {
	var encoding string
	err := db.QueryRow(ctx, `SHOW server_encoding`).Scan(&encoding)
	if err == nil && encoding != "UTF8" {
		err = fmt.Errorf("the database's encoding is %s, and Meshdeck needs UTF8: make one with `createdb --encoding UTF8 --locale C --template template0`", encoding)
	}
	return err
}

func (db *Database) pools() []**pgxpool.Pool {
	return []**pgxpool.Pool{&db.Identity, &db.Messaging, &db.Projects, &db.Dashboard}
}

// Close closes every pool.
func (db *Database) Close() {
	for _, pool := range db.pools() {
		if *pool != nil {
			(*pool).Close()
		}
	}
}
