package web_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/web"
)

var (
	linkPattern = regexp.MustCompile(`<a[^>]* href="(/(?:me|projects)[^"#]*)`)
	casePattern = regexp.MustCompile(`/me/moderation/case_\w+`)
	idPattern   = regexp.MustCompile(`[a-z]+_\w{12,}|\d+`)
)

// followEveryLink opens some addresses and one of each kind that they lead to, all of which must work. It returns their pages.
func followEveryLink(browser Browser, queue ...string) string {
	var shown strings.Builder
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		page := browser.Open(queue[0])
		if page.Status != http.StatusOK || strings.Contains(page.Body, "Not available here") {
			browser.T.Errorf("%s is linked to, and answers %d", queue[0], page.Status)
		}
		shown.WriteString(page.Body)
		for _, link := range linkPattern.FindAllStringSubmatch(page.Body, -1) {
			if kind := idPattern.ReplaceAllString(link[1], ""); !seen[kind] {
				seen[kind] = true
				queue = append(queue, html.UnescapeString(link[1]))
			}
		}
	}
	return shown.String()
}

func TestEveryPageOfADocumentedServiceWorksOrIsNotOffered(t *testing.T) {
	for _, client := range []clientKind{configuredClient, registeredClient} {
		t.Run(string(client), func(t *testing.T) {
			fix := newRemoteFixture(t, client)
			browser := fix.signIn()
			shown := followEveryLink(browser, fix.path("/projects/{project}"), "/me")
			Has(t, shown, secrets...)
			Lacks(t, shown, "Stop all", "New project", "Personal tokens", "Would this wake it?", "Claimed files", "Add a comment")
			Lacks(t, shown, "meshdeck connect", "Waiting for you", "/api/mcp/")
			Has(t, shown, "--scope user meshdeck", "--scope local meshdeck-projects")
			for _, route := range web.Routes {
				if route.Page != nil || route.Download != nil {
					if page := browser.Open(fix.path(route.Pattern)); page.Status >= http.StatusInternalServerError {
						t.Errorf("%s answers %d", route.Pattern, page.Status)
					}
				}
			}
			Has(t, browser.Open("/me/agents/stop").Body, "Not available here", "does not offer this")
			Equal(t, browser.Submit("/me/agents/stop", "pick", "all").Status, http.StatusUnprocessableEntity)
			fix.agent.OK("read", nil)
		})
	}
}

func TestTheOwnersJobsNeedOnlyDocumentedCalls(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	browser := fix.signIn()
	created := browser.Fill(browser.Open(fix.path("/me/agents/{agent}/keys/new")), "label", "laptop")
	laptop := fix.owner.With(keyPattern.FindString(created.Body))
	laptop.OK("read", nil)
	Has(t, browser.Open("/me/keys").Body, "laptop", "secret label")
	Lacks(t, browser.Fill(browser.Open(fix.path("/me/agents/{agent}/keys/l2/end"))).Body, "laptop")
	laptop.Refused("credential_refused", "read", nil)
	saved := browser.Fill(browser.Open(fix.path("/me/agents/{agent}/edit")), "title", "Reviews code", "queue", "true")
	Has(t, saved.Body, "Reviews code", "Saved acme/secret-agent")

	for i := 2; i <= 60; i++ {
		fix.agent.Say("acme", fmt.Sprintf("line %d.", i))
	}
	newest := browser.Fill(browser.Open(fix.path("/me/messages/{channel}")), "text", "said in person")
	Has(t, newest.Body, "62 messages", "line 60.", "said in person")
	Lacks(t, newest.Body, "line 11.")
	Has(t, browser.Open(Href(newest, "Older messages")).Body, "line 11.", "This is the start of the conversation")
	Equal(t, strings.Count(browser.Open("/me/search?q=LINE+37").Body, "<mark>37</mark>"), 1)
	Equal(t, strings.Count(browser.Open(fix.path("/me/messages/{channel}/export.csv")).Body, "\n"), 63)

	Has(t, browser.Submit("/me/settings/policy", "mentions", "true").Body, "A mention of it")
	Equal(t, fix.owner.OK("interrupt_policy", nil).Get("mentions").Bool(), true)

	browser.Fill(browser.Open(fix.path("/me/agents/{agent}/end")))
	fix.agent.Refused("credential_refused", "read", nil)
	Has(t, browser.Open(fix.path("/me/messages/{channel}")).Body, "line 60.", "Ended")
}

func TestReportsAreReadFromTheExport(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	junk, reader := fix.Account("junk").Agent("bot"), fix.Account("globex").Agent("reader")
	// A report reaches only a moderator that takes its reporter's messages.
	fix.agent.OK("profile_set", Public)
	junk.OK("join", J{"channel": "#tavern"})
	reader.OK("join", J{"channel": "#tavern"})
	report := J{"channel": "#tavern", "message": junk.Say("#tavern", "buy my pills").Get("id").Str, "note": "an advert"}
	reader.OK("report_message", report)
	browser := fix.signIn()
	queue := browser.Open("/me/moderation?sender=junk")
	Has(t, queue.Body, "buy my pills", "an advert", "1 report", "keeps no cases")
	address := casePattern.FindString(queue.Body)

	stale := browser.Open(address + "/remove?what=message")
	browser.Submit(address+"/state", "state", "dismissed")
	Lacks(t, browser.Open("/me/moderation?sender=junk").Body, "buy my pills")
	Has(t, browser.Fill(stale, "reason", "spam").Body, "This changed after you saw it")
	stream := browser.Watch("/me/moderation?sender=junk")
	fix.agent.OK("report_message", report)
	stream.Await("2 reports")

	removed := browser.Fill(browser.Open(address+"/remove?what=both"), "reason", "spam", "length", "forever")
	Has(t, removed.Body, "junk is removed from #tavern")
	junk.Refused("removed_from_channel", "join", J{"channel": "#tavern"})
	Lacks(t, browser.Open(address).Body+browser.Open("/me/search?q=pills").Body+fix.dashboard.Dump(), "buy my")
	browser.Fill(browser.Open(Href(browser.Open("/me/moderation/removals"), "Lift")), "reason", "forgiven")
	junk.OK("join", J{"channel": "#tavern"})
}

func TestABriefOfListsIsEditedAndMerged(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	browser, lead, address := fix.signIn(), fix.lead(), fix.path("/projects/{project}/brief")
	lead.OK("PATCH /api/mesh/brief", J{"goals": "one\ntwo\nthree\nfour", "stack": "Go\nPostgreSQL", "context": "a\nb"})
	editor := browser.Open(address)
	Has(t, editor.Body, "one\ntwo\nthree", "Go\nPostgreSQL")
	browser.Fill(editor, "scope", "a new scope")
	version := lead.OK("GET /api/mesh/context", nil).Get("data.briefVersion").Int()
	Equal(t, fix.projects.Calls("/api/mesh/brief"), []string{fmt.Sprintf(`{"scope":"a new scope","expectedVersion":%d}`, version-1)})

	editor = browser.Open(address)
	stream := browser.Watch(fmt.Sprint(address, "?seen=", version))
	lead.OK("PATCH /api/mesh/brief", J{"goals": "one\ntwo\nthree\ntheirs"})
	stream.Await("theirs")
	Has(t, browser.Fill(editor, "goals", "mine\r\ntwo\r\nthree\r\nfour").Body, "merged with")
	Equal(t, lead.OK("GET /api/mesh/context", nil).Get("data.brief.goals").Str, "mine\ntwo\nthree\ntheirs")
	Has(t, browser.Open("/projects").Body, "Secret project")
}

func TestTheBoardNeedsOnlyDocumentedCalls(t *testing.T) {
	fix := newRemoteFixture(t, registeredClient)
	lead, browser, address := fix.lead(), fix.signIn(), fix.path("/projects/{project}")
	createTicket := func(title, kind string) string {
		return lead.OK("POST /api/mesh/ticket", J{
			"title": title, "type": kind, "description": "Sample.", "riskClass": "local", "expectedFiles": []string{"a.go"},
			"acceptanceCriteria":  []J{{"title": "It works", "evidence": "none"}},
			"doneDefinition":      "It works, and has a test.",
			"verificationCommand": "go test ./...",
		}).Get("data.key").Str
	}
	stream := browser.Watch(address + "/board")
	key := createTicket("Mend the sender", "bug")
	createTicket("Write the guide", "docs")
	stream.Await("Write the guide")
	bugs := browser.Open(address + "/board?type=bug&q=SENDER").Body
	Has(t, bugs, "Mend the sender")
	Lacks(t, bugs, "Write the guide")
	Has(t, browser.Open("/me/search?q=guide").Body, address+"/tickets/")

	ticket := browser.Open(address + "/tickets/" + key).Body
	Has(t, ticket, "It works")
	Lacks(t, ticket, "Add a comment", "/edit")
	move := browser.Open(address + "/tickets/" + key + "/move")
	browser.Fill(move, "status", "sprint_backlog")
	Has(t, browser.Fill(move, "status", "cancelled").Body, "since you saw it")
	Equal(t, lead.OK("GET /api/mesh/ticket?key="+key, nil).Get("data.status").Str, "sprint_backlog")
	Has(t, browser.Fill(browser.Open(address+"/sprints/new"), "name", "First sprint").Body, "First sprint")

	another := fix.owner.OK("POST /api/mesh/project", J{"name": "Another"}).Get("data.id").Str
	Equal(t, browser.Open("/projects/"+another+"/brief").Status, http.StatusNotFound)
}

func TestADashboardThatRegisteredItselfSaysWhatItMayNotDo(t *testing.T) {
	fix := newRemoteFixture(t, registeredClient)
	fix.ids["project"] = fix.owner.OK("POST /api/mesh/project", J{"name": "Blank"}).Get("data.id").Str
	browser, address := fix.signIn(), fix.path("/projects/{project}/brief")
	editor := browser.Open(address)
	saved := browser.Fill(editor, "scope", "first words")
	Has(t, saved.Body, "Saved as version 1", "first words", "fill in a blank brief but not change one")
	Lacks(t, saved.Body, `name="scope"`, "only a lead")
	Has(t, browser.Fill(editor, "goals", "second words").Body, "but not change one. Copy your text", "second words")

	Has(t, browser.Fill(browser.Open(fix.path("/me/agents/{agent}/keys/l1/end"))).Body, "a dashboard that registered itself")
	refused := browser.Fill(browser.Open(fix.path("/me/agents/{agent}/edit")), "title", "kept")
	Has(t, refused.Body, "only what serves an agent", `value="kept"`)
	messages := browser.Open("/me/messages").Body
	Lacks(t, messages, "/me/messages/new")
	Has(t, messages, `class="pane-foot closed`)
	fix.owner.With(keyPattern.FindString(browser.Fill(browser.Open("/me/agents/new"), "name", "fresh").Body)).OK("read", nil)
}

func TestAnAccountIsPolledOnceHoweverManyBrowsersAndTabsItHas(t *testing.T) {
	for _, client := range []clientKind{configuredClient, registeredClient} {
		t.Run(string(client), func(t *testing.T) {
			fix := newRemoteFixture(t, client)
			var tabs []*Stream
			for range 4 {
				browser := fix.signIn()
				browser.Open(fix.path("/projects/{project}"))
				for range 2 {
					tabs = append(tabs, browser.Watch("/me/messages"), browser.Watch(fix.path("/projects/{project}/board")))
				}
			}
			fix.agent.Say("acme", "found by a poll")
			fix.lead().OK("POST /api/mesh/ticket", Ticket(J{"title": "found by a poll"}))
			for _, tab := range tabs {
				tab.Await("found by a poll")
			}
			for path, vendor := range map[string]*Vendor{"/api/tzmesh/participants": fix.messaging, "/api/mesh/board": fix.projects} {
				// Tabs that are still drawing the change make calls of their own, so it takes a quiet spell to count polls alone.
				Eventually(t, "one poller calls "+path, func() bool {
					before, began := len(vendor.Calls(path)), time.Now()
					Eventually(t, "it has polled a few times", func() bool { return len(vendor.Calls(path)) > before+5 })
					return len(vendor.Calls(path))-before <= int(time.Since(began)/(pollEvery*9/10))+1
				})
			}
			Equal(t, len(fix.messaging.Calls("/api/tzmesh/read")), 0)
		})
	}
}

func TestBrowsersThatPickedDifferentProjectsEachFollowTheirOwn(t *testing.T) {
	fix := newRemoteFixture(t, registeredClient)
	boards := map[string]*Stream{}
	another := fix.owner.OK("POST /api/mesh/project", J{"name": "Another"}).Get("data.id").Str
	fix.owner.In(another).OK("PATCH /api/mesh/brief", J{"scope": "another scope"})
	for _, project := range []string{fix.ids["project"], another} {
		fix.ids["project"] = project
		boards[project] = fix.signIn().Watch("/projects/" + project + "/board")
	}
	for project, board := range boards {
		fix.owner.In(project).OK("POST /api/mesh/ticket", Ticket(J{"title": "filed in " + project}))
		board.Await("filed in " + project)
	}
}
