package projects

import (
	"context"

	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// LiveCredentials returns those among some hashes that this service would take.
func LiveCredentials(ctx context.Context, db postgres.DB, hashes [][]byte) ([]leaks.Credential, error) {
	return postgres.Rows[leaks.Credential](ctx, db, "look for live keys and codes", `
		SELECT hash, account_id AS account, id::text, project_id::text AS project,
			CASE WHEN pair_by IS NULL THEN 'project_key' ELSE 'pairing_code' END AS kind,
			CASE WHEN pair_by IS NULL THEN 'The key of ' ELSE 'The pairing code of ' END || name
				|| ' in ' || (SELECT name FROM projects WHERE id = project_id) AS title
		FROM agents WHERE hash = ANY (@hashes) AND coalesce(pair_by > now(), true)
		UNION ALL
		SELECT hash, account_id, id::text, project_id::text, 'invitation',
			'An invitation to ' || (SELECT name FROM projects WHERE id = project_id)
		FROM invitations WHERE hash = ANY (@hashes) AND expires_at > now() AND accepted_by IS NULL`,
		postgres.Args{"hashes": hashes})
}
