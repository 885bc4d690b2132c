package core

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) agentStop(ctx context.Context, c Caller, in wire.PauseRequest) (wire.Paused, error) {
	return setStopped(ctx, s.db, c.Account, in, true)
}

func (s *Service) agentStart(ctx context.Context, c Caller, in wire.PauseRequest) (wire.Paused, error) {
	return setStopped(ctx, s.db, c.Account, in, false)
}

func setStopped(ctx context.Context, db *pgxpool.Pool, account string, in wire.PauseRequest, stopped bool) (wire.Paused, error) {
	if in.All == (len(in.Participants) > 0) || len(in.Participants) > postgres.MaxLimit {
		return wire.Paused{}, api.Invalid("participants", "Send either `all`, or 1 to %d `participants`.", postgres.MaxLimit)
	}
	ids, err := findOwnAgents(ctx, db, account, in.Participants)
	if err != nil {
		return wire.Paused{}, err
	}
	// Each agent's own event wakes its open waits. The account's is sent once, however often it is raised.
	handles, err := postgres.Retrying(func() ([]string, error) {
		return postgres.Values[string](ctx, db, "stop or start agents", `
			WITH changed AS (
				UPDATE participants SET stopped = @stopped
				WHERE account_id = @account AND kind = 'standing' AND ended_at IS NULL AND stopped <> @stopped AND (@all OR id = ANY (@ids))
				RETURNING id, handle, notify_participant(id, 'sync'), notify_account(account_id, 'participant', '')
			), closed AS (
				DELETE FROM waits WHERE participant_id IN (SELECT id FROM changed)
			)
			SELECT handle FROM changed ORDER BY handle`,
			postgres.Args{"account": account, "stopped": stopped, "all": in.All, "ids": ids})
	})
	if err != nil {
		return wire.Paused{}, err
	}
	if len(handles) == 0 {
		return wire.Paused{Effect: api.Effect{Unchanged: true}}, nil
	}
	action := "Started agents"
	if stopped {
		action = "Stopped agents"
	}
	audit.Note(ctx, action, listHandles(handles))
	return wire.Paused{Changed: len(handles)}, nil
}

// findOwnAgents returns the ids of the agents with these names.
func findOwnAgents(ctx context.Context, db postgres.DB, account string, names []string) ([]string, error) {
	var ids []string
	for _, name := range names {
		p, err := findOwnLive(ctx, db, account, "participants", name)
		if err != nil {
			return nil, err
		}
		if p.Kind != wire.Standing {
			return nil, api.Invalid("participants", "%s is not an agent. A session is ended, not stopped.", p.Handle)
		}
		ids = append(ids, p.ID)
	}
	return ids, nil
}

func listHandles(handles []string) string {
	if len(handles) <= postgres.MaxLimit {
		return strings.Join(handles, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(handles[:postgres.MaxLimit], ", "), len(handles)-postgres.MaxLimit)
}
