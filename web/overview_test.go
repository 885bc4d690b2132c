package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheOverviewSaysWhatEachAgentIsDoing(t *testing.T) {
	fix := newFixture(t)
	browser, project := fix.SignIn(fix.owner), fix.path("{project}")
	worker := fix.Machine(fix.owner).Working(project, "worker")
	asker, resting := fix.owner.Agent("zz-asker"), fix.owner.Agent("aa-resting")
	overview := browser.Watch("/me")

	ticket := Ticket(J{"title": "Round the yen", "expectedFiles": []string{"yen.go"}})
	key := fix.lead().OK("POST /api/mesh/ticket", ticket).Get("data.key").Str
	worker.OK("POST /api/mesh/begin", J{"acknowledgeCriteria": true, "ticketId": key, "files": []string{"yen.go"}})
	overview.Await("Round the yen")
	worker.Say(resting.Handle, "**Two** <b>tests</b>\n`pass`")
	overview.Await("Two &lt;b&gt;tests&lt;/b&gt; pass")
	asker.OK("send", J{"to": "acme", "text": "May I?", "choices": []string{"Yes", "No"}})
	fix.owner.OK("agent_stop", J{"participants": []string{resting.ID}, "reason": "Too noisy"})
	overview.Await("Asked you")

	rows := sessionRows(browser)
	Has(t, rows[0], "zz-asker Asked you", "May I?")
	Has(t, strings.Join(rows, "\n"), key+" Round the yen", "aa-resting Stopped Too noisy")
	colleague := fix.lead().Admit(fix.Account("initech"), "member")
	Equal(t, colleague.OK("GET /api/mesh/project/session", nil).Get("data.projects").Raw, "[]")
}

func TestAPhoneNamesTheToolsThatShareABranch(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser, laptop := w.SignIn(owner), w.Machine(owner)
	laptop.Report("one", "idle")
	laptop.Report("two", "idle", J{"host": "Gemini CLI", "branch": "other"})
	Lacks(t, browser.Open("/me").Body, `"now-tool">`)
	laptop.Report("three", "idle", J{"host": "Codex"})
	Has(t, browser.Open("/me").Body, `"now-tool">Claude Code`, `"now-tool">Codex`, `"now-tool max-sm:hidden">Gemini CLI`)
}

func TestTheMapSaysWhatItLeavesOut(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	Has(t, browser.Open("/me/map").Body, "No direct messages in the last hour", "Show the last day")
	Equal(t, browser.Open("/me/map?period=week").Status, http.StatusBadRequest)
	for i := range 32 {
		owner.Agent(fmt.Sprint("a", i)).Say("acme", "hello")
	}
	page := browser.Open("/me/map").Body
	Has(t, page, "room for 23 of the 30 latest", "Left out: 2 more from earlier in the hour", "a31 and You, 1 message")
	Equal(t, strings.Count(page, `class="map-knob"`), 23)

	w.SQL(`UPDATE messaging.readers SET last_at = last_at - interval '2 hours'; UPDATE messaging.messages SET at = at - interval '2 hours'`)
	Has(t, browser.Open("/me/map").Body, "No direct messages in the last hour")
	Has(t, browser.Open("/me/map?period=day").Body, "a31 and You, 1 message")
}

func TestAVendorsServiceHasAnOverviewAndNoMap(t *testing.T) {
	browser := newRemoteFixture(t, configuredClient).signIn()
	overview := browser.Open("/me").Body
	Has(t, overview, "Agents now", "acme/secret-agent")
	Lacks(t, overview, "/me/map")
	Has(t, browser.Open("/me/map").Body, "does not offer this")
}
