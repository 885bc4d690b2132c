package store

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// seenVersions is how far back a draft can be merged line by line.
	seenVersions = 100
	seenProjects = 10
)

// SeeBrief keeps a version of a brief.
func (s *Store) SeeBrief(ctx context.Context, account, project string, version int, brief projects.Brief) error {
	return postgres.Exec(ctx, s.db, "keep a version of a brief", `
		WITH old AS (
			DELETE FROM seen_briefs WHERE account_id = @account AND project_id = @project AND version < @version::int - @kept::int
		)
		INSERT INTO seen_briefs (account_id, project_id, version, brief) VALUES (@account, @project, @version, @brief)
		ON CONFLICT DO NOTHING`,
		postgres.Args{"account": account, "project": project, "version": version, "brief": brief, "kept": seenVersions})
}

// SeenBrief returns a version, which is blank if it was never seen.
func (s *Store) SeenBrief(ctx context.Context, account, project string, version int) (projects.Brief, error) {
	brief, err := postgres.Value[projects.Brief](ctx, s.db, "find a version of a brief", `
		SELECT brief FROM seen_briefs WHERE account_id = @account AND project_id = @project AND version = @version::bigint`,
		postgres.Args{"account": account, "project": project, "version": version})
	return brief, postgres.IfMissing(err, nil)
}

// SeenProjects lists the ids of the few projects whose briefs were seen last.
func (s *Store) SeenProjects(ctx context.Context, account string) ([]string, error) {
	return postgres.Values[string](ctx, s.db, "list the projects seen last", `
		SELECT project_id FROM seen_briefs WHERE account_id = @account
		GROUP BY project_id ORDER BY max(seen_at) DESC LIMIT @limit`,
		postgres.Args{"account": account, "limit": seenProjects})
}
