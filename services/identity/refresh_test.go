package identity_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const twoAddresses = "Saw an app's token used from two addresses"

func TestTerminalsThatShareATokenAllKeepWorking(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Editor")
	stored := app.SignIn(w.SignIn(acme), "/mcp")
	replicas := []App{app, {World: w.Replica(), ID: app.ID}}
	passes := func(interval string) {
		w.SQL(`UPDATE identity.tokens SET spent_at = spent_at - $1::interval`, interval)
	}

	var racing []<-chan gjson.Result
	for i := range 15 {
		racing = append(racing, Later(func() gjson.Result { return refreshApp(replicas[i%2], stored) }))
	}
	var terminals []gjson.Result
	for _, answer := range racing {
		terminals = append(terminals, Receive(t, answer))
	}
	for _, interval := range []string{"5 minutes", "3 hours", "6 days"} {
		passes(interval)
		terminals = append(terminals, refreshApp(app, stored))
		for i := range terminals {
			terminals[i] = refreshApp(replicas[i%2], terminals[i])
		}
	}
	for _, terminal := range terminals {
		acme.With(terminal.Get("access_token").Str).OK("participants", nil)
	}
	Equal(t, entries(w, twoAddresses), 0)

	// The week runs from the first use, however often the token was used since.
	passes("1 day")
	Equal(t, refreshApp(app, stored).Get("error").Str, "invalid_grant")
	Equal(t, refreshApp(app, terminals[0]).Get("error").Str, "invalid_grant")
	acme.With(terminals[1].Get("access_token").Str).Refused("credential_refused", "participants", nil)
	Equal(t, entries(w, "Disconnected an app whose token was used twice"), 1)
}

func TestATokenThatIsUsedFromTwoAddressesIsReported(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Editor")
	stored := app.SignIn(w.SignIn(acme), "/mcp")
	refreshApp(app, stored)
	w.SQL(`UPDATE identity.tokens SET spent_from = '203.0.113.7' WHERE spent_from = '127.0.0.1'`)
	for range 2 {
		acme.With(refreshApp(app, stored).Get("access_token").Str).OK("participants", nil)
	}
	Equal(t, entries(w, twoAddresses), 1)
	Has(t, acme.OK("POST /api/identity/audit", nil).Raw, "Editor: 203.0.113.7, then 127.0.0.1")
}

func TestAGrantKeepsOnlyItsNewestTokens(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Editor")
	stored := app.SignIn(w.SignIn(acme), "/mcp")
	grant := acme.OK("POST /api/identity/grants", nil).Get("apps.0.id").Str
	w.SQL(`
		INSERT INTO identity.tokens (hash, grant_id, expires_at, created_at)
		SELECT sha256(('mdk_rt_' || n)::bytea), $1, now() + interval '1 day', now() - n * interval '1 second'
		FROM generate_series(1, 6000) n`, grant)
	refresh := func(token string) gjson.Result {
		return app.Token("grant_type", "refresh_token", "refresh_token", token)
	}

	// The oldest of all is not dropped by its own use.
	acme.With(refresh("mdk_rt_6000").Get("access_token").Str).OK("participants", nil)
	Equal(t, w.Count(`SELECT count(*) FROM identity.tokens WHERE grant_id = $1`, grant), 5000)
	Equal(t, refresh("mdk_rt_5999").Get("error").Str, "invalid_grant")
	acme.With(refreshApp(app, stored).Get("access_token").Str).OK("participants", nil)
	acme.OK("participants", nil)
}

func TestAnAppsCodeWorksOnce(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Editor")
	code := app.Consent(w.SignIn(acme), "/mcp", "decision", "allow").Get("code")
	exchange := func() gjson.Result {
		return app.Token("grant_type", "authorization_code", "code", code, "code_verifier", app.Verifier, "redirect_uri", AppRedirect)
	}
	tool := acme.With(exchange().Get("access_token").Str)
	tool.OK("participants", nil)
	Equal(t, exchange().Get("error").Str, "invalid_grant")
	tool.Refused("credential_refused", "participants", nil)
}

func TestRefreshTokensFromBeforeAnUpgradeMeanWhatTheyDid(t *testing.T) {
	w := Upgraded(t, `
		INSERT INTO identity.accounts (id, login) VALUES ('a_1', 'acme');
		INSERT INTO identity.clients (id, name, redirect_uris) VALUES ('client_1', 'Editor', '{}');
		INSERT INTO identity.grants (id, account_id, client_id, audiences, is_owner, name)
		VALUES ('g_1', 'a_1', 'client_1', '{messaging}', false, 'Editor');
		INSERT INTO identity.tokens (hash, grant_id, expires_at, spent) VALUES
			(sha256('mdk_rt_current'), 'g_1', now() + interval '1 day', false),
			(sha256('mdk_rt_spent'), 'g_1', now() + interval '1 day', true)`)
	refresh := func(token string) gjson.Result {
		return App{World: w, ID: "client_1"}.Token("grant_type", "refresh_token", "refresh_token", token)
	}
	for range 2 {
		Has(t, refresh("mdk_rt_current").Get("access_token").Str, string(secret.AccessToken))
	}
	Has(t, refresh("mdk_rt_spent").Get("error_description").Str, "its grant has been revoked")
}
