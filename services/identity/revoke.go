package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// maxKeyEntries bounds the entries that one revocation adds to the audit log. Past it, each names several keys.
const maxKeyEntries = 50

var errNoGrant = api.Errorf(http.StatusNotFound, "Nothing with that id can act as your account. It may have been ended already.")

// revocable is an app, a personal token or a browser.
type revocable struct {
	id, name        string
	browser, person bool
}

func findRevocable(ctx context.Context, db postgres.DB, account, id string) (revocable, error) {
	found := revocable{id: id}
	err := db.QueryRow(ctx, `
		SELECT name, false, is_owner FROM grants WHERE id = $1 AND account_id = $2 AND browser_id IS NULL
		UNION ALL SELECT name, true, true FROM browsers WHERE id = $1 AND account_id = $2`, id, account,
	).Scan(&found.name, &found.browser, &found.person)
	return found, postgres.IfMissing(err, errNoGrant)
}

func (s *Service) grantKeys(ctx context.Context, c caller, in wire.GrantRequest) (out wire.GrantKeys, err error) {
	if _, err := findRevocable(ctx, s.db, c.Account, in.ID); err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		keys, err := s.services.KeysOf(ctx, tx, in.ID)
		out = wire.GrantKeys{Keys: keys[:min(len(keys), postgres.MaxLimit)], Total: len(keys)}
		return err
	})
	return out, err
}

func (s *Service) revoke(ctx context.Context, c caller, in wire.RevokeRequest) (out wire.Revoked, err error) {
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		out, err = s.revokeOnce(ctx, tx, c, in)
		return err
	})
	if err != nil {
		return out, err
	}
	// The grant could still make a key until its end was committed.
	return out, postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if out.Unchanged {
			return nil
		}
		return s.services.EndKeys(ctx, tx, in.ID, in.KeepKeys)
	})
}

func (s *Service) revokeOnce(ctx context.Context, tx pgx.Tx, c caller, in wire.RevokeRequest) (out wire.Revoked, err error) {
	if err := lockAccount(ctx, tx, c.Account); err != nil {
		return out, err
	}
	found, err := findRevocable(ctx, tx, c.Account, in.ID)
	if errors.Is(err, errNoGrant) {
		err = tx.QueryRow(ctx, `SELECT true FROM revoked WHERE id = $1 AND account_id = $2`, in.ID, c.Account).Scan(&out.Unchanged)
		return out, postgres.IfMissing(err, errNoGrant)
	}
	if err != nil {
		return out, err
	}
	if _, err := tx.Exec(ctx, `INSERT INTO revoked VALUES ($1, $2, now() + interval '1 day')`, in.ID, c.Account); err != nil {
		return out, fmt.Errorf("note a revocation: %w", err)
	}
	if found.browser {
		return out, signOut(ctx, tx, c.Actor(), "Signed out a browser", in.ID)
	}
	if !in.KeepKeys {
		if out.KeysEnded, err = s.recordKeys(ctx, tx, c.Actor(), found); err != nil {
			return out, err
		}
	}
	end := ending{by: c.Actor(), action: "Disconnected an app", endPrograms: !in.KeepKeys}
	if found.person {
		end.action = "Revoked a personal token"
	}
	return out, s.endGrants(ctx, tx, end, in.ID)
}

// recordKeys names, in the audit log, the keys that are about to end with a grant.
func (s *Service) recordKeys(ctx context.Context, tx pgx.Tx, by audit.Actor, grant revocable) (int, error) {
	keys, err := s.services.KeysOf(ctx, tx, grant.id)
	if err != nil {
		return 0, err
	}
	for some := range slices.Chunk(keys, max(1, (len(keys)+maxKeyEntries-1)/maxKeyEntries)) {
		action := "Ended a key"
		if len(some) > 1 {
			action = fmt.Sprintf("Ended %d keys", len(some))
		}
		act := audit.Act{Action: action + " created by “" + grant.name + "”", Object: strings.Join(some, ", ")}
		if err := audit.Record(ctx, tx, by, act); err != nil {
			return 0, fmt.Errorf("log a grant's keys: %w", err)
		}
	}
	return len(keys), nil
}

// ending is how some of an account's grants end.
type ending struct {
	by     audit.Actor
	action string
	// endPrograms ends the agents' keys that they made. Their sessions end either way.
	endPrograms bool
}

// endGrants is the one way in which an app or a personal token ends, so that nothing which lived on it goes on.
func (s *Accounts) endGrants(ctx context.Context, tx pgx.Tx, end ending, ids ...string) error {
	ended, err := postgres.Collect(ctx, tx, func(g *revocable) []any { return []any{&g.id, &g.name} },
		`DELETE FROM grants WHERE id = ANY ($1) RETURNING id, name`, ids)
	if err != nil {
		return fmt.Errorf("end grants: %w", err)
	}
	for _, grant := range ended {
		if err := s.services.EndKeys(ctx, tx, grant.id, !end.endPrograms); err != nil {
			return fmt.Errorf("end what a grant made: %w", err)
		}
		if err := audit.Record(ctx, tx, end.by, audit.Act{Action: end.action, Object: grant.name}); err != nil {
			return fmt.Errorf("log a grant's end: %w", err)
		}
		if err := announceRevocation(ctx, tx, end.by.Account); err != nil {
			return err
		}
	}
	return nil
}

// DisconnectFrom ends an account's apps that are bound to a project.
func (s *Accounts) DisconnectFrom(ctx context.Context, tx pgx.Tx, account, project string) error {
	apps, err := postgres.Collect(ctx, tx, postgres.Column[string],
		`SELECT id FROM grants WHERE account_id = $1 AND project_id = $2`, account, project)
	if err != nil {
		return fmt.Errorf("find a project's apps: %w", err)
	}
	return s.endGrants(ctx, tx, ending{by: automatic(account), action: "Disconnected an app from a project that you are out of"}, apps...)
}

// endLapsedApps ends the grants whose last token has expired.
func (s *Accounts) endLapsedApps(ctx context.Context) error {
	type lapsed struct{ id, account string }
	apps, err := postgres.Collect(ctx, s.db, func(l *lapsed) []any { return []any{&l.id, &l.account} },
		`SELECT id, account_id FROM grants g WHERE NOT is_owner AND NOT EXISTS (SELECT FROM tokens WHERE grant_id = g.id)`)
	if err != nil {
		return fmt.Errorf("find lapsed apps: %w", err)
	}
	for _, app := range apps {
		end := ending{by: automatic(app.account), action: "Disconnected an app whose sign-in expired"}
		if err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return s.endGrants(ctx, tx, end, app.id) }); err != nil {
			return err
		}
	}
	return nil
}

// automatic is who the audit log names for what follows from a rule, and is nobody's act.
func automatic(account string) audit.Actor {
	return audit.Actor{Account: account, Who: "Meshdeck", App: "Automatic"}
}

// announceRevocation has every open stream and wait of the account check its credential again.
func announceRevocation(ctx context.Context, db postgres.DB, account string) error {
	return postgres.Announce(ctx, db, auth.Topic(account), api.Event{Kind: api.EventSync})
}
