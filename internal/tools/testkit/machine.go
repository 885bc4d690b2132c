package testkit

import (
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Machine returns a caller that holds the token of one more machine of the owner's, as `meshdeck connect` gets it.
// It stores the grant itself: a real sign-in is slow, and its new password would end the account's other apps.
func (w *World) Machine(owner Caller) Caller {
	w.T.Helper()
	token, hash := secret.AccessToken.New()
	w.SQL(`
		WITH granted AS (
			INSERT INTO identity.grants (id, account_id, client_id, audiences, scopes, is_owner, name, access, can_write)
			VALUES (@grant, @account, 'client_machine', '{messaging,projects}', '{messaging,read,write}', false, 'Sample Machine',
				'Messaging, and all of your projects (read and write)', true)
			RETURNING id
		)
		INSERT INTO identity.tokens (hash, grant_id, expires_at) SELECT @hash, id, now() + interval '1 hour' FROM granted`,
		postgres.Args{"grant": secret.NewID("g_"), "account": owner.ID, "hash": hash})
	return owner.With(token)
}
