package messaging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) end(ctx context.Context, c caller, in wire.EndRequest) (wire.Ended, error) {
	p, err := s.subject(ctx, c, in.Participant, "")
	switch {
	case err != nil:
		return wire.Ended{}, err
	case c.Who != api.Owner && (p.kind != wire.Session || in.Listener.Sent):
		// A leaked key must not be able to delete its agent or lock out the other keys.
		return wire.Ended{}, api.Errorf(http.StatusForbidden,
			"Only the owner ends a key or deletes an agent, in the dashboard or with a personal token.")
	}
	out := wire.Ended{Participant: p.id, Listener: in.Listener.Value}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		if in.Listener.Sent {
			out.Effect, err = endKey(ctx, tx, p, in.Listener.Value)
			return err
		}
		err = tx.QueryRow(ctx, `SELECT ended_at IS NOT NULL AND NOT resumable FROM participants WHERE id = $1 FOR NO KEY UPDATE`, p.id).
			Scan(&out.Unchanged)
		if err != nil || out.Unchanged {
			return err
		}
		audit.Note(ctx, map[wire.Kind]string{wire.Standing: "Deleted an agent", wire.Session: "Ended a session"}[p.kind], p.handle)
		return endParticipant(ctx, tx, p)
	})
	return out, err
}

// subject is the agent or session that a call changes: the one that the owner names, which is not acted as and may have ended,
// or else the one acting.
func (s *Service) subject(ctx context.Context, c caller, named, as string) (p party, err error) {
	if named != "" && c.Who == api.Owner {
		p, err = s.own(ctx, c, "participant", named)
	} else {
		p, err = s.actor(ctx, c, wire.Acting{As: cmp.Or(named, as)})
	}
	if err == nil && p.kind == wire.Human {
		err = api.Invalid("participant", "Name an agent or a session, in `participant`.")
	}
	return p, err
}

func endKey(ctx context.Context, tx pgx.Tx, p party, id string) (api.Effect, error) {
	ended, err := endListeners(ctx, tx, "", `p.id = $1 AND l.number = $2`, p.id, listenerNumber(id))
	if err != nil {
		return api.Effect{}, fmt.Errorf("ending a key: %w", err)
	}
	if len(ended) > 0 {
		audit.Note(ctx, "Ended a key", p.handle+": "+cmp.Or(ended[0].Label, "Key "+ended[0].ID[1:]))
		return api.Effect{}, nil
	}
	err = tx.QueryRow(ctx, `SELECT FROM listeners WHERE participant_id = $1 AND number = $2`, p.id, listenerNumber(id)).Scan()
	unknown := wire.ErrListenerNotFound.New("%s has no key %.20q.", p.handle, id).At("listener")
	return api.Effect{Unchanged: true}, postgres.IfMissing(err, unknown)
}

// endParticipant frees the handle and leaves every channel of many. Direct conversations stay, for their owners to read.
func endParticipant(ctx context.Context, tx pgx.Tx, p party) error {
	_, err := tx.Exec(ctx, `
		UPDATE participants SET ended_at = coalesce(ended_at, now()), resumable = false, answers = false WHERE id = $1
		RETURNING `+tellAccountSQL("account_id", wire.EventParticipant, "id"), p.id)
	if err == nil {
		_, err = endListeners(ctx, tx, "", `p.id = $1`, p.id)
	}
	if err != nil || p.kind == wire.Guest {
		return err
	}
	channels, err := postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT c.id FROM members m JOIN channels c ON c.id = m.channel_id
		WHERE m.participant_id = $1 AND c.kind <> 'direct' ORDER BY c.id FOR NO KEY UPDATE OF c`, p.id)
	if err != nil {
		return err
	}
	if _, err := dropMembers(ctx, tx, channels, p.account, p.id); err != nil {
		return err
	}
	for _, channel := range channels {
		if err := tellReaders(ctx, tx, channel); err != nil {
			return err
		}
	}
	return releaseNames(ctx, tx, p.account)
}
