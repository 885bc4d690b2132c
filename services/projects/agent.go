package projects

import (
	"cmp"
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// agentRow is a row of the view agent_listings, with its stop.
type agentRow struct {
	wire.Agent
	ProjectID  string
	PersonRole wire.Role
}

func (c caller) agentToWire(row agentRow) wire.Agent {
	row.Scopes, row.Session = scopesOf(row.Role, row.PersonRole), c.ownSession(row.PersonID, row.Session)
	if row.PersonID != c.Account {
		row.StopReason = ""
	}
	setNotesToUTC(row.Notes)
	return row.Agent
}

func (c *projectCall) listAgents(ctx context.Context, _ api.None) (wire.AgentList, error) {
	rows, err := postgres.Rows[agentRow](ctx, c.db, "list the agents", `
		SELECT * FROM agent_listings a, stop_of(a.person_id, a.id, a.session, a.platform) WHERE project_id = @project ORDER BY lower(name)`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return wire.AgentList{}, err
	}
	return wire.AgentList{Agents: convert(rows, c.agentToWire)}, nil
}

func (c *projectCall) findAgent(ctx context.Context, id string) (wire.Agent, error) {
	row, err := postgres.Row[agentRow](ctx, c.db, "find an agent", `
		SELECT * FROM agent_listings a, stop_of(a.person_id, a.id, a.session, a.platform) WHERE project_id = @project AND id = @id`,
		postgres.Args{"project": c.project.ID, "id": asID(id)})
	if postgres.Missing(err) {
		return wire.Agent{}, api.Errorf(http.StatusNotFound, "%s has no such agent. Its key may have ended.", c.project.Name)
	}
	if err != nil {
		return wire.Agent{}, err
	}
	return c.agentToWire(row), nil
}

// findAgentToStop finds an agent that the caller may suspend or end: any for a lead, and otherwise their own.
func (c *projectCall) findAgentToStop(ctx context.Context, id string) (wire.Agent, error) {
	agent, err := c.findAgent(ctx, id)
	if err != nil {
		return wire.Agent{}, err
	}
	if err := c.require(requirement{lead: agent.PersonID != c.Account}); err != nil {
		return wire.Agent{}, err
	}
	return agent, nil
}

// countAgents counts those that are listed.
func (c *projectCall) countAgents(ctx context.Context) (int, error) {
	return postgres.Value[int](ctx, c.db, "count the agents", `SELECT count(*) FROM current_agents WHERE project_id = @project`,
		postgres.Args{"project": c.project.ID})
}

func (c *projectCall) suspendAgent(ctx context.Context, in wire.SuspendRequest) (api.Effect, error) {
	agent, err := c.findAgentToStop(ctx, in.ID)
	if err != nil {
		return api.Effect{}, err
	}
	if err := check.Line("reason", &in.Reason, wire.MaxLine); err != nil {
		return api.Effect{}, err
	}
	reason := cmp.Or(in.Reason, agent.Suspension, c.Login+" suspended it.")
	if reason == agent.Suspension {
		return api.Effect{Unchanged: true}, nil
	}
	c.audit(ctx, "Suspended an agent", agent.Name)
	return api.Effect{}, c.suspend(ctx, agent.ID, reason)
}

// suspend also releases the agent's files. Those of a person's sessions go with those of their signed-in tools.
func (c *projectCall) suspend(ctx context.Context, agentID, reason string) error {
	return postgres.Exec(ctx, c.db, "suspend an agent", `
		WITH released AS (
			DELETE FROM claims c USING agents holder, agents suspended
			WHERE c.project_id = @project AND holder.id = c.agent_id AND suspended.id = @agent AND (
				holder.id = @agent
				OR suspended.platform = 'oauth' AND holder.platform = 'plugin' AND holder.account_id = suspended.account_id
			)
		)
		UPDATE agents SET suspension = @reason WHERE id = @agent`,
		postgres.Args{"project": c.project.ID, "agent": agentID, "reason": reason})
}

func (c *projectCall) reinstateAgent(ctx context.Context, in wire.Ref) (api.Effect, error) {
	agent, err := c.findAgent(ctx, in.ID)
	if err != nil {
		return api.Effect{}, err
	}
	if agent.Suspension == "" {
		return api.Effect{Unchanged: true}, nil
	}
	reinstated, err := postgres.Affected(ctx, c.db, "reinstate an agent", `
		UPDATE agents SET suspension = '' WHERE id = @agent AND suspension <> ''`,
		postgres.Args{"agent": agent.ID})
	if err != nil {
		return api.Effect{}, err
	}
	if reinstated == 0 {
		return api.Effect{}, wire.ErrConflict.New("%s is suspended with %s. Reinstate that agent.", agent.Name, agent.Person+toolSuffix)
	}
	c.audit(ctx, "Reinstated an agent", agent.Name)
	return api.Effect{}, c.settleAlerts(ctx, agent.ID)
}
