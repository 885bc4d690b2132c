package testkit

import (
	"crypto/rand"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/services/identity"
)

// InBrowser returns a caller with a token like the one that the dashboard keeps for a signed-in browser, and never shows.
func (w *World) InBrowser(owner Caller) Caller {
	w.T.Helper()
	token, err := w.Accounts.PersonalToken(w.T.Context(), identity.Account{ID: owner.ID, Login: owner.Handle})
	Check(w.T, err)
	w.SQL(`
		WITH browser AS (
			INSERT INTO identity.browsers (id, hash, key_id, account_id, name, expires_at)
			VALUES ('b_' || md5($1::bytea), sha256($1), $2, $3, 'A browser', now() + interval '1 day') RETURNING id
		)
		UPDATE identity.grants SET client_id = 'dashboard', browser_id = (SELECT id FROM browser)
		WHERE id = (SELECT grant_id FROM identity.tokens WHERE hash = sha256($1))`,
		[]byte(token), w.config.Key.ID(), owner.ID)
	return owner.With(token)
}

// AskApproval has a machine ask whether a reported session may run a command, and returns the approval's id. It lapses in ten seconds.
func (c Caller) AskApproval(session gjson.Result, command string) string {
	c.T.Helper()
	request := J{"session": session.Get("id").Str, "client_id": rand.Text(), "tool": "Bash", "text": command, "folder": "/home/dev/shop"}
	return c.OK("approval_ask", request).Get("id").Str
}
