package projects

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// lastCallPrecision is how stale an agent's last call may be, which saves most reads a write.
const lastCallPrecision = 5 * time.Second

// callingAgent is the agent that a call is made as.
type callingAgent struct {
	wire.Identity
	stopState
	Suspension string
	BriefRead  int
	HasNotes   bool
	// CalledRecently says that recording this call would change nothing that matters.
	CalledRecently bool
	// Terminal and LostTicketID are as in projectCall.
	Terminal, LostTicketID string
}

// loadAgent has the call act as the key's agent, as the machine's session, or as the one that a person's signed-in tools share.
func (c *projectCall) loadAgent(ctx context.Context) error {
	agent, err := c.findCallingAgent(ctx)
	if postgres.Missing(err) && c.keyAgentID == "" {
		agent, err = c.createCallingAgent(ctx)
	}
	if err != nil {
		return postgres.IfMissing(err, auth.ErrRefused)
	}
	// A person who acts as their own generator shares their tools' agent, and is never stopped.
	if agent.Stopped && !c.isPerson() {
		c.hasNotes = false
		return agent.refusal(agent.Name)
	}
	c.agent, c.briefRead, c.terminal, c.lostTicketID = agent.Identity, agent.BriefRead, agent.Terminal, agent.LostTicketID
	c.hasNotes = agent.HasNotes
	c.agent.Scopes = []wire.Scope{}
	if c.CanWrite {
		c.agent.Scopes = scopesOf(agent.Role, c.project.Role)
	}
	// A suspended session's call is recorded too, so that it stays in the list where a lead can reinstate it.
	if !agent.CalledRecently && (agent.Suspension == "" || c.session != "") {
		if err := c.recordAgentCall(ctx); err != nil {
			return err
		}
	}
	if agent.Suspension != "" {
		return withRecovery(wire.ErrSuspended.New("%s is suspended: %s", agent.Name, agent.Suspension),
			"ASK_A_LEAD", wire.Reinstate.Spec, "Stop work and tell your person. A lead reinstates you in the dashboard.")
	}
	return nil
}

func (c *projectCall) findCallingAgent(ctx context.Context) (callingAgent, error) {
	switch {
	case c.keyAgentID != "":
		return postgres.Row[callingAgent](ctx, c.db, "find the key's agent", `
			SELECT id, name, platform, role, suspension, brief_read, has_notes, stop.*,
				coalesce(last_call > now() - @precision::interval, false) AS called_recently
			FROM calling_agents a, stop_of(a.account_id, a.id, a.session_id, a.platform) stop WHERE project_id = @project AND id = @agent`,
			postgres.Args{"project": c.project.ID, "agent": c.keyAgentID, "precision": lastCallPrecision})
	case c.session != "":
		return postgres.Row[callingAgent](ctx, c.db, "find the session's agent", `
			SELECT id, @handle::text AS name, platform, role, suspension, brief_read, has_notes, stop.*,
				coalesce(last_call > now() - @precision::interval, false) AND NOT dormant AND name = @handle AS called_recently
			FROM calling_agents a, stop_of(a.account_id, a.id, a.session_id, a.platform) stop
			WHERE platform = 'plugin' AND account_id = @account AND session_id = @session AND project_id = @project`,
			postgres.Args{
				"project": c.project.ID, "account": c.Account, "session": c.session, "handle": c.handle, "precision": lastCallPrecision,
			})
	}
	return postgres.Row[callingAgent](ctx, c.db, "find the person's agent", `
		SELECT a.id, a.name, a.platform, a.role, a.suspension, a.brief_read, a.has_notes, caller.terminal, stop.*,
			coalesce(CASE WHEN given.replaced_at IS NOT NULL THEN given.ticket_id::text END, '') AS lost_ticket_id,
			coalesce(a.last_call > now() - @precision::interval, false)
				AND coalesce(known.terminal = caller.terminal, true)
				AND NOT EXISTS (
					SELECT FROM held_tickets h
					WHERE h.agent_id = a.id AND h.terminal = nullif(caller.terminal, '') AND h.last_call <= now() - @precision::interval
				) AS called_recently
		FROM calling_agents a CROSS JOIN LATERAL stop_of(a.account_id, a.id, a.session_id, a.platform) stop
		LEFT JOIN sessions given ON given.id = @session AND given.agent_id = a.id,
		LATERAL (SELECT CASE WHEN given.replaced_at IS NULL THEN given.terminal END AS terminal) known,
		LATERAL (SELECT coalesce(nullif(@connection, ''), known.terminal, '') AS terminal) caller
		WHERE a.project_id = @project AND a.platform = 'oauth' AND a.account_id = @account`,
		postgres.Args{
			"project": c.project.ID, "account": c.Account, "session": c.sessionID, "connection": c.connection,
			"precision": lastCallPrecision,
		})
}

// createCallingAgent creates the agent of a person's tools, and the caller's own if it is a session, unless another call has just done so.
// A person who has only sessions needs the first too: suspending it is how a lead stops them all.
func (c *projectCall) createCallingAgent(ctx context.Context) (callingAgent, error) {
	err := postgres.Exec(ctx, c.db, "create the person's agent", `
		INSERT INTO agents (project_id, account_id, name, platform, role)
		SELECT project_id, account_id, name || @suffix, @platform, @role
		FROM members WHERE project_id = @project AND account_id = @account FOR SHARE
		ON CONFLICT DO NOTHING`,
		postgres.Args{"project": c.project.ID, "account": c.Account, "suffix": toolSuffix, "platform": wire.OAuth, "role": wire.Generator})
	if err != nil {
		return callingAgent{}, err
	}
	if c.session != "" {
		if err := c.createSessionAgent(ctx); err != nil {
			return callingAgent{}, err
		}
	}
	return c.findCallingAgent(ctx)
}

func (c *projectCall) createSessionAgent(ctx context.Context) error {
	agents, err := c.countAgents(ctx)
	if err != nil {
		return err
	}
	if agents >= maxAgents {
		return api.Errorf(http.StatusBadRequest, "A project takes %d agents at most. End a session or a key first.", maxAgents)
	}
	return postgres.Exec(ctx, c.db, "create the session's agent", `
		INSERT INTO agents (project_id, account_id, name, platform, role, session_id)
		SELECT project_id, account_id, @handle, @platform, @role, @session
		FROM members WHERE project_id = @project AND account_id = @account FOR SHARE
		ON CONFLICT DO NOTHING`,
		postgres.Args{
			"project": c.project.ID, "account": c.Account, "handle": c.handle, "session": c.session,
			"platform": wire.Plugin, "role": wire.Generator,
		})
}

// recordAgentCall renews the caller's claims. A terminal that gave a sessionId on a new connection is known by that from now on.
func (c *projectCall) recordAgentCall(ctx context.Context) error {
	batch := &pgx.Batch{}
	queueRenewal(batch, c.project.ID, c.agent.ID, c.handle)
	if c.terminal != "" {
		batch.Queue(`
			UPDATE sessions SET terminal = @terminal, last_call = now()
			WHERE agent_id = @agent AND replaced_at IS NULL
				AND id = ANY (
					ARRAY(SELECT session_id FROM held_tickets WHERE agent_id = @agent AND terminal = @terminal) || @session::text
				)`,
			postgres.Args{"agent": c.agent.ID, "terminal": c.terminal, "session": c.sessionID})
	}
	return postgres.Send(ctx, c.db, "record the agent's call", batch)
}

// queueRenewal first drops the agent's claims that have lapsed, which coming back must not revive. Only a session has a handle.
func queueRenewal(batch *pgx.Batch, project, agent, handle string) {
	batch.Queue(`
		DELETE FROM claims c USING timed_claims t
		WHERE t.agent_id = @agent AND t.lapses_at <= now()
			AND (c.project_id, c.folded, c.ticket_id) = (t.project_id, t.folded, t.ticket_id)`,
		postgres.Args{"agent": agent})
	// Claims show their agent's name, so a new one is a change to them.
	batch.Queue(`
		WITH called AS (
			UPDATE agents SET last_call = now(), dormant = false, name = coalesce(nullif(@handle, ''), name)
			WHERE id = @agent RETURNING name
		)
		SELECT announce(@topic || m.account_id, CASE called.name WHEN earlier.name THEN @work ELSE @renamed END, m.project_id::text)
		FROM members m, called, agents earlier WHERE m.project_id = @project AND earlier.id = @agent`,
		postgres.Args{
			"agent": agent, "handle": handle, "project": project, "topic": accountTopic,
			"work": wire.EventWork, "renamed": wire.EventProject,
		})
}
