package messaging

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// Enrol gives an account its handle and its owner's participant, unless it has them.
func Enrol(ctx context.Context, db postgres.DB, account, handle string) error {
	_, err := db.Exec(ctx, `
		WITH account AS (INSERT INTO accounts (id, handle) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id, handle)
		INSERT INTO participants (id, account_id, kind, name, handle) SELECT $3, id, 'human', handle, handle FROM account`,
		account, handle, secret.NewID(participantPrefix))
	return err
}

// owner returns the account's owner in person, whose handle is the account's.
func (s *Service) owner(ctx context.Context, c caller) (party, error) {
	var p party
	find := func() error {
		return s.db.QueryRow(ctx, `SELECT `+partyColumns+` FROM participants p WHERE account_id = $1 AND kind = 'human'`, c.Account).Scan(p.targets()...)
	}
	if err := find(); !errors.Is(err, pgx.ErrNoRows) {
		return p, err
	}
	if err := Enrol(ctx, s.db, c.Account, c.Login); err != nil {
		return p, err
	}
	err := find()
	return p, err
}

func (s *Service) account(ctx context.Context, c caller) (wire.Account, error) {
	owner, err := s.owner(ctx, c)
	return wire.Account{ID: c.Account, Handle: owner.handle}, err
}

func (s *Service) summary(ctx context.Context, c caller, _ api.None) (out wire.Summary, err error) {
	if out.Account, err = s.account(ctx, c); err != nil {
		return out, err
	}
	err = s.db.QueryRow(ctx, `
		SELECT p.agents, p.sessions, k.keys, k.stale,
			(SELECT count(DISTINCT participant_id) FROM waits WHERE account_id = $1),
			(SELECT count(*) FROM visible_cases WHERE viewer = $1 AND (state = 'open'))
		FROM (SELECT count(*) FILTER (WHERE kind = 'standing') AS agents, count(*) FILTER (WHERE kind = 'session') AS sessions
			FROM participants WHERE account_id = $1 AND ended_at IS NULL) p,
		(SELECT count(*) AS keys, count(*) FILTER (WHERE `+staleSQL+`) AS stale FROM listeners l WHERE `+keysOfAccountSQL+`) k`, c.Account,
	).Scan(&out.Agents, &out.Sessions, &out.Keys, &out.StaleKeys, &out.Connected, &out.OpenCases)
	return out, err
}

func (s *Service) interruptPolicy(ctx context.Context, c caller, in wire.PolicyRequest) (out wire.Policy, err error) {
	if _, err := s.owner(ctx, c); err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if in.Mentions != nil {
			_, err := tx.Exec(ctx, `UPDATE accounts SET mentions = $2 WHERE id = $1 RETURNING `+tellAccountSQL("id", wire.EventAccount, "id"), c.Account, *in.Mentions)
			if err != nil {
				return err
			}
		}
		return tx.QueryRow(ctx, `SELECT mentions FROM accounts WHERE id = $1`, c.Account).Scan(&out.Mentions)
	})
	out.Rules = []string{
		"A direct message from your own account",
		"A direct message from an account with which it shares a private channel",
		"A direct message in a conversation that it began",
	}
	if out.Mentions {
		out.Rules = append(out.Rules, "A mention of it, or a reply to it, in a channel that it is in")
	}
	return out, err
}
