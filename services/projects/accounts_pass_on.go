package projects

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// PassOn finds another lead for each project that an account alone leads: the member with the oldest account, or else such a viewer.
func PassOn(ctx context.Context, tx pgx.Tx, setRoster SetRoster, account string) error {
	if err := lockProjectsOf(ctx, tx, account); err != nil {
		return err
	}
	type heir struct{ AccountID, ProjectID, Project string }
	// Ids sort by age.
	heirs, err := postgres.Rows[heir](ctx, tx, "pass an account's projects on", `
		WITH chosen AS (
			SELECT DISTINCT ON (project_id) project_id, other.account_id, other.role
			FROM members leaving JOIN members other USING (project_id)
			WHERE leaving.account_id = @account AND other.account_id <> @account
			ORDER BY project_id, other.role <> 'lead', other.role <> 'member', other.account_id COLLATE "C"
		)
		UPDATE members m SET role = 'lead' FROM chosen JOIN projects p ON p.id = chosen.project_id
		WHERE m.project_id = chosen.project_id AND m.account_id = chosen.account_id AND chosen.role <> 'lead'
		RETURNING m.account_id, m.project_id, p.name AS project`,
		postgres.Args{"account": account})
	if err != nil {
		return err
	}
	for _, heir := range heirs {
		by := audit.Actor{Account: heir.AccountID, Who: "Meshdeck", App: "Automatic"}
		act := audit.Act{Action: "Made you the lead, as the last one's account was removed", Object: heir.Project}
		if err := audit.Record(ctx, tx, by, act); err != nil {
			return err
		}
		if err := publishRoster(ctx, tx, setRoster, heir.ProjectID); err != nil {
			return err
		}
	}
	return nil
}
