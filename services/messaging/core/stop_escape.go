package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// This file keeps what is stopped from coming back as something else.

// allOfTheirs is what a stop of all is said to have stopped.
const allOfTheirs = "all of their agents and sessions"

func errStopped(what, reason string) error {
	return wire.ErrAgentStopped.New("%s", api.StoppedText(what, reason))
}

// stopIfAllAre has a new participant begin stopped while its account's all are.
func stopIfAllAre(ctx context.Context, tx pgx.Tx, p Participant) error {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock_shared(hashtextextended(@turn, 0))`, postgres.Args{"turn": stopsTurn(p.Account)})
	batch.Queue(`
		UPDATE participants p SET stopped = true, stop_reason = a.stop_reason
		FROM accounts a WHERE p.id = @id AND a.id = @account AND a.all_stopped`,
		postgres.Args{"id": p.ID, "account": p.Account})
	return postgres.Send(ctx, tx, "stop a new participant if all are", batch)
}

// inheritStop stops a reported session that takes the place of a stopped one in its terminal.
func (s *Service) inheritStop(ctx context.Context, tx pgx.Tx, account string, in wire.SessionReport) error {
	if in.Follows == "" {
		return nil
	}
	heirs, err := postgres.Rows[Participant](ctx, tx, "pass on a session's stop", `
		UPDATE participants heir SET stopped = true, stop_reason = former.stop_reason
		FROM participants former
		WHERE former.stopped AND NOT heir.stopped
			AND heir.id = (SELECT participant_id FROM reported_sessions WHERE (account_id, host, host_session) = (@account, @host, @heir))
			AND former.id = (
				SELECT participant_id FROM reported_sessions WHERE (account_id, host, host_session) = (@account, @host, @former))
		RETURNING heir.id, heir.stop_reason`,
		postgres.Args{"account": account, "host": in.Host, "heir": in.HostSession, "former": in.Follows})
	if err != nil || len(heirs) == 0 {
		return err
	}
	_, err = s.stopElsewhere(ctx, tx, Stop{Account: account, Reason: heirs[0].StopReason, Sessions: []string{heirs[0].ID}, Stopped: true})
	return err
}

// MustNotBeHeld refuses an AI tool while all is stopped, or anything that its sign-in serves. It is for the calls that act as
// no one session, such as register: nothing tells whether the stopped one makes them.
func (s *Service) MustNotBeHeld(ctx context.Context, c Caller) error {
	if c.Who != api.Tool {
		return nil
	}
	held, err := postgres.Row[struct{ What, StopReason string }](ctx, s.db, "ask whether a sign-in is stopped", `
		SELECT @all::text AS what, stop_reason FROM accounts WHERE id = @account AND all_stopped
		UNION ALL SELECT handle || ', which this sign-in serves', stop_reason FROM stopped_under(@account, @grant)
		LIMIT 1`,
		postgres.Args{"account": c.Account, "grant": c.Grant, "all": allOfTheirs})
	if err != nil {
		return postgres.IfMissing(err, nil)
	}
	return errStopped(held.What, held.StopReason)
}

// mustNotAllBeStopped refuses a session that serves a team's agent, if its own person has stopped all of theirs.
func mustNotAllBeStopped(ctx context.Context, db postgres.DB, holder string) error {
	account, err := ReadAccount(ctx, db, holder)
	if err != nil {
		return err
	}
	if account.AllStopped {
		return errStopped(allOfTheirs, account.StopReason)
	}
	return nil
}
