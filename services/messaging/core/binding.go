package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A binding records whom an AI tool's connection acts as, so that its calls need not say.

// bind remembers that a connection has acted as p.
func bind(ctx context.Context, db postgres.DB, c Caller, p Participant) error {
	if c.Connection == "" {
		return nil
	}
	return postgres.Exec(ctx, db, "remember whom a connection acts as", `
		INSERT INTO bindings (connection, participant_id, listener) SELECT @connection, @participant, @listener
		WHERE NOT EXISTS (
			SELECT FROM bindings
			WHERE connection = @connection AND participant_id = @participant AND listener = @listener AND at > now() - interval '1 day')
		ON CONFLICT (connection, participant_id) DO UPDATE SET listener = @listener, at = now()`,
		postgres.Args{"connection": c.Connection, "participant": p.ID, "listener": p.Listener.Number})
}

// unbindEnded forgets the participants that a connection can no longer act as.
func unbindEnded(ctx context.Context, tx pgx.Tx, c Caller) error {
	if c.Connection == "" {
		return nil
	}
	return postgres.Exec(ctx, tx, "forget a connection's ended listeners", `
		DELETE FROM bindings b USING listeners l
		WHERE b.connection = @connection AND l.participant_id = b.participant_id AND l.number = b.listener AND l.ended_at IS NOT NULL`,
		postgres.Args{"connection": c.Connection})
}

// isBound reports whether the connection still acts as anyone.
func isBound(ctx context.Context, tx pgx.Tx, c Caller) (bool, error) {
	if c.Connection == "" {
		return false, nil
	}
	if err := unbindEnded(ctx, tx, c); err != nil {
		return false, err
	}
	return postgres.Value[bool](ctx, tx, "ask whether a connection acts as anyone", `
		SELECT EXISTS (SELECT FROM bindings WHERE connection = @connection)`,
		postgres.Args{"connection": c.Connection})
}
