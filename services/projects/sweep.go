package projects

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const sweepInterval = 15 * time.Second

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) { postgres.Every(ctx, sweepInterval, s.Log, s.sweep) }

// sweep deletes what has run out. No rule waits for it, since each checks the time itself.
func (s *Service) sweep(ctx context.Context) error {
	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM replays WHERE expires_at < now()`)
	batch.Queue(`DELETE FROM invitations WHERE expires_at < now()`)
	batch.Queue(sweepNotes)
	batch.Queue(`
		DELETE FROM open_items i WHERE kind IN ('alert', 'comment') AND at < now() - interval '30 days'
			AND NOT EXISTS (SELECT FROM calling_agents WHERE id = i.agent_id AND suspension <> '')`)
	batch.Queue(`
		WITH unpaired AS (
			DELETE FROM agents WHERE pair_by < now() RETURNING project_id
		), lapsed AS (
			DELETE FROM claims c USING timed_claims t
			WHERE t.lapses_at <= now() AND (c.project_id, c.folded, c.ticket_id) = (t.project_id, t.folded, t.ticket_id)
			RETURNING c.project_id
		), idle AS (
			UPDATE agents SET dormant = true
			WHERE NOT ended AND NOT dormant AND platform = 'plugin' AND last_call <= now() - interval '1 day'
			RETURNING project_id
		)
		SELECT announce(@topic || account_id, @event, project_id::text) FROM members
		WHERE project_id IN (TABLE lapsed UNION TABLE unpaired UNION TABLE idle)`,
		postgres.Args{"topic": accountTopic, "event": wire.EventWork})
	return errors.Join(postgres.Send(ctx, s.DB, "delete what has run out", batch), PurgeDeleted(ctx, s.DB), s.indexImported(ctx))
}
