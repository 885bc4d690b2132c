package identity

import (
	"context"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// MachineToken signs in a machine with no browser, for sample data and measurements. The token lasts until it is disconnected.
func (s *Accounts) MachineToken(ctx context.Context, account Account, name string) (string, error) {
	token, hash := secret.AccessToken.New()
	err := postgres.Exec(ctx, s.db, "sign in a machine", `
		WITH granted AS (
			INSERT INTO grants (id, account_id, client_id, audiences, scopes, is_owner, name, access, can_write)
			VALUES (@grant, @account, 'client_machine', '{messaging,projects}', '{messaging,read,write}', false, @name,
				'Messaging, and all of your projects (read and write)', true)
			RETURNING id
		)
		INSERT INTO tokens (hash, grant_id) SELECT @hash, id FROM granted`,
		postgres.Args{"grant": secret.NewID("g_"), "account": account.ID, "name": name, "hash": hash})
	if err != nil {
		return "", err
	}
	return token, nil
}
