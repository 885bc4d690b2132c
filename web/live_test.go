package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestEachPageFollowsItsData(t *testing.T) {
	fix := newFixture(t)
	browser := fix.Replica().Browser()
	browser.Jar = fix.SignIn(fix.owner).Jar
	lead := fix.lead()
	say := func(word string) { fix.agent.Say("acme", word) }
	register := func(word string) { fix.owner.Agent(word) }
	edit := func(word string) { lead.OK("PATCH /api/mesh/brief", J{"goals": word}) }
	for i, step := range []struct {
		page   string
		change func(word string)
	}{
		{"/me", say},
		{"/me/messages", say},
		{"/me/messages/{channel}", say},
		{"/me/agents/{agent}", say},
		{"/me/agents", register},
		{"/me/keys", register},
		{"/me/moderation", func(word string) {
			fix.agent.OK("report_message", J{"channel": "#tavern", "message": fix.spam.Say("#tavern", word).Get("id").Str})
		}},
		{"/projects", func(word string) { lead.OK("POST /api/mesh/project", J{"name": word}) }},
		{"/projects/{project}", func(word string) {
			lead.Pair(word, "generator").HandIn(lead.OK("POST /api/mesh/ticket", Ticket()).Get("data.key").Str)
		}},
		{"/projects/{project}/board", func(word string) { lead.OK("POST /api/mesh/ticket", Ticket(J{"title": word})) }},
		{"/projects/{project}/brief?seen=1", edit},
	} {
		t.Run(step.page, func(t *testing.T) {
			browser := browser.For(t)
			stream := browser.Watch(fix.path(step.page))
			word := fmt.Sprint("change-", i, "-arrived")
			step.change(word)
			stream.Await(word)
			Lacks(t, stream.Text(), "<textarea", `type="text"`, `type="search"`)
		})
	}
	stream := browser.Watch("/me/settings")
	fix.owner.OK("interrupt_policy", J{"mentions": true})
	stream.Await("A mention of it")
	Equal(t, stream.Header.Get("X-Accel-Buffering"), "no")
	Equal(t, stream.Header.Get("Cache-Control"), "no-store")
	Equal(t, stream.Header.Get("Content-Encoding"), "")
}

func TestAllOfAnAccountsTabsShareOneFeed(t *testing.T) {
	var feeds atomic.Int32
	fix := newFixture(t, countCalls("/api/tzmesh/events", &feeds))
	browser := fix.SignIn(fix.owner)
	var tabs []*Stream
	for range 30 {
		tabs = append(tabs, browser.Watch("/me/messages"))
	}
	fix.agent.Say("acme", "to every tab")
	for _, tab := range tabs {
		tab.Await("to every tab")
	}
	Equal(t, feeds.Load(), 1)
	Eventually(t, "no stream holds a connection", func() bool {
		return fix.DB.Dashboard.Stat().AcquiredConns()+fix.DB.Messaging.Stat().AcquiredConns()+fix.DB.Identity.Stat().AcquiredConns() == 0
	})
}

func TestAStreamCatchesUpAfterMissedNotifications(t *testing.T) {
	fix := newFixture(t, Quiet)
	stream := fix.SignIn(fix.owner).Watch("/me/agents")
	fix.SQL(`UPDATE messaging.participants SET title = 'changed unannounced'`)
	fix.SQL(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	stream.Await("changed unannounced")
}

func TestTextCannotForgeAnEventOrMarkup(t *testing.T) {
	fix := newFixture(t)
	stream := fix.SignIn(fix.owner).Watch(fix.path("/me/messages/{channel}"))
	fix.agent.Say("acme", "first\r\revent: forged\rdata: x\r\r<img src=x onerror=alert(1)> last")
	stream.Await("&lt;img src=x onerror=alert(1)&gt; last")
	Lacks(t, stream.Text(), "\r", "\nevent: forged", "<img src=x")
}

func TestALongConversationOpensAtItsNewestAndPagesBackToItsFirst(t *testing.T) {
	fix := newFixture(t)
	for i := 1 + fix.owner.OK("history", J{"channel": fix.ids["conversation"]}).Get("total").Int(); i <= 130; i++ {
		fix.agent.Say("acme", fmt.Sprintf("(%d)", i))
	}
	fix.owner.OK("mark_all_read", nil)
	browser := fix.SignIn(fix.owner)
	page := browser.Open(fix.path("/me/messages/{channel}"))
	Has(t, page.Body, "130 messages", "(130)", "(81)")
	Lacks(t, page.Body, "(80)")
	seen := 0
	for {
		seen += strings.Count(page.Body, `class="message"`)
		older := Href(page, "Older messages")
		if older == "" {
			break
		}
		page = browser.Open(older)
	}
	Equal(t, seen, 130)
	Has(t, page.Body, "secret words", "the start of the conversation")
}

func TestEveryAgentIsReachable(t *testing.T) {
	fix := newFixture(t)
	for i := range 200 {
		fix.owner.Agent(fmt.Sprint("bot-", i))
	}
	browser := fix.SignIn(fix.owner)
	page := browser.Open("/me/agents")
	Has(t, page.Body, "1–50 of 201")
	for range 4 {
		page = browser.Open(Href(page, "Next"))
	}
	Has(t, page.Body, "201–201 of 201", "acme/secret-agent")
	Has(t, browser.Open(Href(page, "Previous")).Body, "151–200 of 201")
}

func TestDaysAreTheReadersOwn(t *testing.T) {
	fix := newFixture(t)
	fix.SQL(`UPDATE messaging.messages SET at = '2026-06-12T22:55:00Z'`)
	browser := fix.SignIn(fix.owner)
	Has(t, browser.Open("/me/messages").Body, "Friday 12 June 2026")
	browser.Submit("/zone", "zone", "Pacific/Auckland")
	Has(t, browser.Open("/me/messages").Body, "Saturday 13 June 2026", `title="13 Jun 2026, 10:55 NZST"`)
	Equal(t, browser.Submit("/zone", "zone", "../../etc/passwd").Status, http.StatusBadRequest)
}
