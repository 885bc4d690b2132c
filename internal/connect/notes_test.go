package connect_test

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// awaitWake is listen with the whole answer.
func (s terminal) awaitWake() <-chan aitool.Answer {
	event := s.base
	event.Kind = aitool.Listening
	return Later(func() aitool.Answer {
		reply, _ := daemon.Ask(s.t.Context(), s.dir, daemon.Request{Event: &event})
		return reply.Answer
	})
}

// confirmNotes reads the notes that come with the status, confirms them, and returns them.
func (s terminal) confirmNotes() string {
	s.t.Helper()
	reply, err := daemon.Ask(s.t.Context(), s.dir, daemon.Request{Call: &daemon.Call{From: s.base, Name: "mesh_status"}})
	Check(s.t, err)
	notes := gjson.Get(reply.Result.Content[1].(*mcp.TextContent).Text, "fromPeople.notes")
	s.ok("mesh_status", J{"seen": notes.Get("#.id").Value()})
	return notes.Raw
}

func TestAPersonsCommentWakesTheTicketsSessionAlone(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	laptop, folder := o.laptop(o.owner), clone(t, shopRemote)
	session := laptop.open("claude", "holder", folder)
	session.begin("SHOP-1", "cart.go")
	other := laptop.open("claude", "other", folder)
	other.begin("SHOP-2", "limit.go")
	otherWoken := other.awaitWake()
	comment := func(by Caller, text string) string {
		return by.OK("POST /api/mesh/comment", J{"ticketId": "SHOP-1", "text": text}).Get("data.recipients.0.hears").Str
	}

	woken := session.awaitWake()
	o.awaitSession("shop-main", "idle", true)
	Equal(t, comment(o.lead, "Stop work."), "now")
	Equal(t, Receive(t, woken).Text(), aitool.NotesNudgeText)
	Has(t, session.confirmNotes(), "Stop work.")
	Equal(t, session.event(aitool.Working), false)

	o.awaitSession("shop-main", "working", false)
	Equal(t, comment(o.lead, "Use a queue."), "after_tool_call")
	Eventually(t, "a tool call's end nudges", func() bool { return session.event(aitool.Working) })
	Equal(t, session.event(aitool.Working), false)
	Has(t, session.confirmNotes(), "Use a queue.")
	session.event(aitool.Idle)
	woken = session.awaitWake()
	o.awaitSession("shop-main", "idle", true)
	Equal(t, len(woken), 0)

	o.network.setDown(true)
	direct := o.lead
	direct.Origin = "http://" + o.network.server
	comment(direct, "While you were away.")
	o.network.setDown(false)
	Equal(t, Receive(t, woken).Text(), aitool.NotesNudgeText)
	Has(t, session.confirmNotes(), "While you were away.")
	Equal(t, len(otherWoken), 0)
}
