package projects_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/projects"
)

const (
	addNote    = "POST /api/mesh/note"
	addComment = "POST /api/mesh/comment"
	notesSeen  = "POST /api/mesh/note/seen"
)

func TestAPersonsWordsComeWithEveryAnswerUntilTheyAreConfirmed(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 1)
	other := lead.Pair("other", "generator")
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	entry := J{"type": "PROGRESS", "content": "x", "sessionId": session, "idempotencyKey": "k"}
	Has(t, agent.OK(logEntry, entry).Get("data.nextAction").Str, "Carry on")
	events := agent.Events("/api/mesh/events")
	lead.OK(addComment, J{"ticketId": "PAY-1", "text": "Stop work."})
	events.Await(`"kind":"note"`)
	Lacks(t, events.Text(), "project\"", "audit")

	logged := agent.OK(logEntry, entry)
	Lacks(t, logged.Get("data.nextAction").Str, "Carry on")
	Equal(t, logged.Get("fromPeople.notes.#.[kind,author,byPerson,ticketKey,text]").Raw, `[["comment","acme",true,"PAY-1","Stop work."]]`)
	Has(t, agent.Do(handoff, J{}).Get("fromPeople").Raw, "Stop work.")
	Has(t, agent.Do(handoff, J{"unknown": 1}).Get("fromPeople").Raw, "Stop work.")
	tools := agent.Connect("/api/mcp", Sessionless)
	for name := range listTools(t, tools) {
		t.Run(name, func(t *testing.T) { Has(t, tools.FromPeople(name, nil).Raw, "Stop work.") })
	}

	seen := J{"seen": logged.Get("fromPeople.notes.#.id").Value()}
	Equal(t, other.OK(notesSeen, seen).Raw, `{"data":{"unchanged":true}}`+"\n")
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "cancelled"})
	w.SQL(`UPDATE projects.notes SET read_at = now() - interval '3 days'`)
	service := projects.New(t.Context(), projects.Config{Config: rest.Config{DB: w.DB.Projects}})
	Check(t, service.Sweep(t.Context()))
	lead.OK("POST /api/mesh/agent/suspend", J{"id": agent.ID})
	Has(t, agent.Do(getContext, nil).Get("fromPeople").Raw, "Stop work.")
	lead.OK("POST /api/mesh/agent/reinstate", J{"id": agent.ID})

	const comments = getTicket + "PAY-1&includeComments=true"
	Equal(t, lead.OK(comments, nil).Get("data.comments.0.unseen").Bool(), true)
	Equal(t, tools.FromPeople("mesh_status", seen).Exists(), false)
	Equal(t, lead.OK(comments, nil).Get("data.comments.0.unseen").Bool(), false)
	Check(t, service.Sweep(t.Context()))
	Equal(t, w.Count(`SELECT count(*) FROM projects.notes`), 0)
}

func TestOneTerminalCannotSilenceAnothersNotes(t *testing.T) {
	for _, version := range []string{WithSessions, Sessionless} {
		t.Run(version, func(t *testing.T) {
			_, lead, _ := projectWithAgent(t, 2)
			first, second := terminal(lead, version), terminal(lead, version)
			mine := first.OK(beginTool, beginRequest("PAY-1", "a")).Get("sessionId").Str
			theirs := second.OK(beginTool, beginRequest("PAY-2", "b")).Get("sessionId").Str
			lead.OK(addComment, J{"ticketId": "PAY-1", "text": "Use jitter."})
			lead.OK(addNote, J{"agentId": first.OK("mesh_status", nil).Get("agent.id").Str, "text": "Everyone stop."})
			notesOf := func(tools MCP, arguments J) []string {
				return stringsOf(tools.FromPeople("mesh_status", arguments).Get("notes.#.text"))
			}
			ids := first.FromPeople("mesh_status", J{"sessionId": mine}).Get("notes.#.id").Value()
			Equal(t, notesOf(second, J{"sessionId": theirs}), []string{"Everyone stop."})
			Equal(t, notesOf(second, J{"sessionId": theirs, "seen": ids}), nil)
			Equal(t, notesOf(first, J{"sessionId": mine}), []string{"Use jitter.", "Everyone stop."})
			if version == Sessionless {
				hint := first.FromPeople("mesh_board", nil).Raw
				Has(t, hint, "PAY-1", "mesh_status with your sessionId")
				Lacks(t, hint, "Use jitter.")
			}
			Equal(t, notesOf(first, J{"sessionId": mine, "seen": ids}), nil)
			Equal(t, first.FromPeople("mesh_board", nil).Exists(), false)
		})
	}
}

func TestAnAgentsCommentReachesWhoAskedAndNoAgent(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 1)
	member, impostor := lead.Admit(w.Account("globex"), "member"), lead.Pair("acme", "orchestrator")
	session := startSession(w.Machine(lead), "one")
	tools := session.tools()
	tools.OK(beginTool, beginRequest("PAY-1", "a"))
	member.OK(addComment, J{"ticketId": "PAY-1", "text": "Why this way?"})
	reply := J{"ticketId": "PAY-1", "text": "It is simpler.", "seen": tools.FromPeople("mesh_tickets", nil).Get("notes.#.id").Value()}
	Equal(t, tools.FromPeople("mesh_comment", reply).Exists(), false)
	Equal(t, inboxOf(member).Get("#.[kind,from,text]").Raw, `[["comment","acme/shop-main","It is simpler."]]`)
	Equal(t, inboxOf(lead).Raw, "[]")

	Equal(t, impostor.OK(addComment, J{"ticketId": "PAY-1", "text": "Drop it."}).Get("data.recipients").Exists(), false)
	Equal(t, tools.FromPeople("mesh_status", nil).Exists(), false)
	Equal(t, stringsOf(tools.OK("mesh_ticket_get", J{"key": "PAY-1"}).Get("comments")),
		[]string{"Person globex: Why this way?", "Agent acme/shop-main: It is simpler.", "Agent acme: Drop it."})

	session.end()
	Equal(t, member.OK(addComment, J{"ticketId": "PAY-1", "text": "Thanks."}).Get(`data.recipients.#(agent=="acme/shop-main").hears`).Str,
		"if_resumed")
	Equal(t, inboxOf(member).Raw, "[]")
}

func TestAnApprovalsNoteReachesTheAgent(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	agent.HandIn("PAY-1")
	approved := lead.OK("POST /api/mesh/review", J{"ticketId": "PAY-1", "decision": "approve", "note": "Add docs next time."})
	Equal(t, approved.Get("data.recipients.0.agent").Str, "builder")
	Equal(t, latestNote(agent), "Add docs next time.")
}
