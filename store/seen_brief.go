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
	_, err := s.db.Exec(ctx, `
		WITH old AS (DELETE FROM seen_briefs WHERE account_id = $1 AND project_id = $2 AND version < $3::int - $5::int)
		INSERT INTO seen_briefs (account_id, project_id, version, brief) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		account, project, version, brief, seenVersions)
	return err
}

// SeenBrief returns a version, which is blank if it was never seen.
func (s *Store) SeenBrief(ctx context.Context, account, project string, version int) (brief projects.Brief, err error) {
	err = s.db.QueryRow(ctx, `SELECT brief FROM seen_briefs WHERE account_id = $1 AND project_id = $2 AND version = $3::bigint`, account, project, version).Scan(&brief)
	return brief, postgres.IfMissing(err, nil)
}

// SeenProjects lists the ids of the few projects whose briefs were seen last.
func (s *Store) SeenProjects(ctx context.Context, account string) ([]string, error) {
	return postgres.Collect(ctx, s.db, postgres.Column[string],
		`SELECT project_id FROM seen_briefs WHERE account_id = $1 GROUP BY 1 ORDER BY max(seen_at) DESC LIMIT $2`, account, seenProjects)
}
