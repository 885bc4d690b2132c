package messaging

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// pause returns the call that stops agents, or the one that starts them.
func (s *Service) pause(stop bool) func(context.Context, caller, wire.PauseRequest) (wire.Paused, error) {
	return func(ctx context.Context, c caller, in wire.PauseRequest) (out wire.Paused, err error) {
		if in.All == (len(in.Participants) > 0) || len(in.Participants) > postgres.MaxLimit {
			return out, api.Invalid("participants", "Send either `all`, or 1 to %d `participants`.", postgres.MaxLimit)
		}
		var ids []string
		for _, name := range in.Participants {
			p, err := s.ownLive(ctx, c, "participants", name)
			if err != nil {
				return out, err
			}
			if p.kind != wire.Standing {
				return out, api.Invalid("participants", "%s is not an agent. A session is ended, not stopped.", p.handle)
			}
			ids = append(ids, p.id)
		}
		var named string
		// One event stands for them all, and each agent's own wakes its open waits.
		err = postgres.Retry(func() error {
			return s.db.QueryRow(ctx, `
				WITH changed AS (
					UPDATE participants SET stopped = $2 WHERE account_id = $1 AND kind = 'standing' AND ended_at IS NULL AND stopped <> $2 AND ($3 OR id = ANY ($4))
					RETURNING id, handle, `+tellParticipantSQL("id", api.EventSync)+`
				), closed AS (DELETE FROM waits WHERE participant_id IN (SELECT id FROM changed))
				SELECT count(*), coalesce(array_to_string((array_agg(handle ORDER BY handle))[:$5], ', '), ''),
					CASE WHEN count(*) > 0 THEN `+tellAccountSQL("$1", wire.EventParticipant, "''")+` END FROM changed`,
				c.Account, stop, in.All, ids, postgres.MaxLimit).Scan(&out.Changed, &named, nil)
		})
		if more := out.Changed - postgres.MaxLimit; more > 0 {
			named = fmt.Sprintf("%s and %d more", named, more)
		}
		if out.Unchanged = out.Changed == 0; !out.Unchanged {
			audit.Note(ctx, map[bool]string{true: "Stopped agents", false: "Started agents"}[stop], named)
		}
		return out, err
	}
}
