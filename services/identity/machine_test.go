package identity_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func refreshApp(app App, tokens gjson.Result, pairs ...string) gjson.Result {
	return app.Token(append([]string{"grant_type", "refresh_token", "refresh_token", tokens.Get("refresh_token").Str}, pairs...)...)
}

func TestAMachineSignsInOnceForBothServicesAndIsNeverTheOwner(t *testing.T) {
	w := Start(t)
	acme, app, resource := w.Account("acme"), w.App("Laptop"), w.Origin+api.MachineResource
	b := w.SignIn(acme)
	Equal(t, acme.With("").OK("GET "+auth.MetadataPrefix+api.MachineResource, nil).Get("resource").Str, resource)

	device := gjson.Parse(w.Browser().Submit("/oauth/device", "client_id", app.ID, "resource", resource).Body)
	page := b.Open(device.Get("verification_uri_complete").Str)
	Has(t, page.Body, "AI tools on one computer", "all of your projects", "as far as your role", "They will not be able to")
	b.Fill(page, "decision", "allow")
	byDevice := app.Token("grant_type", deviceGrant, "device_code", device.Get("device_code").Str, "resource", resource)
	Equal(t, byDevice.Get("scope").Str, "messaging read write")
	byCode := app.SignIn(b, api.MachineResource)
	Has(t, b.Open("/me/settings").Body, "Messaging, and all of your projects (read and write)")

	lead := w.Account("globex")
	lead = lead.In(lead.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str)
	lead.Admit(acme, "member").OK("POST /api/mesh/member/remove", J{"id": acme.ID})

	for name, token := range map[string]string{
		"device flow": byDevice.Get("access_token").Str,
		"code flow":   byCode.Get("access_token").Str,
		"refreshed":   refreshApp(app, byCode, "resource", resource).Get("access_token").Str,
		"testkit":     w.Machine(acme).Token,
	} {
		t.Run(name, func(t *testing.T) {
			for _, audience := range []auth.Audience{auth.Messaging, auth.Projects} {
				principal, err := w.Accounts.Verify(t.Context(), token, audience)
				Check(t, err)
				Equal(t, principal, auth.Principal{
					Account: acme.ID, Login: "acme", Who: api.Tool, Machine: true, CanWrite: true,
					App: principal.App, Grant: principal.Grant, Expires: principal.Expires,
				})
			}
			machine := acme.For(t).With(token)
			machine.Refused("credential_refused", "POST /api/identity/grants", nil)
			machine.Refused("forbidden", "account_set", J{"handle": "other"})
		})
	}
	Equal(t, refreshApp(app, app.SignIn(b, "/mcp"), "resource", resource).Get("error").Str, "invalid_target")
}
