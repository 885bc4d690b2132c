package core

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) end(ctx context.Context, c Caller, in wire.EndRequest) (wire.Ended, error) {
	p, err := s.findTarget(ctx, c, in.Participant, "")
	if err != nil {
		return wire.Ended{}, err
	}
	// A leaked key must not be able to delete its agent or lock out the other keys.
	if c.Who != api.Owner && (p.Kind != wire.Session || in.Listener.Sent) {
		return wire.Ended{}, api.Errorf(http.StatusForbidden,
			"Only the owner ends a key or deletes an agent, in the dashboard or with a personal token.")
	}
	changed, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (bool, error) {
		if in.Listener.Sent {
			return endKey(ctx, tx, p, in.Listener.Value)
		}
		if p.Stopped && p.Kind == wire.Session {
			// Nothing could start it afterwards, so its stop must not go on holding its person's other tools in projects.
			if _, err := s.stopElsewhere(ctx, tx, Stop{Account: p.Account, Sessions: []string{p.ID}}); err != nil {
				return false, err
			}
		}
		return endUnlessEnded(ctx, tx, p)
	})
	if err != nil {
		return wire.Ended{}, err
	}
	return wire.Ended{Participant: p.ID, Listener: in.Listener.Value, Effect: api.Effect{Unchanged: !changed}}, nil
}

// findTarget finds the agent or session that a call changes: the one that the owner names, which is not acted as
// and may have ended, or else the one acting.
func (s *Service) findTarget(ctx context.Context, c Caller, named, as string) (p Participant, err error) {
	if named != "" && c.Who == api.Owner {
		p, err = FindOwn(ctx, s.db, c.Account, "participant", named)
	} else {
		p, err = s.Actor(ctx, c, wire.Acting{As: cmp.Or(named, as)})
	}
	if err != nil {
		return Participant{}, err
	}
	if p.Kind == wire.Human {
		return Participant{}, api.Invalid("participant", "Name an agent or a session, in `participant`.")
	}
	return p, nil
}

func endKey(ctx context.Context, tx pgx.Tx, p Participant, id string) (changed bool, err error) {
	key, err := postgres.Row[listenerRef](ctx, tx, "find a key", `
		SELECT participant_id, number FROM listeners WHERE participant_id = @participant AND number = @number`,
		postgres.Args{"participant": p.ID, "number": ListenerNumber(id)})
	if err != nil {
		return false, postgres.IfMissing(err, wire.ErrListenerNotFound.New("%s has no key %.20q.", p.Handle, id).At("listener"))
	}
	ended, err := endListeners(ctx, tx, []listenerRef{key}, "")
	if err != nil {
		return false, err
	}
	if len(ended) == 0 {
		return false, nil
	}
	audit.Note(ctx, "Ended a key", p.Handle+": "+cmp.Or(ended[0].Label, "Key "+strconv.Itoa(key.Number)))
	return true, nil
}

func endUnlessEnded(ctx context.Context, tx pgx.Tx, p Participant) (changed bool, err error) {
	ended, err := postgres.Value[bool](ctx, tx, "lock a participant", `
		SELECT ended_at IS NOT NULL AND NOT resumable FROM participants WHERE id = @id FOR NO KEY UPDATE`,
		postgres.Args{"id": p.ID})
	if err != nil {
		return false, err
	}
	if ended {
		return false, nil
	}
	action := "Ended a session"
	if p.Kind == wire.Standing {
		action = "Deleted an agent"
	}
	audit.Note(ctx, action, p.Handle)
	return true, endParticipant(ctx, tx, p)
}

// endParticipant frees the handle and leaves every channel of many. Direct conversations stay, for their owners to read.
func endParticipant(ctx context.Context, tx pgx.Tx, p Participant) error {
	err := postgres.Exec(ctx, tx, "end a participant", `
		UPDATE participants SET ended_at = coalesce(ended_at, now()), resumable = false, answers = false WHERE id = @id
		RETURNING notify_account(account_id, 'participant', id)`,
		postgres.Args{"id": p.ID})
	if err != nil {
		return err
	}
	if err := endListenersOf(ctx, tx, p, ""); err != nil {
		return err
	}
	if p.Kind == wire.Guest {
		return nil
	}
	channels, err := postgres.Values[string](ctx, tx, "lock a participant's channels", `
		SELECT c.id FROM members m JOIN channels c ON c.id = m.channel_id
		WHERE m.participant_id = @id AND c.kind <> 'direct' ORDER BY c.id FOR NO KEY UPDATE OF c`,
		postgres.Args{"id": p.ID})
	if err != nil {
		return err
	}
	if _, err := dropMembers(ctx, tx, channels, p.Account, p.ID); err != nil {
		return err
	}
	for _, channel := range channels {
		if err := NotifyReaders(ctx, tx, channel); err != nil {
			return err
		}
	}
	return releaseNames(ctx, tx, p.Account)
}
