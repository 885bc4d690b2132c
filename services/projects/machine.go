package projects

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	wire "github.com/meshdeck/meshdeck/api/projects"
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
