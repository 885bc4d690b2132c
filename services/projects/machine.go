package projects

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Sessions is what the service asks of the messaging service about an account's sessions.
type Sessions interface {
	// Find finds a live one. It is zero if there is none.
	Find(ctx context.Context, account, session string) (LiveSession, error)
	// State says what one is doing, and whether its machine can wake it.
	State(ctx context.Context, account, session string) (state messaging.SessionState, wakeable bool, err error)
	// Place has one work on a project, whose teammates can then message it, and no longer on any other.
	Place(ctx context.Context, account, session, project string) error
}

// LiveSession is one's handle, and the id of the project that it works on, if any.
type LiveSession struct{ Handle, Project string }

// notedAgent is one that has been left a note.
type notedAgent struct {
	Name, AccountID, SessionID string
	Stopped                    bool
}

// hearing says when an agent will get a note. Only a machine's has a session, and so anything that can wake it.
func (s *Service) hearing(ctx context.Context, agent notedAgent) (wire.Hearing, error) {
	if agent.Stopped {
		return wire.HearsIfStarted, nil
	}
	if agent.SessionID == "" {
		return wire.HearsAtNextCall, nil
	}
	state, wakeable, err := s.sessions.State(ctx, agent.AccountID, agent.SessionID)
	if err != nil {
		return "", err
	}
	switch {
	case state == messaging.Idle && wakeable:
		return wire.HearsNow, nil
	case state == messaging.Working:
		return wire.HearsAfterToolCall, nil
	case state == messaging.Waiting:
		return wire.HearsAfterPrompt, nil
	case state == messaging.Closed:
		return wire.HearsIfResumed, nil
	}
	return wire.HearsAtNextCall, nil
}

// findSession finds one of the caller's live sessions.
func (s *Service) findSession(ctx context.Context, account, session string) (LiveSession, error) {
	found, err := s.sessions.Find(ctx, account, session)
	if err != nil {
		return LiveSession{}, err
	}
	if found.Handle == "" {
		return LiveSession{}, api.Errorf(http.StatusNotFound,
			"This session has ended, or is not yours. Start a new one in your AI tool, or run `meshdeck doctor`.")
	}
	return found, nil
}

// loadSession is loadAgent for a machine's session, the first time in a call. A session works on the project that it last called.
func (c *projectCall) loadSession(ctx context.Context) error {
	session, err := c.service.findSession(ctx, c.Account, c.session)
	if err != nil {
		return err
	}
	c.handle = session.Handle
	if err := c.loadAgent(ctx); err != nil {
		return err
	}
	if session.Project == c.project.ID {
		return nil
	}
	return c.service.sessions.Place(ctx, c.Account, c.session, c.project.ID)
}

// ownSession is a session's id if the caller is its person or one of their tools, and otherwise empty.
func (c caller) ownSession(owner, session string) string {
	if c.Who == api.Agent || owner != c.Account {
		return ""
	}
	return session
}

func (s *Service) listAllClaims(ctx context.Context, c caller, _ api.None) (wire.ClaimsByProject, error) {
	projects, err := postgres.Rows[wire.ProjectClaims](ctx, s.DB, "list the claims of an account's projects", `
		SELECT p.id, p.name, p.key, p.repository, (
			SELECT coalesce(json_agg(json_build_object(
				'file', file, 'agentId', agent_id, 'agent', agent, 'ticketKey', ticket_key, 'person', person,
				'session', CASE account_id WHEN @account THEN session ELSE '' END, 'claimedAt', claimed_at, 'lapsesAt', lapses_at
			) ORDER BY folded, ticket_key), '[]')
			FROM held_claims WHERE project_id = p.id
		) AS claims, (
			SELECT json_object_agg(session_id, latest) FROM (
				SELECT a.session_id, max(n.id) AS latest
				FROM notes n, LATERAL (SELECT session_id, project_id FROM agents WHERE id = n.agent_id OFFSET 0) a
				WHERE n.owner_id = @account AND NOT n.confirmed AND a.project_id = p.id AND a.session_id <> '' GROUP BY a.session_id
			) waiting
		) AS notes
		FROM members m JOIN projects p ON p.id = m.project_id
		WHERE m.account_id = @account AND NOT p.archived ORDER BY lower(p.name), p.key`,
		postgres.Args{"account": c.Account})
	if err != nil {
		return wire.ClaimsByProject{}, err
	}
	for _, project := range projects {
		for i, claim := range project.Claims {
			// PostgreSQL gives times in JSON its own zone.
			project.Claims[i].ClaimedAt, project.Claims[i].LapsesAt = claim.ClaimedAt.UTC(), claim.LapsesAt.UTC()
		}
	}
	return wire.ClaimsByProject{Projects: projects}, nil
}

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

func (s *Service) listSessionWork(ctx context.Context, c caller, in wire.SessionWorkRequest) (wire.SessionProjects, error) {
	projects, err := postgres.Rows[wire.SessionProject](ctx, s.DB, "list a session's projects", `
		SELECT a.session_id AS session, p.id AS project_id, p.name AS project_name, a.id AS agent_id,
			coalesce(work.ticket_key, '') AS ticket_key, coalesce(work.ticket_title, '') AS ticket_title
		FROM (
			SELECT id, project_id, account_id, session_id FROM agents
			WHERE platform = 'plugin' AND account_id = @account AND session_id = @session
			UNION ALL
			SELECT a.id, a.project_id, a.account_id, a.session_id FROM members m, LATERAL (
				SELECT * FROM agents WHERE project_id = m.project_id AND NOT ended AND NOT dormant OFFSET 0
			) a
			WHERE @session = '' AND m.account_id = @account AND a.account_id = @account AND a.platform = 'plugin'
		) a
		JOIN members m USING (project_id, account_id)
		JOIN projects p ON p.id = a.project_id
		JOIN agent_work work ON work.id = a.id
		WHERE NOT p.archived
		ORDER BY lower(p.name), p.key`,
		postgres.Args{"account": c.Account, "session": in.ID})
	if err != nil {
		return wire.SessionProjects{}, err
	}
	return wire.SessionProjects{Projects: projects}, nil
}
