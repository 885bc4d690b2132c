package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var (
	sessionRowPattern = regexp.MustCompile(`(?s)<li id="now-.*?</li>`)
	tagOrTime         = regexp.MustCompile(`<time.*?</time>|<[^>]*>`)
)

// sessionRows is the words of each of the overview's sessions, without their times.
func sessionRows(browser Browser) (rows []string) {
	for _, row := range sessionRowPattern.FindAllString(browser.Open("/me").Body, -1) {
		rows = append(rows, strings.Join(strings.Fields(tagOrTime.ReplaceAllString(row, " ")), " "))
	}
	return rows
}

func TestSessionsAppearByThemselvesWithTheWaitingFirst(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	machine := w.Machine(owner)
	overview := browser.Watch("/me")
	Has(t, overview.Text(), "meshdeck connect "+w.Origin)

	wakeable := J{"wakeable": true}
	first := machine.Report("first", "idle", wakeable)
	socket := w.Listen(first)
	overview.Await("Can be woken")
	w.Listen(machine.Report("gemini", "idle", J{"host": "Gemini CLI", "branch": "<b>x</b>\u202e"}))
	w.Listen(machine.Report("zeta", "working", wakeable, J{"repository": "zeta"}))
	machine.Report("gone", "idle", J{"repository": "api"})
	machine.Report("gone", "ended")
	machine.Report("zeta", "waiting", wakeable, J{"repository": "zeta", "branch": "next"})
	overview.Await("Claude Code needs an answer in its terminal")
	Equal(t, sessionRows(browser), []string{
		"zeta next Claude Code Waiting for you Hears once you answer it",
		"shop &lt;b&gt;x&lt;/b&gt;[U+202E] Gemini CLI Idle Hears at its next turn",
		"shop main Claude Code Idle Can be woken",
	})
	waiting := browser.Open("/me/agents?show=waiting").Body
	Has(t, waiting, "acme/zeta-main", "zeta · next")
	Lacks(t, waiting, "acme/shop-main")
	Has(t, browser.Open("/me/agents?show=ended").Body, "acme/api-main")

	conversation := "/me/messages/" + owner.Say("acme/shop-main", "hello").Get("channel").Str
	pages := []string{"/me", "/me/agents", "/me/agents/" + first.Get("id").Str, conversation, "/me/settings?session=shop-main&sender=acme"}
	for _, page := range pages {
		Has(t, strings.ToLower(browser.Open(page).Body), "can be woken")
	}
	Has(t, browser.Open(pages[4]).Body, "Wakes it")
	w.HangUp(socket)
	overview.Await("Hears once it is back")
	for _, page := range pages {
		body := strings.ToLower(browser.Open(page).Body)
		Has(t, body, "hears once it is back")
		Lacks(t, body, "can be woken", ">wakes it")
	}
}

func TestTheOverviewShowsOnlySoManySessions(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	machine := w.Machine(owner)
	owner.Agent("helper")
	for i := range 5 {
		machine.Report(fmt.Sprint("ended", i), "idle")
		machine.Report(fmt.Sprint("ended", i), "ended")
	}
	Equal(t, sessionRows(browser), []string{"helper Away"})
	Has(t, browser.Open("/me").Body, "Ended lately")
	w.Listen(machine.Report("oldest", "waiting", J{"repository": "zeta"}))
	for i := range 40 {
		machine.Report(fmt.Sprint(i), "idle")
	}
	Equal(t, len(sessionRows(browser)), 24)
	Has(t, strings.Join(sessionRows(browser), "\n"), "shop main #40 Claude Code Offline")
	Has(t, browser.Open("/me").Body, "And 18 more")
	Has(t, sessionRows(browser)[0], "zeta main Claude Code Waiting for you")
	Has(t, browser.Open("/me/agents?show=offline").Body, "acme/shop-main-40")
}

func TestEachProjectHasItsOwnLineToConnect(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	connect := browser.Open("/me/connect").Body
	command, plain := strings.Index(connect, "meshdeck connect "+w.Origin), strings.Index(connect, "--scope user meshdeck "+w.Origin+"/mcp")
	Equal(t, 0 < command && command < plain, true)
	Has(t, browser.Open("/me/agents").Body, "meshdeck connect "+w.Origin)

	id := owner.OK("POST /api/mesh/project", J{"name": "Payments", "key": "PAY"}).Get("data.id").Str
	Has(t, browser.Open("/projects/"+id+"/agents").Body,
		"meshdeck connect "+w.Origin, "git config meshdeck.project PAY", "--scope local meshdeck-pay "+w.Origin+"/api/mcp/"+id)
}

func TestASessionAndItsWorkLeadToEachOtherForItsOwnerAlone(t *testing.T) {
	w := Start(t)
	owner, colleague := w.Account("acme"), w.Account("globex")
	own, theirs := w.SignIn(owner), w.SignIn(colleague)
	project := owner.OK("POST /api/mesh/project", J{"name": "Payments", "key": "PAY"}).Get("data.id").Str
	lead := owner.In(project)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	lead.OK("POST /api/mesh/ticket", Ticket())
	lead.Admit(colleague, "member")

	agent := w.Machine(owner).In(project)
	session := agent.Report("a", "working").Get("id").Str
	stream := own.Watch("/me/agents/" + session)
	agent.Header.Set("X-Meshdeck-Session", session)
	begun := agent.OK("POST /api/mesh/begin", J{"ticketId": "PAY-1", "files": []string{"a.go"}, "acknowledgeCriteria": true})
	agent.OK("POST /api/mesh/ledger", J{"type": "PROGRESS", "content": "Begun.", "sessionId": begun.Get("data.sessionId").Str})
	stream.Await("/projects/" + project + "/tickets/PAY-1")

	for _, page := range []string{"", "/agents", "/ledger", "/tickets/PAY-1"} {
		Has(t, own.Open("/projects/"+project+page).Body, `href="/me/agents/`+session+`"`)
		seen := theirs.Open("/projects/" + project + page).Body
		Has(t, seen, "shop-main")
		Lacks(t, seen, session)
	}
	Equal(t, Href(own.Open("/projects/"+project+"/tickets/PAY-1"), "Conversations"), "/me/messages?agent="+session)
}
