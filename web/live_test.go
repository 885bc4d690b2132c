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
	e := newEstate(t)
	b := e.Replica().Browser()
	b.Jar = e.SignIn(e.owner).Jar
	lead := e.owner.In(e.ids["project"])
	say := func(word string) { e.agent.Say("acme", word) }
	register := func(word string) { e.owner.Agent(word) }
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
			e.agent.OK("report_message", J{"channel": "#tavern", "message": e.spam.Say("#tavern", word).Get("id").Str})
		}},
		{"/projects", func(word string) { lead.OK("POST /api/mesh/project", J{"name": word}) }},
		{"/projects/{project}", func(word string) {
			lead.Pair(word, "generator").HandIn(lead.OK("POST /api/mesh/ticket", Ticket()).Get("data.key").Str)
		}},
		{"/projects/{project}/board", func(word string) { lead.OK("POST /api/mesh/ticket", Ticket(J{"title": word})) }},
		{"/projects/{project}/brief?seen=1", edit},
	} {
		stream := b.Watch(e.path(step.page))
		word := fmt.Sprint("change-", i, "-arrived")
		step.change(word)
		stream.Await(word)
		Lacks(t, stream.Text(), "<textarea", `type="text"`, `type="search"`)
	}
	stream := b.Watch("/me/settings")
	e.owner.OK("interrupt_policy", J{"mentions": true})
	stream.Await("A mention of it")
	OldEqual(t, []string{stream.Header.Get("X-Accel-Buffering"), stream.Header.Get("Cache-Control"), stream.Header.Get("Content-Encoding")}, []string{"no", "no-store", ""})
}

func TestAllOfAnAccountsTabsShareOneFeed(t *testing.T) {
	var feeds atomic.Int32
	e := newEstate(t, intercept("/api/tzmesh/events", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		feeds.Add(1)
		return next.RoundTrip(r)
	}))
	b := e.SignIn(e.owner)
	var tabs []*Stream
	for range 30 {
		tabs = append(tabs, b.Watch("/me/messages"))
	}
	e.agent.Say("acme", "to every tab")
	for _, tab := range tabs {
		tab.Await("to every tab")
	}
	OldEqual(t, feeds.Load(), 1)
	Eventually(t, "no stream holds a connection", func() bool {
		return e.DB.Dashboard.Stat().AcquiredConns()+e.DB.Messaging.Stat().AcquiredConns()+e.DB.Identity.Stat().AcquiredConns() == 0
	})
}

func TestAStreamCatchesUpAfterMissedNotifications(t *testing.T) {
	e := newEstate(t, Quiet)
	stream := e.SignIn(e.owner).Watch("/me/agents")
	e.SQL(`UPDATE messaging.participants SET title = 'changed unannounced'`)
	e.SQL(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	stream.Await("changed unannounced")
}

func TestTextCannotForgeAnEventOrMarkup(t *testing.T) {
	e := newEstate(t)
	stream := e.SignIn(e.owner).Watch(e.path("/me/messages/{channel}"))
	e.agent.Say("acme", "first\r\revent: forged\rdata: x\r\r<img src=x onerror=alert(1)> last")
	stream.Await("&lt;img src=x onerror=alert(1)&gt; last")
	Lacks(t, stream.Text(), "\r", "\nevent: forged", "<img src=x")
}

func TestALongConversationOpensAtItsNewestAndPagesBackToItsFirst(t *testing.T) {
	e := newEstate(t)
	for i := 1 + e.owner.OK("history", J{"channel": e.ids["conversation"]}).Get("total").Int(); i <= 130; i++ {
		e.agent.Say("acme", fmt.Sprintf("(%d)", i))
	}
	b := e.SignIn(e.owner)
	page := b.Open(e.path("/me/messages/{channel}"))
	Has(t, page.Body, "130 messages", "(130)", "(81)")
	Lacks(t, page.Body, "(80)")
	seen := 0
	for {
		seen += strings.Count(page.Body, `class="message"`)
		older := Href(page, "Older messages")
		if older == "" {
			break
		}
		page = b.Open(older)
	}
	OldEqual(t, seen, 130)
	Has(t, page.Body, "secret words", "the start of the conversation")
}

func TestEveryAgentIsReachable(t *testing.T) {
	e := newEstate(t)
	for i := range 200 {
		e.owner.Agent(fmt.Sprint("bot-", i))
	}
	b := e.SignIn(e.owner)
	page := b.Open("/me/agents")
	Has(t, page.Body, "1–50 of 201")
	for range 4 {
		page = b.Open(Href(page, "Next"))
	}
	Has(t, page.Body, "201–201 of 201", "acme/secret-agent")
	Has(t, b.Open(Href(page, "Previous")).Body, "151–200 of 201")
}

func TestDaysAreTheReadersOwn(t *testing.T) {
	e := newEstate(t)
	e.SQL(`UPDATE messaging.messages SET at = '2026-06-12T22:55:00Z'`)
	b := e.SignIn(e.owner)
	Has(t, b.Open("/me/messages").Body, "Friday 12 June 2026")
	b.Submit("/zone", "zone", "Pacific/Auckland")
	Has(t, b.Open("/me/messages").Body, "Saturday 13 June 2026", `title="13 Jun 2026, 10:55 NZST"`)
	OldEqual(t, b.Submit("/zone", "zone", "../../etc/passwd").Status, 400)
}
