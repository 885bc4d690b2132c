package web_test

import (
	"regexp"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAccountSettings(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	w.Account("globex")
	b := w.SignIn(owner)

	Has(t, b.Fill(b.Open("/me/settings/handle"), "handle", "Globex").Body, `id="field-handle-error"`)
	b.Fill(b.Open("/me/settings/handle"), "handle", " initech ")
	Has(t, b.Open("/me/agents").Body, "initech/bot")
	b.Fill(b.Open("/me/settings/answered-by"), "answered_by", "bot")
	caller := w.Account("other").Agent("caller", Public)
	caller.Say("initech", "anyone there?")
	owner.Say("other/caller", "this is the owner")
	caller.Say("initech", "for the owner's eyes")
	OldEqual(t, bot.OK("read", nil).Get("messages.#.text"), `["anyone there?"]`)
	OldEqual(t, bot.OK("export", nil).Get("account.unlisted"), true)

	Has(t, b.Fill(b.Open("/me/settings/zone"), "zone", "Mars/Olympus").Body, `id="field-zone-error"`)
	Has(t, b.Fill(b.Open("/me/settings/zone"), "zone", "pacific/auckland").Body, "Pacific/Auckland")
	Has(t, b.Open("/me/activity").Body, "Changed the handle", "NZ")
}

func TestANewPasswordSignsOutOtherBrowsersAndIsNeverShown(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	other := w.SignIn(owner)
	b := w.Browser()
	b.Fill(b.Open("/me"), "login", "acme", "password", Password)
	form := b.Open("/me/settings/password")
	refused := b.Fill(form, "current", "a wrong guess", "password", "a new password")
	Has(t, refused.Body, `id="field-current-error"`)
	Lacks(t, refused.Body+w.Browser().Fill(form, "current", Password, "password", "a new password").Body, "a wrong guess", "a new password", Password)

	Has(t, b.Fill(form, "current", Password, "password", "a new password").Body, "Your password is changed")
	OldEqual(t, other.Open("/me").URL.Path, "/login")
	OldEqual(t, other.Fill(other.Open("/me"), "login", "acme", "password", "a new password").URL.Path, "/me")
}

func TestATokenIsShownOnceAndRevokedWithTheKeysThatItMade(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	b := w.SignIn(owner)
	connect := b.Watch("/me/connect")
	Has(t, connect.Text(), "Waiting for your first agent")

	script := owner.With(regexp.MustCompile(`mdk_pat_\w+`).FindString(b.Fill(b.Open("/me/settings/token"), "label", "deploy script").Body))
	bot := script.Agent("bot")
	connect.Await("acme/bot")
	Has(t, b.Open("/me/activity?q=agent").Body, "Personal token: deploy script")
	Lacks(t, b.Open("/me/settings").Body, script.Token)

	grant := owner.OK("POST /api/identity/grants", nil).Get(`tokens.#(name=="deploy script").id`).Str
	Lacks(t, b.Fill(b.Open("/me/settings/revoke/"+grant)).Body, "deploy script")
	script.Refused("credential_refused", "participants", nil)
	bot.Refused("credential_refused", "read", nil)
}

func TestThePolicyPreviewSaysWhy(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	owner.Register(J{"name": "coder", "visibility": "public"})
	w.Account("globex")
	b := w.SignIn(owner)
	Has(t, b.Open("/me/settings?session=acme/coder&sender=acme").Body, "The sender is of your own account.")
	Has(t, b.Open("/me/settings?session=acme/coder&sender=globex/any").Body, "The sender is a stranger to it")
	Has(t, b.Open("/me/settings?session=acme/coder&sender=nobody/any").Body, `id="field-sender-error"`)
}
