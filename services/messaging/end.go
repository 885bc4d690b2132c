package messaging

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (s *Service) end(ctx context.Context, c caller, in wire.EndRequest) (out wire.Ended, err error) {
	p, err := s.actor(ctx, c, wire.Acting{As: in.Participant})
	switch {
	case err != nil:
		return out, err
	case p.kind == wire.Human:
		return out, api.Invalid("participant", "Name the agent or session to end, in `participant`.")
	case c.Who() != api.Owner && (p.kind != wire.Session || in.Listener.Sent):
		// A leaked key must not be able to delete its agent or lock out the other keys.
		return out, api.Errorf(http.StatusForbidden, "Only the owner ends a key or deletes an agent, in the dashboard or with a personal token.")
	}
	return wire.Ended{Participant: p.id, Listener: in.Listener.Value}, postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if in.Listener.Sent {
			return endKey(ctx, tx, p, in.Listener.Value)
		}
		return endParticipant(ctx, tx, p)
	})
}

func endKey(ctx context.Context, tx pgx.Tx, p party, id string) error {
	ended, err := endListeners(ctx, tx, p, `l.number = $2`, listenerNumber(id))
	if err == nil && len(ended) == 0 {
		err = wire.ErrListenerNotFound.New("%s has no key %.20q. It may have been ended already.", p.handle, id).At("listener")
	}
	return err
}

// endParticipant frees the handle and leaves every channel of many. Direct conversations stay, for their owners to read.
func endParticipant(ctx context.Context, tx pgx.Tx, p party) error {
	if _, err := tx.Exec(ctx, `UPDATE participants SET ended_at = now() WHERE id = $1`, p.id); err != nil {
		return err
	}
	if _, err := endListeners(ctx, tx, p, `l.number > $2`, 0); err != nil {
		return err
	}
	channels, err := postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT c.id FROM members m JOIN channels c ON c.id = m.channel_id
		WHERE m.participant_id = $1 AND c.kind <> 'direct' ORDER BY c.id FOR NO KEY UPDATE OF c`, p.id)
	if err != nil {
		return err
	}
	_, err = dropMembers(ctx, tx, channels, p.account, p.id)
	return err
}
