package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// resume carries on as a session, waking it if it ended by being idle.
func resume(ctx context.Context, tx pgx.Tx, c Caller, in wire.RegisterRequest) (registration, error) {
	session, err := FindParticipant(ctx, tx, "resume", in.Resume)
	if err != nil {
		return registration{}, err
	}
	if session.Account != c.Account {
		return registration{}, ErrUnreachable.At("resume")
	}
	if session.Kind != wire.Session {
		return registration{}, api.Invalid("resume", "%s is not a session. Serve an agent with `attach`.", session.Handle)
	}
	if in.Name != "" {
		if err := renameSession(ctx, tx, session, in.Name); err != nil {
			return registration{}, err
		}
	}
	if err := reviveSession(ctx, tx, session, in); err != nil {
		return registration{}, err
	}
	audit.Note(ctx, "Resumed a session", session.Handle)
	if err := unbindEnded(ctx, tx, c); err != nil {
		return registration{}, err
	}
	done, err := resumeListener(ctx, tx, c, session, in)
	if err != nil {
		return registration{}, err
	}
	return done, bind(ctx, tx, c, done.participant)
}

func reviveSession(ctx context.Context, tx pgx.Tx, session Participant, in wire.RegisterRequest) error {
	revived, err := postgres.Affected(ctx, tx, "resume a session", `
		WITH woken AS (UPDATE members SET dormant = false WHERE participant_id = @id AND dormant)
		UPDATE participants SET ended_at = NULL, resumable = false,
			host = CASE WHEN @new_host THEN @host ELSE host END,
			host_session = CASE WHEN @new_host THEN @host_session ELSE host_session END
		WHERE id = @id AND (ended_at IS NULL OR resumable)
		RETURNING notify_account(account_id, 'participant', id)`,
		postgres.Args{"id": session.ID, "new_host": in.SendsHost(), "host": in.Host, "host_session": in.HostSession})
	if err != nil {
		return ifNameTaken(err, session.Handle)
	}
	if revived == 0 {
		return wire.ErrParticipantNotFound.New("%s has ended permanently. Register a new session.", session.Handle).At("resume")
	}
	return nil
}

// resumeListener lets an AI tool keep the session's listener, and so any hold line that is running.
// The owner's token needs a secret, which only a new listener has.
func resumeListener(ctx context.Context, tx pgx.Tx, c Caller, session Participant, in wire.RegisterRequest) (registration, error) {
	if c.Who == api.Tool {
		kept, err := postgres.Values[int](ctx, tx, "keep a session's listener", `
			UPDATE listeners SET last_call = now() WHERE participant_id = @id AND ended_at IS NULL RETURNING number`,
			postgres.Args{"id": session.ID})
		if err != nil {
			return registration{}, err
		}
		if len(kept) > 0 {
			session.Listener.Number = kept[0]
			return registration{participant: session}, nil
		}
	}
	if err := endListenersOf(ctx, tx, session, "This session was resumed elsewhere, and has a new secret."); err != nil {
		return registration{}, err
	}
	return addListener(ctx, tx, c, session, in)
}

// renameSession keeps everything but the name, which is free at once.
func renameSession(ctx context.Context, tx pgx.Tx, p Participant, name string) error {
	if p.Kind != wire.Session {
		return api.Invalid("name", "An agent cannot be renamed: a new name is a new agent.")
	}
	if err := check.Name("name", &name); err != nil {
		return err
	}
	err := postgres.Exec(ctx, tx, "rename a session", `
		UPDATE participants SET name = @name, path = split_part(path, '/', 1) || '/' || @name WHERE id = @id`,
		postgres.Args{"id": p.ID, "name": name})
	return ifNameTaken(err, name)
}
