package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// signsOfUse are tables that stay empty until somebody uses their part.
var signsOfUse = []string{"identity.accounts", "messaging.participants", "projects.projects", "dashboard.logins"}

// MayRestore refuses a restore under a running server, or over data unless overwrite is set.
func MayRestore(ctx context.Context, db postgres.DB, overwrite bool) error {
	if err := requireUTF8(ctx, db); err != nil {
		return err
	}
	servers, err := postgres.Servers(ctx, db)
	if err != nil {
		return err
	}
	if len(servers) > 0 {
		return fmt.Errorf("stop every server that uses this database first (%d running)", len(servers))
	}
	for _, table := range signsOfUse {
		var used bool
		if err = db.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, table).Scan(&used); used {
			err = db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+table+`)`).Scan(&used)
		}
		if err != nil {
			return err
		}
		if used && !overwrite {
			return errors.New("there is already data here: pass --overwrite to replace all of it, or restore to another --data-dir or --database-url")
		}
	}
	return nil
}
