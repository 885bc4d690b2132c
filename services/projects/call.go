package projects

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// lastCallPrecision is how stale an agent's last call may be, which saves most reads a write.
const lastCallPrecision = 5 * time.Second

var errNoProject = api.Errorf(http.StatusNotFound, "You are in no project with that id.")

// projectCall is one call inside a project that its caller belongs to.
type projectCall struct {
	caller
	service *Service
	// db is a transaction that holds the project's lock if the call writes.
	db         postgres.DB
	project    wire.Listing
	briefBlank bool
	// agent is zero for a person, unless the call needs them to be their own generator.
	agent wire.Identity
	// briefRead is the version of the brief that the agent last read.
	briefRead int
	// refusedHandoff is the id of the ticket whose handoff a gate refused. It is recorded though the call is undone.
	refusedHandoff string
}

// handler is the method of projectCall that answers a call.
type handler[In, Out any] = func(*projectCall, context.Context, In) (Out, error)

// read serves a call that anyone in the project may make.
func read[In, Out any](s *Service, call api.Call[In, Out], handle handler[In, Out]) {
	rest.Handle(s.Router, call, func(ctx context.Context, who caller, in In) (Out, error) {
		c := &projectCall{caller: who, service: s, db: s.DB}
		if err := c.load(ctx, requirement{}); err != nil {
			var none Out
			return none, err
		}
		return handle(c, ctx, in)
	})
}

// write serves a call that changes the project: alone, all or nothing, and announced.
// One whose answer says that it changed nothing is neither announced nor audited.
func write[In, Out any](s *Service, call api.Call[In, Out], needs requirement, handle handler[In, Out]) {
	event := cmp.Or(needs.event, wire.EventProject)
	rest.Handle(s.Router, call, func(ctx context.Context, who caller, in In) (Out, error) {
		var out Out
		c := &projectCall{caller: who, service: s, db: s.DB}
		// Loading before the lock keeps strangers off it, and counts a refused call as a sign of life.
		if err := c.load(ctx, needs); err != nil {
			return out, err
		}
		callErr := postgres.Tx(ctx, s.DB, func(tx pgx.Tx) error {
			if err := c.lockAndAuthorise(ctx, tx, needs); err != nil {
				return err
			}
			answer, repeated, err := runOnce(ctx, c, call.Name, in, func() (Out, error) { return handle(c, ctx, in) })
			if err != nil {
				return err
			}
			out = answer
			if repeated || api.ChangedNothing(out) {
				audit.Note(ctx, "", "")
				return nil
			}
			return announceToMembers(ctx, tx, c.project.ID, event)
		})
		if c.refusedHandoff != "" {
			if err := recordRefusedHandoff(ctx, s.DB, c.refusedHandoff); err != nil {
				return out, err
			}
		}
		return out, callErr
	})
}

// lockAndAuthorise moves the call into a transaction, and checks its caller against the project as it is under the lock.
func (c *projectCall) lockAndAuthorise(ctx context.Context, tx pgx.Tx, needs requirement) error {
	c.db = tx
	err := postgres.Exec(ctx, tx, "lock the project", `SELECT FROM projects WHERE id = @project FOR NO KEY UPDATE`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return err
	}
	if err := c.load(ctx, needs); err != nil {
		return err
	}
	return c.require(needs)
}

// load reads the project, the caller's role in it, and the agent that they act as, if they act as one.
func (c *projectCall) load(ctx context.Context, needs requirement) error {
	if c.Project == "" {
		return api.Errorf(http.StatusBadRequest,
			"Pick a project with the header `%s: ID`. GET %sproject lists yours.", wire.ProjectHeader, wire.Prefix)
	}
	project, err := findProject(ctx, c.db, c.Account, c.Project)
	if err != nil {
		return err
	}
	c.project, c.briefBlank = project.Listing, project.BriefBlank
	if c.isPerson() && !needs.asAgent {
		return nil
	}
	return c.loadAgent(ctx)
}

// callingAgent is the agent that a call is made as.
type callingAgent struct {
	wire.Identity
	Suspension     string
	BriefRead      int
	CalledRecently bool
}

// loadAgent has the call act as the key's agent, or as the one generator that all of a person's connections act as.
func (c *projectCall) loadAgent(ctx context.Context) error {
	agent, err := c.findCallingAgent(ctx)
	if postgres.Missing(err) && c.keyAgentID == "" {
		agent, err = c.createToolAgent(ctx)
	}
	if err != nil {
		return postgres.IfMissing(err, auth.ErrRefused)
	}
	if agent.Suspension != "" {
		return withRecovery(wire.ErrSuspended.New("%s is suspended: %s", agent.Name, agent.Suspension),
			"ASK_A_LEAD", wire.Reinstate.Spec, "Stop work and tell your person. A lead reinstates you in the dashboard.")
	}
	c.agent, c.briefRead = agent.Identity, agent.BriefRead
	c.agent.Scopes = []wire.Scope{}
	if c.CanWrite {
		c.agent.Scopes = scopesOf(agent.Role, c.project.Role)
	}
	if agent.CalledRecently {
		return nil
	}
	return c.recordAgentCall(ctx)
}

func (c *projectCall) findCallingAgent(ctx context.Context) (callingAgent, error) {
	if c.keyAgentID != "" {
		return postgres.Row[callingAgent](ctx, c.db, "find the key's agent", `
			SELECT id, name, platform, role, suspension, brief_read,
				coalesce(last_call > now() - @precision::interval, false) AS called_recently
			FROM agents WHERE project_id = @project AND NOT ended AND id = @agent`,
			postgres.Args{"project": c.project.ID, "agent": c.keyAgentID, "precision": lastCallPrecision})
	}
	return postgres.Row[callingAgent](ctx, c.db, "find the person's agent", `
		SELECT id, name, platform, role, suspension, brief_read,
			coalesce(last_call > now() - @precision::interval, false) AS called_recently
		FROM agents WHERE project_id = @project AND NOT ended AND platform = 'oauth' AND account_id = @account`,
		postgres.Args{"project": c.project.ID, "account": c.Account, "precision": lastCallPrecision})
}

// createToolAgent creates the agent that a person's AI tools act as, unless another call has just done so.
func (c *projectCall) createToolAgent(ctx context.Context) (callingAgent, error) {
	err := postgres.Exec(ctx, c.db, "create the person's agent", `
		INSERT INTO agents (project_id, account_id, name, platform, role)
		SELECT project_id, account_id, name || @suffix, @platform, @role
		FROM members WHERE project_id = @project AND account_id = @account FOR SHARE
		ON CONFLICT DO NOTHING`,
		postgres.Args{"project": c.project.ID, "account": c.Account, "suffix": toolSuffix, "platform": wire.OAuth, "role": wire.Generator})
	if err != nil {
		return callingAgent{}, err
	}
	return c.findCallingAgent(ctx)
}

// recordAgentCall renews the agent's claims. It drops those that lapsed meanwhile, which coming back must not revive.
func (c *projectCall) recordAgentCall(ctx context.Context) error {
	return postgres.Exec(ctx, c.db, "record the agent's call", `
		WITH lapsed AS (
			DELETE FROM claims c USING agents a, projects p
			WHERE c.agent_id = @agent AND a.id = @agent AND p.id = @project AND claims_lapse_at(a.last_call, p.claim_minutes) <= now()
		), called AS (
			UPDATE agents SET last_call = now() WHERE id = @agent
		)
		SELECT announce(@topic || account_id, @event, project_id::text) FROM members WHERE project_id = @project`,
		postgres.Args{"agent": c.agent.ID, "project": c.project.ID, "topic": accountTopic, "event": wire.EventWork})
}

// isPerson reports whether someone acts in person, and not through an agent.
func (c *projectCall) isPerson() bool { return c.Who == api.Owner }

// author is who answers for the call: the person, or else the agent.
func (c *projectCall) author() wire.Named {
	if c.isPerson() {
		return wire.Named{ID: c.Account, Name: c.Login}
	}
	return wire.Named{ID: c.agent.ID, Name: c.agent.Name}
}

// audit puts an act of a person or their AI tool in their audit log, if the call succeeds. A paired agent's record is the ledger.
func (c *projectCall) audit(ctx context.Context, action, object string) {
	if c.Who != api.Agent {
		audit.Note(ctx, action, object+" in "+c.project.Name)
	}
}

// moreAfter says whether a list goes on, given its next page's cursor.
func moreAfter(cursor string) wire.More { return wire.More{HasMore: cursor != "", NextCursor: cursor} }
