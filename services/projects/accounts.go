package projects

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Accounts is what the service asks of the identity service, inside a transaction of its own.
type Accounts interface {
	// Handle returns an account's handle, and holds off a change to it.
	Handle(ctx context.Context, tx pgx.Tx, account string) (string, error)
	// Create makes an account, and returns its id.
	Create(ctx context.Context, tx pgx.Tx, handle string) (string, error)
	// Welcome returns a path at which a new account gets its password, or "" if it has one.
	Welcome(ctx context.Context, tx pgx.Tx, account string) (string, error)
	// Disconnect ends the account's apps that are bound to a project.
	Disconnect(ctx context.Context, tx pgx.Tx, account, project string) error
}

// toolSuffix follows a person's handle in the name of the agent that their AI tools act as.
const toolSuffix = "'s AI tool"

// Rename gives a person their new handle in all their projects.
func Rename(ctx context.Context, tx pgx.Tx, account, handle string) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE members SET name = $2 WHERE account_id = $1`, account, handle)
	batch.Queue(`UPDATE agents SET name = $2 WHERE account_id = $1 AND platform = 'oauth'`, account, handle+toolSuffix)
	batch.Queue(tellSQL(wire.EventProject)+` IN (SELECT project_id FROM members WHERE account_id = $1)`, account)
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("rename a person in their projects: %w", err)
	}
	return nil
}

// KeysOf names the agents' keys and pairing codes that a grant made.
func KeysOf(ctx context.Context, tx pgx.Tx, grant string) ([]string, error) {
	return postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT a.name || ' in ' || p.name FROM agents a JOIN projects p ON p.id = a.project_id
		WHERE a.grant_id = $1 AND NOT a.ended AND coalesce(a.pair_by > now(), true) ORDER BY 1`, grant)
}

// EndKeysOf ends the ways in that a grant made: its open invitations, and unless they are kept its agents' keys and pairing codes.
func EndKeysOf(ctx context.Context, tx pgx.Tx, grant string, keepPrograms bool) error {
	touched, err := postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT id FROM projects WHERE id IN (
			SELECT project_id FROM agents WHERE grant_id = $1 AND NOT ended
			UNION SELECT project_id FROM invitations WHERE grant_id = $1 AND accepted_by IS NULL)
		ORDER BY id FOR NO KEY UPDATE`, grant)
	if err != nil {
		return fmt.Errorf("lock a grant's projects: %w", err)
	}
	for _, project := range touched {
		_, err := tx.Exec(ctx, `DELETE FROM invitations WHERE project_id = $1 AND grant_id = $2 AND accepted_by IS NULL`, project, grant)
		if err != nil {
			return fmt.Errorf("withdraw a grant's invitations: %w", err)
		}
		if !keepPrograms {
			if err := retire(ctx, tx, project, `grant_id = $2`, grant); err != nil {
				return err
			}
		}
		if err := tellMembers(ctx, tx, project, wire.EventProject); err != nil {
			return err
		}
	}
	return nil
}
