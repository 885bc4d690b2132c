package web_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

// addCases gives the estate a reported message, and names the wildcards of the moderator's routes.
func (e estate) addCases() {
	e.agent.OK("report_message", J{"channel": "#tavern", "message": e.spam.Say("#tavern", "snake oil").Get("id").Str, "note": "secret note"})
	e.ids["case"] = e.owner.OK("cases", nil).Get("cases.0.id").Str
}

func TestAStaleRemovalShowsTheColleaguesDecision(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(Href(b.Open("/me/moderation"), "Remove account"))
	b.Fill(form, "reason", "first", "length", "forever")
	stopped := b.Fill(form, "reason", "second", "length", "day")
	Equal(t, stopped.Status, 409)
	Has(t, stopped.Body, "removed the account for good", `value="second"`)
	Has(t, e.spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "for good")
}
