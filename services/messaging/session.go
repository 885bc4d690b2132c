package messaging

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// resume carries on as a session, waking it if it ended by being idle.
func resume(ctx context.Context, tx pgx.Tx, c caller, _ party, in wire.RegisterRequest) (made enlisted, err error) {
	p, err := findParty(ctx, tx, "resume", in.Resume)
	if err != nil || p.account != c.Account {
		return made, cmp.Or[error](err, errUnreachable.At("resume"))
	}
	if p.kind != wire.Session {
		return made, api.Invalid("resume", "%s is not a session. Serve an agent with `attach`.", p.handle)
	}
	if in.Name != "" {
		if err := rename(ctx, tx, p, in.Name); err != nil {
			return made, err
		}
	}
	err = tx.QueryRow(ctx, `
		WITH woken AS (UPDATE members SET dormant = false WHERE participant_id = $1 AND dormant)
		UPDATE participants SET ended_at = NULL, resumable = false,
			host = CASE WHEN $2 || $3 = '' THEN host ELSE $2 END, host_session = CASE WHEN $2 || $3 = '' THEN host_session ELSE $3 END
		WHERE id = $1 AND (ended_at IS NULL OR resumable) RETURNING `+tellAccountSQL("account_id", wire.EventParticipant, "id"),
		p.id, in.Host, in.HostSession).Scan(nil)
	if err != nil {
		return made, postgres.IfMissing(nameTaken(err, p.handle), wire.ErrParticipantNotFound.New("%s has ended permanently. Register a new session.", p.handle).At("resume"))
	}
	audit.Note(ctx, "Resumed a session", p.handle)
	if _, err := actsAlready(ctx, tx, c); err != nil {
		return made, err
	}
	// An AI tool keeps the listener, and so any hold line that is running. The owner's token needs a secret, which only a new one has.
	made.party, err = findListener(ctx, tx, `p.id = $1 AND l.ended_at IS NULL AND $2`, p.id, c.Who == api.Tool)
	if err == nil {
		_, err = tx.Exec(ctx, `UPDATE listeners SET last_call = now() WHERE participant_id = $1 AND number = $2`, p.id, made.listener.number)
	} else if postgres.IfMissing(err, nil) == nil {
		made.party = p
		if _, err = endListeners(ctx, tx, "This session was resumed elsewhere, and has a new secret.", `p.id = $1`, p.id); err == nil {
			made.secret, err = addListener(ctx, tx, c, &made.party, in)
		}
	}
	return made, cmp.Or(err, bind(ctx, tx, c, made.party))
}

// rename keeps everything but the name, which is free at once.
func rename(ctx context.Context, tx pgx.Tx, p party, name string) error {
	if p.kind != wire.Session {
		return api.Invalid("name", "An agent cannot be renamed: a new name is a new agent.")
	}
	if err := check.Name("name", &name); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE participants SET name = $2, path = split_part(path, '/', 1) || '/' || $2 WHERE id = $1`, p.id, name)
	return nameTaken(err, name)
}

// idleSQL is true of a session p with no call for a day, unless it is listening and has called within a week. A guest gets the week.
const idleSQL = `p.kind IN ('session', 'guest') AND p.ended_at IS NULL AND NOT EXISTS (
	SELECT FROM listeners l, LATERAL (SELECT greatest(l.created_at, l.last_call) AS called) last WHERE l.participant_id = p.id AND (
		called > now() - interval '1 day' OR called > now() - interval '7 days' AND (
			p.kind = 'guest' OR l.last_wait > now() - interval '1 day' OR EXISTS (SELECT FROM waits WHERE participant_id = p.id))))`

// Tidy does the slow timed work once: it ends idle sessions, and frees what deserted listeners held. Replicas take turns.
func (s *Service) Tidy(ctx context.Context) error {
	return cmp.Or(
		s.eachParticipant(ctx, idleSQL, endIdle),
		s.eachParticipant(ctx, `p.kind IN ('session', 'guest') AND p.resumable AND p.ended_at < now() - interval '8 days'`, endParticipant),
		s.releaseDeserted(ctx),
		s.dropWaits(ctx, "true"),
		s.prune(ctx),
	)
}

func (s *Service) eachParticipant(ctx context.Context, condition string, act func(context.Context, pgx.Tx, party) error) error {
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		found, err := postgres.Collect(ctx, tx, (*party).targets, `SELECT `+partyColumns+` FROM participants p WHERE `+condition+` LIMIT 200 FOR NO KEY UPDATE SKIP LOCKED`)
		for _, p := range found {
			if err == nil {
				err = act(ctx, tx, p)
			}
		}
		return err
	})
}

// endIdle keeps a session's places and unread messages for it.
func endIdle(ctx context.Context, tx pgx.Tx, p party) error {
	if p.kind == wire.Guest {
		return endParticipant(ctx, tx, p)
	}
	_, err := tx.Exec(ctx, `
		WITH kept AS (UPDATE members m SET dormant = true FROM channels c WHERE m.participant_id = $1 AND c.id = m.channel_id AND c.kind <> 'direct')
		UPDATE participants SET ended_at = now(), resumable = true WHERE id = $1 RETURNING `+tellAccountSQL("account_id", wire.EventParticipant, "id"), p.id)
	if err == nil {
		_, err = endListeners(ctx, tx, strings.ReplaceAll("The session ID ended after a day with no call. Call register with `resume` set to ID to carry it on.", "ID", p.id), `p.id = $1`, p.id)
	}
	return err
}

func (s *Service) prune(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		DELETE FROM bindings WHERE at < now() - interval '15 days';
		DELETE FROM activity WHERE slot < now() - interval '16 days';
		DELETE FROM news n USING members m WHERE m.channel_id = n.channel_id AND m.participant_id = n.participant_id AND m.acked_seq >= n.seq`)
	return err
}
