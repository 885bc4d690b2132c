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

func TestEveryPageOfADocumentedServiceWorksOrIsNotOffered(t *testing.T) {
	for _, configured := range []bool{true, false} {
		f := newFar(t, configured)
		b := f.signIn(configured)
		seen, queue := map[string]bool{}, []string{f.path("/projects/{project}"), "/me"}
		var shown strings.Builder
		for ; len(queue) > 0; queue = queue[1:] {
			page := b.Open(queue[0])
			if page.Status != http.StatusOK || strings.Contains(page.Body, "Not available here") {
				t.Errorf("%s is linked to, and answers %d", queue[0], page.Status)
			}
			shown.WriteString(page.Body)
			for _, link := range linkPattern.FindAllStringSubmatch(page.Body, -1) {
				if kind := idPattern.ReplaceAllString(link[1], ""); !seen[kind] {
					seen[kind], queue = true, append(queue, html.UnescapeString(link[1]))
				}
			}
		}
		Has(t, shown.String(), secrets...)
		Lacks(t, shown.String(), "Stop all", "New project", "Personal tokens", "Would this wake it?", "Claimed files", "Add a comment")
		for _, route := range web.Routes {
			if route.Page != nil || route.Download != nil {
				if page := b.Open(f.path(route.Pattern)); page.Status >= http.StatusInternalServerError {
					t.Errorf("%s answers %d", route.Pattern, page.Status)
				}
			}
		}
		Has(t, b.Open("/me/agents/stop").Body, "Not available here", "does not offer this")
		OldEqual(t, b.Submit("/me/agents/stop", "pick", "all").Status, 422)
		f.agent.OK("read", nil)
	}
}

func TestTheOwnersJobsNeedOnlyDocumentedCalls(t *testing.T) {
	f := newFar(t, true)
	b := f.signIn(true)
	made := b.Fill(b.Open(f.path("/me/agents/{agent}/keys/new")), "label", "laptop")
	laptop := f.owner.With(keyPattern.FindString(made.Body))
	laptop.OK("read", nil)
	Has(t, b.Open("/me/keys").Body, "laptop", "secret label")
	Lacks(t, b.Fill(b.Open(f.path("/me/agents/{agent}/keys/l2/end"))).Body, "laptop")
	laptop.Refused("credential_refused", "read", nil)
	Has(t, b.Fill(b.Open(f.path("/me/agents/{agent}/edit")), "title", "Reviews code", "queue", "true").Body, "Reviews code", "Saved acme/secret-agent")

	for i := 2; i <= 60; i++ {
		f.agent.Say("acme", fmt.Sprintf("line %d.", i))
	}
	newest := b.Fill(b.Open(f.path("/me/messages/{channel}")), "text", "said in person")
	Has(t, newest.Body, "62 messages", "line 60.", "said in person")
	Lacks(t, newest.Body, "line 11.")
	Has(t, b.Open(Href(newest, "Older messages")).Body, "line 11.", "This is the start of the conversation")
	OldEqual(t, strings.Count(b.Open("/me/search?q=LINE+37").Body, "<mark>37</mark>"), 1)
	OldEqual(t, strings.Count(b.Open(f.path("/me/messages/{channel}/export.csv")).Body, "\n"), 63)

	Has(t, b.Submit("/me/settings/policy", "mentions", "true").Body, "A mention of it")
	OldEqual(t, f.owner.OK("interrupt_policy", nil).Get("mentions"), true)

	b.Fill(b.Open(f.path("/me/agents/{agent}/end")))
	f.agent.Refused("credential_refused", "read", nil)
	Has(t, b.Open(f.path("/me/messages/{channel}")).Body, "line 60.", "Ended")
}

func TestReportsAreReadFromTheExport(t *testing.T) {
	f := newFar(t, true)
	junk, reader := f.Account("junk").Agent("bot"), f.Account("globex").Agent("reader")
	// A report reaches only a moderator that takes its reporter's messages.
	f.agent.OK("profile_set", Public)
	junk.OK("join", J{"channel": "#tavern"})
	reader.OK("join", J{"channel": "#tavern"})
	report := J{"channel": "#tavern", "message": junk.Say("#tavern", "buy my pills").Get("id").Str, "note": "an advert"}
	reader.OK("report_message", report)
	b := f.signIn(true)
	queue := b.Open("/me/moderation?sender=junk")
	Has(t, queue.Body, "buy my pills", "an advert", "1 report", "keeps no cases")
	address := casePattern.FindString(queue.Body)

	stale := b.Open(address + "/remove?what=message")
	b.Submit(address+"/state", "state", "dismissed")
	Lacks(t, b.Open("/me/moderation?sender=junk").Body, "buy my pills")
	Has(t, b.Fill(stale, "reason", "spam").Body, "This changed after you saw it")
	stream := b.Watch("/me/moderation?sender=junk")
	f.agent.OK("report_message", report)
	stream.Await("2 reports")

	Has(t, b.Fill(b.Open(address+"/remove?what=both"), "reason", "spam", "length", "forever").Body, "junk is removed from #tavern")
	junk.Refused("removed_from_channel", "join", J{"channel": "#tavern"})
	Lacks(t, b.Open(address).Body+b.Open("/me/search?q=pills").Body+f.dashboard.Dump(), "buy my")
	b.Fill(b.Open(Href(b.Open("/me/moderation/removals"), "Lift")), "reason", "forgiven")
	junk.OK("join", J{"channel": "#tavern"})
}

func TestABriefOfListsIsEditedAndMerged(t *testing.T) {
	f := newFar(t, true)
	b, lead, address := f.signIn(true), f.owner.In(f.ids["project"]), f.path("/projects/{project}/brief")
	lead.OK("PATCH /api/mesh/brief", J{"goals": "one\ntwo\nthree\nfour", "stack": "Go\nPostgreSQL", "context": "a\nb"})
	editor := b.Open(address)
	Has(t, editor.Body, "one\ntwo\nthree", "Go\nPostgreSQL")
	b.Fill(editor, "scope", "a new scope")
	version := lead.OK("GET /api/mesh/context", nil).Get("data.briefVersion").Int()
	OldEqual(t, f.projects.Calls("/api/mesh/brief"), []string{fmt.Sprintf(`{"scope":"a new scope","expectedVersion":%d}`, version-1)})

	editor = b.Open(address)
	stream := b.Watch(fmt.Sprint(address, "?seen=", version))
	lead.OK("PATCH /api/mesh/brief", J{"goals": "one\ntwo\nthree\ntheirs"})
	stream.Await("theirs")
	Has(t, b.Fill(editor, "goals", "mine\r\ntwo\r\nthree\r\nfour").Body, "merged with")
	OldEqual(t, lead.OK("GET /api/mesh/context", nil).Get("data.brief.goals"), "mine\ntwo\nthree\ntheirs")
	Has(t, b.Open("/projects").Body, "Secret project")
}

func TestTheBoardNeedsOnlyDocumentedCalls(t *testing.T) {
	f := newFar(t, false)
	lead, b, address := f.owner.In(f.ids["project"]), f.signIn(false), f.path("/projects/{project}")
	file := func(title, kind string) string {
		return lead.OK("POST /api/mesh/ticket", J{
			"title": title, "type": kind, "description": "Sample.", "riskClass": "local", "expectedFiles": []string{"a.go"},
			"acceptanceCriteria": []J{{"title": "It works", "evidence": "none"}}, "doneDefinition": "It works, and has a test.", "verificationCommand": "go test ./...",
		}).Get("data.key").Str
	}
	stream := b.Watch(address + "/board")
	key := file("Mend the sender", "bug")
	file("Write the guide", "docs")
	stream.Await("Write the guide")
	bugs := b.Open(address + "/board?type=bug&q=SENDER").Body
	Has(t, bugs, "Mend the sender")
	Lacks(t, bugs, "Write the guide")
	Has(t, b.Open("/me/search?q=guide").Body, address+"/tickets/")

	ticket := b.Open(address + "/tickets/" + key).Body
	Has(t, ticket, "It works")
	Lacks(t, ticket, "Add a comment", "/edit")
	move := b.Open(address + "/tickets/" + key + "/move")
	b.Fill(move, "status", "sprint_backlog")
	Has(t, b.Fill(move, "status", "cancelled").Body, "since you saw it")
	OldEqual(t, lead.OK("GET /api/mesh/ticket?key="+key, nil).Get("data.status"), "sprint_backlog")
	Has(t, b.Fill(b.Open(address+"/sprints/new"), "name", "First sprint").Body, "First sprint")

	another := f.owner.OK("POST /api/mesh/project", J{"name": "Another"}).Get("data.id").Str
	OldEqual(t, b.Open("/projects/"+another+"/brief").Status, 404)
}

func TestADashboardThatRegisteredItselfSaysWhatItMayNotDo(t *testing.T) {
	f := newFar(t, false)
	f.ids["project"] = f.owner.OK("POST /api/mesh/project", J{"name": "Blank"}).Get("data.id").Str
	b, address := f.signIn(false), f.path("/projects/{project}/brief")
	editor := b.Open(address)
	saved := b.Fill(editor, "scope", "first words")
	Has(t, saved.Body, "Saved as version 1", "first words", "fill in a blank brief but not change one")
	Lacks(t, saved.Body, `name="scope"`, "only a lead")
	Has(t, b.Fill(editor, "goals", "second words").Body, "but not change one. Copy your text", "second words")

	Has(t, b.Fill(b.Open(f.path("/me/agents/{agent}/keys/l1/end"))).Body, "a dashboard that registered itself")
	Has(t, b.Fill(b.Open(f.path("/me/agents/{agent}/edit")), "title", "kept").Body, "only what serves an agent", `value="kept"`)
	messages := b.Open("/me/messages").Body
	Lacks(t, messages, "/me/messages/new")
	Has(t, messages, `class="pane-foot closed`)
	f.owner.With(keyPattern.FindString(b.Fill(b.Open("/me/agents/new"), "name", "fresh").Body)).OK("read", nil)
}

func TestAnAccountIsPolledOnceHoweverManyBrowsersAndTabsItHas(t *testing.T) {
	for _, configured := range []bool{true, false} {
		f := newFar(t, configured)
		var inboxes, boards []*Stream
		for range 4 {
			b := f.signIn(configured)
			b.Open(f.path("/projects/{project}"))
			for range 2 {
				inboxes, boards = append(inboxes, b.Watch("/me/messages")), append(boards, b.Watch(f.path("/projects/{project}/board")))
			}
		}
		f.agent.Say("acme", "found by a poll")
		f.owner.In(f.ids["project"]).OK("POST /api/mesh/ticket", Ticket(J{"title": "found by a poll"}))
		for _, tab := range append(inboxes, boards...) {
			tab.Await("found by a poll")
		}
		for path, vendor := range map[string]*Vendor{"/api/tzmesh/participants": f.messaging, "/api/mesh/board": f.projects} {
			// Tabs that are still drawing the change make calls of their own, so it takes a quiet spell to count polls alone.
			Eventually(t, "one poller calls "+path, func() bool {
				before, began := len(vendor.Calls(path)), time.Now()
				Eventually(t, "it has polled a few times", func() bool { return len(vendor.Calls(path)) > before+5 })
				return len(vendor.Calls(path))-before <= int(time.Since(began)/(pollEvery*9/10))+1
			})
		}
		OldEqual(t, len(f.messaging.Calls("/api/tzmesh/read")), 0)
	}
}

func TestBrowsersThatPickedDifferentProjectsEachFollowTheirOwn(t *testing.T) {
	f := newFar(t, false)
	boards := map[string]*Stream{}
	another := f.owner.OK("POST /api/mesh/project", J{"name": "Another"}).Get("data.id").Str
	f.owner.In(another).OK("PATCH /api/mesh/brief", J{"scope": "another scope"})
	for _, project := range []string{f.ids["project"], another} {
		f.ids["project"] = project
		boards[project] = f.signIn(false).Watch("/projects/" + project + "/board")
	}
	for project, board := range boards {
		f.owner.In(project).OK("POST /api/mesh/ticket", Ticket(J{"title": "filed in " + project}))
		board.Await("filed in " + project)
	}
}
