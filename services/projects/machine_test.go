package projects_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/projects"
)

const (
	allClaims     = "GET /api/mesh/machine/claim"
	reportSession = "POST /api/mesh/machine/session"
)

// pluginSession is one session of a machine, in the machine's project.
type pluginSession struct {
	Caller
	machine Caller
	name    string
}

func startSession(machine Caller, name string) pluginSession {
	reported := machine.Report(name, "working")
	caller := machine
	caller.ID, caller.Handle = reported.Get("id").Str, reported.Get("handle").Str
	caller.Header = http.Header{"X-Mesh-Project": {projectOf(machine)}, "X-Meshdeck-Session": {caller.ID}}
	return pluginSession{Caller: caller, machine: machine, name: name}
}

func (s pluginSession) tools() MCP { return s.Connect("/api/mcp", Sessionless) }

func (s pluginSession) end() {
	s.machine.Report(s.name, "ended")
	s.machine.OK(reportSession, J{"session": s.ID, "ended": true})
}

func agentNames(lead Caller) []string {
	return stringsOf(lead.OK("GET /api/mesh/agent", nil).Get("data.agents.#.name"))
}

func TestASessionDoesATicketInFewWords(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 1)
	machine := w.Machine(lead)
	bare := Caller{T: t, Origin: machine.Origin, Token: machine.Token}.Connect("/api/mcp", Sessionless)
	listed := listTools(t, bare)
	Equal(t, slices.Sorted(maps.Keys(listed)), slices.Sorted(maps.Keys(listTools(t, terminal(lead, Sessionless)))))
	var everyday []string
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if listed[name].Get("_meta.meshdeck/everyday").Bool() {
			everyday = append(everyday, name)
			Lacks(t, listed[name].Raw, "sessionId", "idempotencyKey")
		}
	}
	Equal(t, everyday, []string{
		"mesh_brief_get", "mesh_comment", "mesh_handoff", "mesh_ledger_add", "mesh_status", beginTool, "mesh_ticket_get", "mesh_tickets",
	})
	Has(t, bare.Refused(invalid, "mesh_status", nil), "git config meshdeck.project")
	Has(t, machine.Connect("/api/mcp", Sessionless).Refused(invalid, "mesh_status", nil), "X-Meshdeck-Session")

	tools := startSession(machine, "one").tools()
	Equal(t, tools.OK("mesh_status", nil).Raw, `{"project":"Payments","ready":["PAY-1: Add retry"],"next":"Read mesh_brief_get."}`)
	Equal(t, tools.OK("mesh_brief_get", nil).Raw, `{"briefVersion":1,"scope":"Payments"}`)
	Equal(t, tools.OK("mesh_tickets", nil).Raw, `[{"key":"PAY-1","title":"Add retry","status":"backlog"}]`)
	Has(t, tools.Refused(invalid, "mesh_ledger_add", J{"type": "PROGRESS", "content": "x"}), "no ticket in progress", beginTool)
	Has(t, tools.Refused("ACKNOWLEDGE_CRITERIA", beginTool, J{"ticketId": "PAY-1", "files": []string{"a"}}),
		"It retries", "acknowledgeCriteria: true")
	Equal(t, tools.OK(beginTool, beginRequest("PAY-1", "send.go")).Raw, `{"begun":"PAY-1"}`)
	Equal(t, tools.OK("mesh_status", nil).Raw, `{"project":"Payments","ticket":"PAY-1: Add retry","claimed":["send.go"]}`)
	Has(t, tools.OK("mesh_ledger_add", J{"type": "TESTED", "content": "FAIL"}).Get("next").Str, "recorded as a failure")
	for range 2 {
		entry := J{"type": "TESTED", "content": "ok", "result": "passed", "idempotencyKey": "entry"}
		Equal(t, tools.OK("mesh_ledger_add", entry).Raw, `{"logged":"PAY-1"}`)
	}
	for range 2 {
		report := J{"summary": "Done.", "idempotencyKey": "handoff"}
		Equal(t, tools.OK("mesh_handoff", report).Raw, `{"ticket":"PAY-1","status":"in_review"}`)
	}
	ticket := tools.OK("mesh_ticket_get", J{"key": "PAY-1"})
	Equal(t, stringsOf(ticket.Get("ledger")), []string{"TESTED failed: FAIL", "TESTED passed: ok"})
	Equal(t, ticket.Get("assignee").Str, "acme/shop-main")
	Equal(t, regexp.MustCompile(`[0-9a-f]{8}-|\d\d:\d\d`).FindString(ticket.Raw), "")
	tools.OK("mesh_ticket_create", Ticket())
}

func TestEachSessionIsAnAgentThatOnlyItsPersonCanPlace(t *testing.T) {
	w, lead, paired := projectWithAgent(t, 3)
	member := lead.Admit(w.Account("globex"), "member")
	machine, theirMachine := w.Machine(lead), w.Machine(member)
	first, second, theirs := startSession(machine, "one"), startSession(machine, "two"), startSession(theirMachine, "one")
	first.OK(begin, beginRequest("PAY-1", "web/"))
	first.OK(begin, beginRequest("PAY-3", "web/a.go"))
	Has(t, second.tools().Refused("CONFLICT", beginTool, beginRequest("PAY-2", "web/a.go")), "tzmesh_send to acme/shop-main.")
	for name, other := range map[string]Caller{"another person": theirs.Caller, "a key": paired} {
		t.Run(name, func(t *testing.T) {
			refusal := other.For(t).Do(begin, beginRequest("PAY-2", "web/b.go"))
			Equal(t, refusal.Get("error.details.conflicts.#.[agent,person]").Raw, `[["acme/shop-main","acme"]]`)
			Lacks(t, refusal.Raw, first.ID, "tzmesh_send")
		})
	}
	theirs.Refused("CONFLICT", begin, with(beginRequest("PAY-1", "c.go"), "takeOver", true))
	second.Refused("CONFLICT", updateTicket, J{"ticketId": "PAY-1", "status": "backlog"})

	for _, call := range []string{"agent", "claim", "ledger", "overview", "ticket?key=PAY-1"} {
		t.Run(call, func(t *testing.T) {
			Has(t, lead.For(t).OK("GET /api/mesh/"+call, nil).Raw, first.ID)
			Lacks(t, member.For(t).OK("GET /api/mesh/"+call, nil).Raw, first.ID)
		})
	}
	Equal(t, machine.OK(allClaims, nil).Get("data.projects.#.[key,claims.#.file,claims.0.session]").Raw,
		`[["PAY",["web/","web/a.go"],"`+first.ID+`"]]`)
	Lacks(t, theirMachine.OK(allClaims, nil).Raw, first.ID)
	Equal(t, w.Machine(w.Account("initech")).OK(allClaims, nil).Get("data.projects").Raw, "[]")
	work := "GET /api/mesh/project/session?id=" + first.ID
	Equal(t, lead.OK(work, nil).Get("data.projects.#.[projectName,ticketKey]").Raw, `[["Payments","PAY-3"]]`)
	Equal(t, member.OK(work, nil).Get("data.projects").Raw, "[]")

	posing := theirs.With(machine.Token)
	posing.Refused("NOT_FOUND", getContext, nil)
	theirMachine.Refused("NOT_FOUND", reportSession, J{"session": first.ID})
	theirMachine.OK(reportSession, J{"session": first.ID, "ended": true})
	Equal(t, heldFiles(lead), []string{"web/", "web/a.go"})

	first.OK(logEntry, J{"type": "TESTED", "content": "ok"})
	first.OK(handoff, J{"moduleName": "m", "summary": "s"})
	second.Refused("FORBIDDEN", updateTicket, J{"ticketId": "PAY-3", "status": "done"})
	Check(t, pgx.BeginFunc(t.Context(), w.DB.Projects, func(tx pgx.Tx) error { return projects.Rename(t.Context(), tx, lead.ID, "apex") }))
	Equal(t, lead.OK(getTicket+"PAY-1", nil).Get("data.assignee").Str, "apex/shop-main")
}

func TestASessionsWorkOutlastsItsEnd(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 2)
	machine := w.Machine(lead)
	first := startSession(machine, "one")
	first.HandIn("PAY-1")
	agentID := first.OK(getContext, nil).Get("data.agent.id").Str
	first.OK(begin, beginRequest("PAY-2", "b.go"))
	first.end()
	first.Refused("NOT_FOUND", getContext, nil)
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Add jitter"})
	Equal(t, heldFiles(lead), nil)
	Equal(t, agentNames(lead), []string{"acme's AI tool", "builder"})

	w.SQL(`UPDATE messaging.participants SET ended_at = ended_at - interval '2 hours'`)
	next := startSession(machine, "two")
	Equal(t, next.Handle, first.Handle)
	tools := next.tools()
	Equal(t, tools.OK("mesh_status", nil).Get("left.0").Str, "PAY-1: Add retry (acme/shop-main, ended)")
	Has(t, tools.Refused("CONFLICT", beginTool, beginRequest("PAY-1", "a.go")), "has ended", "takeOver: true")
	tools.OK(beginTool, with(beginRequest("PAY-1", "a.go"), "takeOver", true))
	seen := J{"seen": tools.FromPeople("mesh_status", nil).Get("notes.#.id").Value()}
	Equal(t, tools.OK("mesh_status", seen).Get("[claimed,notes]").Raw, `[["PAY-1","a.go"],["Person acme on PAY-1: Add jitter"]]`)

	resumed := startSession(machine, "one")
	status := resumed.OK(getContext, nil).Get("data")
	Equal(t, status.Get("agent.id").Str, agentID)
	Equal(t, stringsOf(status.Get("resume.filesToClaim")), []string{"b.go"})
	Has(t, status.Get("coordinatorNotes.0.text").Str, "took over PAY-1")
	Equal(t, len(agentNames(lead)), 4)
	Equal(t, lead.OK(getTicket+"PAY-2", nil).Get("data.assignee").Str, resumed.Handle)
	tools.OK(beginTool, with(beginRequest("PAY-2", "b.go"), "takeOver", true))
	Has(t, resumed.Refused("CONFLICT", logEntry, J{"type": "PROGRESS", "content": "x"}), "took over PAY-2")
	resumed.OK(begin, with(beginRequest("PAY-2", "b.go"), "takeOver", true))
	Lacks(t, resumed.OK(getContext, nil).Raw, "took over PAY-2")

	lead.OK("POST /api/mesh/agent/suspend", J{"id": agentID})
	Has(t, tools.Refused("CONFLICT", beginTool, with(beginRequest("PAY-2", "b.go"), "takeOver", true)), "which is suspended")
}

func TestOnlyLiveSessionsCountTowardsTheLimit(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 0)
	machine := w.Machine(lead)
	first, second := startSession(machine, "one"), startSession(machine, "two")
	first.OK(getContext, nil)
	w.SQL(`INSERT INTO projects.agents (project_id, account_id, name, platform, role, session_id, last_call)
		SELECT id, 'a_other', 'a' || n, 'plugin', 'generator', n, now() FROM projects.projects, generate_series(1, 197) n`)
	Has(t, second.Refused(invalid, getContext, nil), "200 agents")
	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '25 hours' WHERE session_id = $1`, first.ID)
	second.OK(getContext, nil)
	Check(t, projects.New(t.Context(), projects.Config{Config: rest.Config{DB: w.DB.Projects}}).Sweep(t.Context()))
	Equal(t, w.Count(`SELECT count(*) FROM projects.agents WHERE dormant`), 1)
	first.OK(getContext, nil)
	Equal(t, slices.Contains(agentNames(lead), first.Handle), true)
}

func TestStoppingAPersonStopsTheirSessions(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 1)
	member := lead.Admit(w.Account("globex"), "member")
	machine := w.Machine(member)
	session := startSession(machine, "one")
	session.OK(begin, beginRequest("PAY-1", "a.go"))
	agents := lead.OK("GET /api/mesh/agent", nil).Get("data.agents")
	tool, own := J{"id": agents.Get(`#(platform=="oauth").id`).Str}, J{"id": agents.Get(`#(platform=="plugin").id`).Str}
	Has(t, lead.Refused(invalid, "POST /api/mesh/agent/end", own), "has no key")

	lead.OK("POST /api/mesh/agent/suspend", tool)
	Equal(t, heldFiles(lead), nil)
	session.Refused("AGENT_SUSPENDED", getContext, nil)
	startSession(machine, "two").Refused("AGENT_SUSPENDED", getContext, nil)
	Has(t, lead.Refused("CONFLICT", "POST /api/mesh/agent/reinstate", own), "globex's AI tool")
	lead.OK("POST /api/mesh/agent/reinstate", tool)
	session.OK(begin, beginRequest("PAY-1", "a.go"))

	events := machine.Events("/api/mesh/events")
	lead.OK(removeMember, J{"id": member.ID})
	events.Await(`"kind":"project"`)
	Equal(t, heldFiles(lead), nil)
	Equal(t, lead.OK(getTicket+"PAY-1", nil).Get("data.status").Str, "backlog")
	session.Refused("NOT_FOUND", getContext, nil)
	Equal(t, machine.OK(allClaims, nil).Get("data.projects").Raw, "[]")

	events = machine.Events("/api/mesh/events")
	lead.Admit(member, "member")
	events.Await(`"kind":"project"`)
	session.OK(begin, beginRequest("PAY-1", "a.go"))
}

func TestAMachineRenewsClaimsAndHearsOfEveryChangeToThem(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 1)
	machine := w.Machine(lead)
	session := startSession(machine, "one")
	announced := func(change func()) {
		t.Helper()
		events := machine.Events("/api/mesh/events")
		change()
		events.Await(`"kind":"claim","id":"` + projectOf(lead))
	}
	age := func() { w.SQL(`UPDATE projects.agents SET last_call = last_call - interval '20 minutes'`) }
	claim := func() { session.OK(begin, beginRequest("PAY-1", "a.go")) }

	announced(claim)
	age()
	machine.OK(reportSession, J{"session": session.ID})
	age()
	Equal(t, heldFiles(lead), []string{"a.go"})
	announced(func() {
		age()
		Check(t, projects.New(t.Context(), projects.Config{Config: rest.Config{DB: w.DB.Projects}}).Sweep(t.Context()))
	})
	claim()
	age()
	age()
	machine.OK(reportSession, J{"session": session.ID})
	Equal(t, heldFiles(lead), nil)
	claim()
	announced(session.end)
	machine.Refused(invalid, reportSession, nil)
}
