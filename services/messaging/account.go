package messaging

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// Enrol records an account that is not yet known. It starts with handle, unless that is empty or taken.
func Enrol(ctx context.Context, db *pgxpool.Pool, account, handle string) error {
	return postgres.Tx(ctx, db, func(tx pgx.Tx) error {
		added, err := tx.Exec(ctx, `INSERT INTO accounts (id) VALUES ($1) ON CONFLICT DO NOTHING`, account)
		if err != nil || added.RowsAffected() == 0 || handle == "" {
			return err
		}
		if err := setHandle(ctx, tx, account, "", handle); !wire.ErrHandleTaken.Is(err) {
			return err
		}
		return nil
	})
}

// setHandle renames all that carries the account's handle. A first handle also brings the owner in person, and #all.
func setHandle(ctx context.Context, tx pgx.Tx, account, old, handle string) error {
	if err := claimName(ctx, tx, account, "handle", handle); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		WITH renamed AS (
			UPDATE participants SET path = CASE kind WHEN 'human' THEN $2 ELSE $2 || '/' || name END, name = CASE kind WHEN 'human' THEN $2 ELSE name END
			WHERE account_id = $1
		), remarked AS (
			UPDATE channels SET mark = $2 || '/#' || name WHERE owner_id = $1 AND kind = 'private'
		)
		UPDATE accounts SET handle = $2 WHERE id = $1`, account, handle)
	if err != nil || old != "" {
		return cmp.Or(err, releaseNames(ctx, tx, account))
	}
	owner := party{id: secret.NewID(participantPrefix), account: account, path: handle}
	if _, err := tx.Exec(ctx, `INSERT INTO participants (id, account_id, kind, name, path) VALUES ($1, $2, 'human', $3, $3)`, owner.id, account, handle); err != nil {
		return err
	}
	_, err = insertChannel(ctx, tx, owner, wire.CreateRequest{Name: wire.AllChannel, Kind: wire.PrivateChannel, Mode: wire.Open})
	return err
}

// owner returns the account's owner in person, who exists once the account has a handle.
func (s *Service) owner(ctx context.Context, c caller) (p party, err error) {
	find := func() error {
		return s.db.QueryRow(ctx, `SELECT `+partyColumns+` FROM participants p WHERE account_id = $1 AND kind = 'human'`, c.Account).Scan(p.targets()...)
	}
	err = postgres.IfMissing(s.enrolled(ctx, c, find), wire.ErrHandleRequired.New(
		"This account has no handle yet. Ask its owner for one, whether to stay unlisted, and whether to join public channels. Then call account_set with their answers."))
	return p, err
}

// enrolled runs a look-up, again after enrolling the account if it found nothing.
func (s *Service) enrolled(ctx context.Context, c caller, find func() error) error {
	if err := find(); !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	if err := Enrol(ctx, s.db, c.Account, c.Login); err != nil {
		return err
	}
	return find()
}

const accountColumns = `id, coalesce(handle, ''), unlisted, public, coalesce((SELECT handle FROM participants WHERE account_id = accounts.id AND answers), '')`

func accountTargets(a *wire.Account) []any {
	return []any{&a.ID, &a.Handle, &a.Unlisted, &a.Public, &a.AnsweredBy}
}

func readAccount(ctx context.Context, db postgres.DB, id string, a *wire.Account) error {
	return db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts WHERE id = $1`, id).Scan(accountTargets(a)...)
}

func (s *Service) account(ctx context.Context, c caller) (a wire.Account, err error) {
	err = s.enrolled(ctx, c, func() error { return readAccount(ctx, s.db, c.Account, &a) })
	return a, err
}

func (s *Service) accountSet(ctx context.Context, c caller, in wire.AccountSetRequest) (out wire.AccountAnswer, err error) {
	if _, err := s.account(ctx, c); err != nil {
		return out, err
	}
	var answering party
	if in.AnsweredBy.Value != "" {
		if answering, err = s.ownLive(ctx, c, "answered_by", in.AnsweredBy.Value); err != nil {
			return out, err
		}
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		var old string
		err := tx.QueryRow(ctx, `
			UPDATE accounts SET unlisted = coalesce($2, unlisted), public = coalesce($3, public) WHERE id = $1
			RETURNING coalesce(handle, ''), `+tellAccountSQL("id", wire.EventAccount, "id"), c.Account, in.Unlisted, in.Public).Scan(&old, nil)
		if err == nil && in.Handle != "" {
			err = changeHandle(ctx, tx, c, old, in)
		}
		if err == nil && in.AnsweredBy.Sent {
			err = setAnswering(ctx, tx, c.Account, answering)
		}
		if err != nil {
			return err
		}
		return readAccount(ctx, tx, c.Account, &out.Account)
	})
	audit.Note(ctx, "Changed the account's settings", out.Account.Handle)
	return out, err
}

func changeHandle(ctx context.Context, tx pgx.Tx, c caller, old string, in wire.AccountSetRequest) error {
	switch err := check.Handle("handle", &in.Handle); {
	case err != nil || in.Handle == old:
		return err
	case old != "" && c.Who != api.Owner:
		return api.Errorf(http.StatusForbidden, "This account is already %s. Only its owner changes that, in the dashboard.", old).At("handle")
	case old == "" && (in.Unlisted == nil || in.Public == nil):
		return api.Invalid("handle", "A first handle comes with both choices, `unlisted` and `public`. Ask the account's owner for them.")
	}
	return setHandle(ctx, tx, c.Account, old, in.Handle)
}

// setAnswering names the agent that answers for the account, or with a zero party none.
func setAnswering(ctx context.Context, tx pgx.Tx, account string, agent party) error {
	if _, err := tx.Exec(ctx, `UPDATE participants SET answers = false WHERE account_id = $1 AND answers`, account); err != nil || agent.id == "" {
		return err
	}
	err := tx.QueryRow(ctx, `UPDATE participants SET answers = true WHERE id = $1 AND kind = 'standing' AND one_way = '' AND ended_at IS NULL RETURNING id`, agent.id).Scan(nil)
	return postgres.IfMissing(err, api.Invalid("answered_by", "Only an agent that takes messages can answer for the account, and %s is a session or is one-way.", agent.handle))
}
