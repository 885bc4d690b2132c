package projects_test

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const beginTool = "mesh_ticket_begin"

func projectOf(c Caller) string { return c.Header.Get("X-Mesh-Project") }

// terminal is one more AI tool under a person's token.
func terminal(person Caller, version string) MCP {
	return Caller{T: person.T, Origin: person.Origin, Token: person.Token}.Connect("/api/mcp/"+projectOf(person), version)
}

// with adds one argument.
func with(arguments J, name string, value any) J {
	arguments[name] = value
	return arguments
}

func heldFiles(lead Caller) []string {
	return stringsOf(lead.OK("GET /api/mesh/claim", nil).Get("data.claims.#.file"))
}

func TestTwoTerminalsUnderOneSignInKeepTheirOwnWork(t *testing.T) {
	for _, version := range []string{WithSessions, Sessionless} {
		t.Run(version, func(t *testing.T) {
			_, lead, _ := projectWithAgent(t, 2)
			first, second := terminal(lead, version), terminal(lead, version)
			session := first.OK(beginTool, beginRequest("PAY-1", "a.go")).Get("sessionId").Str
			// asFirst adds what the first terminal must say to be known.
			asFirst := func(arguments J) J {
				if version == Sessionless {
					arguments["sessionId"] = session
				}
				return arguments
			}
			Has(t, second.Refused("CONFLICT", beginTool, beginRequest("PAY-2", "a.go")), "a.go is claimed by acme's AI tool for PAY-1")

			status := second.OK("mesh_status", nil)
			Equal(t, status.Get("resume.activeTicket").Raw, "null")
			Equal(t, status.Get("resume.otherSessions.#.[ticket.key,state]").Raw, `[["PAY-1","active"]]`)
			Has(t, status.Get("resume.nextAction").Str, "Another session", "takeOver: true")
			Lacks(t, status.Raw, session)
			refusal := second.Refused("CONFLICT", beginTool, beginRequest("PAY-1", "a.go"))
			Has(t, refusal, "another session", "takeOver: true")
			Lacks(t, refusal, session)
			second.Refused("CONFLICT", "mesh_ticket_update", J{"ticketId": "PAY-1", "status": "backlog"})
			second.Refused("CONFLICT", "mesh_ticket_update", J{"ticketId": "PAY-1", "unassign": true})
			second.Refused("CONFLICT", "mesh_ticket_acknowledge", J{"ticketId": "PAY-1"})
			own := second.OK(beginTool, beginRequest("PAY-2", "b.go")).Get("sessionId").Str
			second.Refused("CONFLICT", "mesh_handoff", J{"moduleName": "m", "summary": "s", "sessionId": own, "ticketId": "PAY-1"})

			Equal(t, first.OK(beginTool, asFirst(beginRequest("PAY-1", "c.go"))).Get("sessionId").Str, session)
			resume := first.OK("mesh_status", asFirst(J{})).Get("resume")
			Equal(t, resume.Get("sessionId").Str, session)
			Equal(t, stringsOf(resume.Get("claimedFiles")), []string{"a.go", "c.go"})
			first.OK("mesh_ticket_update", asFirst(J{"ticketId": "PAY-1", "status": "blocked"}))

			taken := second.OK(beginTool, with(beginRequest("PAY-1", "d.go"), "takeOver", true)).Get("sessionId").Str
			Equal(t, taken != session, true)
			Equal(t, heldFiles(lead), []string{"a.go", "b.go", "c.go", "d.go"})
			entry := J{"type": "PROGRESS", "content": "x", "sessionId": session}
			Has(t, first.Refused("CONFLICT", "mesh_ledger_add", entry), "Another session took over PAY-1")
			Has(t, first.Refused("CONFLICT", beginTool, with(beginRequest("PAY-1", "a.go"), "sessionId", session)), "took over PAY-1")
			Has(t, first.OK("mesh_status", J{"sessionId": session}).Get("resume.nextAction").Str, "took over PAY-1")
			second.OK("mesh_ledger_add", with(entry, "sessionId", taken))
		})
	}
}

func TestATerminalThatReconnectsGetsItsReworkAndNoOtherDoes(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 1)
	session := terminal(lead, WithSessions).OK(beginTool, beginRequest("PAY-1", "a.go")).Get("sessionId").Str
	again, other := terminal(lead, WithSessions), terminal(lead, WithSessions)
	again.OK("mesh_ledger_add", J{"type": "TESTED", "content": "ok", "sessionId": session})
	again.OK("mesh_handoff", J{"moduleName": "m", "summary": "s", "sessionId": session})
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Add jitter"})

	Lacks(t, other.OK("mesh_status", nil).Raw, "Add jitter", session)
	status := again.OK("mesh_status", nil)
	Equal(t, status.Get("coordinatorNotes.0.text").Str, "Add jitter")
	Equal(t, stringsOf(status.Get("resume.claimedFiles")), []string{"a.go"})

	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "backlog"})
	Equal(t, other.OK(beginTool, beginRequest("PAY-1", "a.go")).Get("sessionId").Str != session, true)
	again.Refused("CONFLICT", "mesh_ledger_add", J{"type": "PROGRESS", "content": "x", "sessionId": session})
}

func TestABusyTerminalRenewsOnlyItsOwnClaims(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 2)
	dead, busy := terminal(lead, WithSessions), terminal(lead, WithSessions)
	dead.OK(beginTool, beginRequest("PAY-1", "a.go"))
	busy.OK(beginTool, beginRequest("PAY-2", "b.go"))
	for range 2 {
		w.SQL(`UPDATE projects.sessions SET last_call = last_call - interval '20 minutes'`)
		busy.OK("mesh_board", nil)
	}
	Equal(t, heldFiles(lead), []string{"b.go"})
	Equal(t, busy.OK("mesh_status", nil).Get("resume.otherSessions.0.state").Str, "idle")
	Has(t, busy.Refused("CONFLICT", beginTool, beginRequest("PAY-1", "a.go")), "last called 40 minutes ago")
	Equal(t, stringsOf(dead.OK("mesh_status", nil).Get("resume.filesToClaim")), []string{"a.go"})
}

func TestAScriptBeginsAgainWithNoSessionID(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 4)
	session := lead.OK(begin, beginRequest("PAY-1", "a.go")).Get("data.sessionId").Str
	Equal(t, lead.OK(begin, beginRequest("PAY-1", "b.go")).Get("data.sessionId").Str, session)
	lead.Refused("CONFLICT", begin, beginRequest("PAY-2", "a.go"))
	Has(t, agent.Refused("CONFLICT", begin, with(beginRequest("PAY-1", "c.go"), "takeOver", true)), "only between one person's own")
	agent.OK(begin, beginRequest("PAY-3", "c.go"))
	agent.OK(begin, beginRequest("PAY-4", "c.go"))
}

func TestWorkInProgressAtAnUpgradeCarriesOn(t *testing.T) {
	_, lead := withReleasedWork(t, `
		INSERT INTO agents (project_id, account_id, name, platform, role, last_call)
		SELECT project_id, account_id, 'acme''s AI tool', 'oauth', 'generator', now() FROM members;
		UPDATE tickets SET status = 'in_progress', assignee_id = (SELECT id FROM agents WHERE platform = 'oauth'),
			criteria = '[{"title": "It works", "evidence": "none"}]'
		WHERE number IN (8, 9);
		INSERT INTO sessions SELECT 'sess_' || number, assignee_id, id FROM tickets WHERE number IN (8, 9);
		INSERT INTO claims (project_id, folded, file, agent_id, ticket_id)
		SELECT project_id, 'web', 'web', assignee_id, id FROM tickets WHERE number IN (8, 9)`)
	Equal(t, heldFiles(lead), []string{"web"})
	first := terminal(lead, WithSessions)
	first.Refused("CONFLICT", beginTool, beginRequest("PAY-8", "a.go"))
	first.OK("mesh_ledger_add", J{"type": "PROGRESS", "content": "x", "sessionId": "sess_8"})
	Equal(t, first.OK(beginTool, beginRequest("PAY-8", "web", "a.go")).Get("sessionId").Str, "sess_8")
	first.Refused("CONFLICT", beginTool, beginRequest("PAY-2", "web/page.go"))
}

func TestFoldersAndGlobsConflictBothWays(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 2)
	other := lead.Pair("other", "generator")
	putBack := func(key string) { lead.OK(updateTicket, J{"ticketId": key, "status": "backlog"}) }
	for _, pair := range [][2]string{{"web/", "web/page.go"}, {"src/**/*.ts", "src/a/b.ts"}, {"src/**/*.ts", "SRC/a"}} {
		for i := range pair {
			held, asked := pair[i], pair[1-i]
			t.Run(held+" then "+asked, func(t *testing.T) {
				agent.For(t).OK(begin, beginRequest("PAY-1", held))
				Has(t, other.For(t).Refused("CONFLICT", begin, beginRequest("PAY-2", asked)), held+" is claimed by builder", asked)
			})
			putBack("PAY-1")
		}
	}

	session := agent.OK(begin, beginRequest("PAY-1", "src/**/*.ts", "web/a.go", "lib/")).Get("data.sessionId").Str
	expected := []string{"lib/a.go", "main.go", "src/a/b.ts", "src/b.go", "Web/"}
	lead.OK(editTicket, J{"ticketId": "PAY-2", "expectedFiles": expected})
	other.OK(begin, beginRequest("PAY-2", "src/**/*.go"))
	Equal(t, stringsOf(other.OK(getContext, nil).Get("data.conflictRisk.#.file")), []string{"lib/", "src/**/*.ts", "web/a.go"})
	Equal(t, stringsOf(agent.OK(getContext, nil).Get("data.collisionWarnings.#.file")), []string{"Web/", "lib/a.go", "src/a/b.ts"})

	agent.OK(logEntry, J{"type": "TESTED", "content": "ok", "sessionId": session})
	agent.OK(handoff, J{"moduleName": "m", "summary": "s", "sessionId": session})
	other.OK(begin, beginRequest("PAY-2", "web/", "lib/a.go"))
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Again"})
	Equal(t, stringsOf(agent.OK(getContext, nil).Get("data.resume.filesToClaim")), []string{"web/a.go", "lib/"})
}

func TestAnAbsolutePathIsMadeRelativeOrRefused(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 2)
	other := lead.Pair("other", "generator")
	agent.OK(begin, beginRequest("PAY-1", "cmd/main.go"))
	for file, root := range map[string]string{
		"/home/dev/repo/cmd/main.go": "/home/dev/repo/", "~/repo/cmd/main.go": "~/repo", `C:\Repo\cmd\main.go`: "c:/repo",
		"file:///repo/x/../cmd/": "/repo", "/cmd/main.go": "/",
	} {
		t.Run(file, func(t *testing.T) {
			other := other.For(t)
			Has(t, other.Refused(invalid, begin, beginRequest("PAY-2", file)), "absolute path")
			Has(t, other.Refused(invalid, begin, with(beginRequest("PAY-2", file), "root", "/home/dev/rep")), "outside")
			Has(t, other.Refused("CONFLICT", begin, with(beginRequest("PAY-2", file), "root", root)), "cmd/main.go is claimed")
		})
	}
	other.Header = http.Header{"X-Mesh-Root": {"/home/d%C3%A9v/my%20repo"}}
	other.Refused(invalid, begin, beginRequest("PAY-2", "/home/dév/my repo/../cmd/main.go"))
	other.OK(begin, beginRequest("PAY-2", "/home/dév/my repo/a.go", "~backup"))
	Equal(t, heldFiles(lead), []string{"a.go", "cmd/main.go", "~backup"})
	for _, bad := range []string{"%zz", "/%00", "relative"} {
		t.Run(bad, func(t *testing.T) {
			other := other.For(t)
			other.Header = http.Header{"X-Mesh-Root": {bad}}
			Has(t, other.Refused(invalid, getContext, nil), "X-Mesh-Root")
		})
	}
}

func TestEachProjectHasItsOwnAddress(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 0)
	payments, shop := "/api/mcp/"+projectOf(lead), "/api/mcp/"+lead.OK(createProject, J{"name": "Shop"}).Get("data.id").Str
	projectAt := func(c Caller, path string) string {
		c.Header = nil
		return c.Connect(path, Sessionless).OK("mesh_status", nil).Get("project.name").Str
	}
	Equal(t, projectAt(lead, shop), "Shop")
	Equal(t, projectAt(agent, payments), "Payments")
	Equal(t, lead.Do("POST "+shop, nil).Status, http.StatusBadRequest)

	tool := w.Tool(lead, "/api/mcp", "project", projectOf(lead), "access", "write")
	Equal(t, projectAt(tool, payments), "Payments")
	Equal(t, projectAt(tool, "/api/mcp"), "Payments")
	refused := tool.Do("POST "+shop, nil)
	Equal(t, refused.Status, http.StatusUnauthorized)
	Has(t, refused.Header.Get("WWW-Authenticate"), "/.well-known/oauth-protected-resource"+shop+`"`)
}

func TestTheTypicalSessionOnANewProject(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 0)
	tool := terminal(lead, Sessionless)
	batch := tool.OK("mesh_ticket_batch", J{"tickets": []J{Ticket(), Ticket()}})
	Equal(t, batch.Raw, `{"created":[{"key":"PAY-1"},{"key":"PAY-2"}],"errors":[]}`)
	ready := func() []string { return stringsOf(tool.OK("mesh_tickets", J{"status": "sprint_backlog"}).Get("#.key")) }
	Equal(t, ready(), []string{"PAY-1", "PAY-2"})
	lead.OK(updateTicket, J{"ticketId": "PAY-2", "status": "sprint_backlog"})
	Equal(t, ready(), []string{"PAY-2"})

	session := tool.OK(beginTool, beginRequest("PAY-2", "a.go")).Get("sessionId").Str
	report := J{"moduleName": "m", "summary": "s", "sessionId": session}
	tool.Refused("LEDGER_STALE", "mesh_handoff", report)
	tool.OK("mesh_ledger_add", J{"type": "TESTED", "content": "ok", "sessionId": session})
	Equal(t, tool.OK("mesh_status", nil).Get("complianceNote").Exists(), false)
	tool.OK("mesh_handoff", report)
	Has(t, tool.OK("mesh_status", nil).Get("complianceNote").Str, "0 of your last 1", "limits nothing")
}

// listTools gives each tool as JSON, by name.
func listTools(t *testing.T, connection MCP) map[string]gjson.Result {
	list, err := connection.ListTools(t.Context(), nil)
	Check(t, err)
	tools := map[string]gjson.Result{}
	for _, tool := range list.Tools {
		data, err := api.Marshal(tool)
		Check(t, err)
		tools[tool.Name] = gjson.ParseBytes(data)
	}
	return tools
}

func TestEveryTextArgumentHasALengthOrItsValues(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 0)
	var check func(path string, schema gjson.Result)
	check = func(path string, schema gjson.Result) {
		for name, property := range schema.Get("properties").Map() {
			isFree := name == "cursor" || name == "startDate" || name == "endDate"
			if property.Get("type").Str == "string" && !isFree && !property.Get("maxLength").Exists() && !property.Get("enum").Exists() {
				t.Errorf("%s.%s has neither", path, name)
			}
			check(path+"."+name, property)
			check(path+"."+name, property.Get("items"))
		}
	}
	tools := listTools(t, terminal(lead, Sessionless))
	for name, tool := range tools {
		check(name, tool.Get("inputSchema"))
	}
	Equal(t, tools["mesh_ticket_create"].Get("inputSchema.[required,properties.draft.type]").Raw, `[["title"],"boolean"]`)
	Equal(t, tools["mesh_ticket_create"].Get("inputSchema.properties.riskClass.enum").Raw, `["local","shared-state","irreversible"]`)
}
