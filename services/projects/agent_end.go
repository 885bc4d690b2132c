package projects

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (c *projectCall) endAgent(ctx context.Context, in wire.Ref) (api.Effect, error) {
	ended, err := postgres.Value[bool](ctx, c.db, "look for an ended agent", `
		SELECT EXISTS (SELECT FROM agents WHERE project_id = @project AND id = @id AND ended)`,
		postgres.Args{"project": c.project.ID, "id": asID(in.ID)})
	if err != nil {
		return api.Effect{}, err
	}
	if ended {
		return api.Effect{Unchanged: true}, nil
	}
	agent, err := c.findAgentToStop(ctx, in.ID)
	if err != nil {
		return api.Effect{}, err
	}
	if agent.Platform != wire.Paired {
		return api.Effect{}, api.Errorf(http.StatusBadRequest,
			"%s signs in and has no key. Suspend it here, or its person can disconnect the app in their settings.", agent.Name)
	}
	if err := c.settleAlerts(ctx, agent.ID); err != nil {
		return api.Effect{}, err
	}
	c.audit(ctx, "Ended an agent's key", agent.Name)
	return api.Effect{}, endAgents(ctx, c.db, []string{agent.ID})
}

// agentIDsOf lists all of a person's agents in the project.
func (c *projectCall) agentIDsOf(ctx context.Context, account string) ([]string, error) {
	return postgres.Values[string](ctx, c.db, "list the person's agents", `
		SELECT id FROM agents WHERE project_id = @project AND account_id = @account`,
		postgres.Args{"project": c.project.ID, "account": account})
}

// endAgents ends some agents' keys and streams, and releases their work.
// One that signs in is not marked as ended, and so keeps any suspension.
func endAgents(ctx context.Context, db postgres.DB, agentIDs []string) error {
	err := postgres.Exec(ctx, db, "end the agents' keys", `
		UPDATE agents SET ended = platform = 'paired', dormant = platform = 'plugin', hash = NULL WHERE id = ANY (@agents::uuid[])
		RETURNING announce(@topic || id::text, @event, '')`,
		postgres.Args{"agents": agentIDs, "topic": agentTopic, "event": api.EventSync})
	if err != nil {
		return err
	}
	return releaseWork(ctx, db, agentIDs)
}

// releaseWork takes their files and unfinished tickets from agents that can no longer work.
// A ticket in review stays there. Any other returns to its backlog, where the next agent looks for work.
func releaseWork(ctx context.Context, db postgres.DB, agentIDs []string) error {
	return postgres.Exec(ctx, db, "release the agents' tickets and files", `
		WITH released AS (
			DELETE FROM claims WHERE agent_id = ANY (@agents::uuid[])
		), withdrawn AS (
			DELETE FROM notes WHERE agent_id = ANY (@agents::uuid[]) AND ticket_key <> ''
		), unasked AS (
			DELETE FROM consent_requests WHERE agent_id = ANY (@agents::uuid[])
		), unblocked AS (
			DELETE FROM open_items WHERE kind = 'blocker' AND subject = ANY (@agents::uuid[])
		), unassigned AS (
			UPDATE tickets SET assignee_id = NULL, claimed_files = '{}'
			WHERE assignee_id = ANY (@agents::uuid[]) AND status IN ('backlog', 'sprint_backlog', 'in_review')
		), returned AS (
			UPDATE tickets t
			SET assignee_id = NULL, claimed_files = '{}', acknowledged = false, updated_at = now(), status = backlog_of(sprint_id)
			FROM agents a
			WHERE a.id = ANY (@agents::uuid[]) AND t.assignee_id = a.id
				AND status NOT IN ('backlog', 'sprint_backlog', 'in_review', 'done', 'cancelled')
			RETURNING t.project_id, t.id, t.key,
				'Moved to ' || replace(status, '_', ' ') || ', as ' || a.name || ' can no longer work on it' AS remark
		)
		INSERT INTO ledger (project_id, ticket_id, ticket_key, author, type, content, file_ref, rationale, severity, folded)
		SELECT project_id, id, key, 'Meshdeck', 'STATUS', remark, '', '', '', lower(concat_ws(' ', key, 'Meshdeck', remark) COLLATE "C")
		FROM returned`,
		postgres.Args{"agents": agentIDs})
}
