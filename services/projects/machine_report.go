package projects

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) reportSession(ctx context.Context, c caller, in wire.SessionReport) (api.None, error) {
	if err := check.RequiredLine("session", &in.Session, wire.MaxID); err != nil {
		return api.None{}, err
	}
	if in.Ended {
		return api.None{}, s.endSession(ctx, c.Account, in.Session)
	}
	return api.None{}, s.renewSession(ctx, c.Account, in.Session)
}

// renewSession counts as a call in each project in which the session has an agent, unless it is stopped.
func (s *Service) renewSession(ctx context.Context, account, session string) error {
	live, err := s.findSession(ctx, account, session)
	if err != nil {
		return err
	}
	agents, err := postgres.Rows[struct{ ID, ProjectID string }](ctx, s.DB, "list a session's agents", `
		SELECT a.id, a.project_id FROM agents a JOIN members m USING (project_id, account_id)
		WHERE a.platform = 'plugin' AND a.account_id = @account AND a.session_id = @session
			AND (a.last_call <= now() - @precision::interval OR a.dormant OR a.name <> @handle)
			AND NOT (SELECT archived FROM projects WHERE id = a.project_id)
			AND NOT (SELECT stopped FROM stop_of(@account, a.id, @session, a.platform))
		ORDER BY a.project_id`,
		postgres.Args{"account": account, "session": session, "handle": live.Handle, "precision": lastCallPrecision})
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		return nil
	}
	return postgres.Retry(func() error {
		batch := &pgx.Batch{}
		for _, agent := range agents {
			queueRenewal(batch, agent.ProjectID, agent.ID, live.Handle)
		}
		return postgres.Send(ctx, s.DB, "renew a session's claims", batch)
	})
}

// endSession releases a session's files. Its tickets wait for it to be resumed, or for another of its person's to take them over.
func (s *Service) endSession(ctx context.Context, account, session string) error {
	args := postgres.Args{"account": account, "session": session}
	return postgres.Tx(ctx, s.DB, func(tx pgx.Tx) error {
		err := postgres.Exec(ctx, tx, "lock a session's projects", `
			SELECT FROM projects WHERE id IN (
				SELECT project_id FROM agents WHERE platform = 'plugin' AND account_id = @account AND session_id = @session
			) ORDER BY id FOR NO KEY UPDATE`, args)
		if err != nil {
			return err
		}
		return postgres.Exec(ctx, tx, "end a session's agents", `
			WITH ended AS (
				UPDATE agents SET dormant = true
				WHERE platform = 'plugin' AND account_id = @account AND session_id = @session AND NOT dormant
				RETURNING id, project_id
			), released AS (
				DELETE FROM claims WHERE agent_id IN (SELECT id FROM ended)
			)
			SELECT announce(@topic || account_id, @event, project_id::text) FROM members JOIN ended USING (project_id)`,
			postgres.With(args, postgres.Args{"topic": accountTopic, "event": wire.EventWork}))
	})
}
