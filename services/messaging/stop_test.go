package messaging_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var all = J{"all": true}

func named(ids ...string) J { return J{"participants": ids} }

func nextLine(t *testing.T, socket *websocket.Conn) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	_, line, err := socket.Read(ctx)
	Check(t, err)
	return string(line)
}

func TestAStoppedToolCannotComeBackAsAnother(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	signIn := w.Tool(acme, "/mcp")
	acme = w.AsNewestBrowser(acme)
	bot := acme.Agent("bot")
	first, sibling := signIn.Connect("/mcp", WithSessions), signIn.Connect("/mcp", WithSessions)
	id := first.OK("tzmesh_register", J{"name": "first"}).Get("as").Str
	siblingID := sibling.OK("tzmesh_register", J{"name": "sibling"}).Get("as").Str
	elsewhere := w.Machine(acme).Report("one", "idle").Get("id").Str

	stopped := acme.OK("agent_stop", J{"participants": []string{"first"}, "reason": "Wrong  branch"})
	Equal(t, stopped.Get("sessions").Int(), 1)
	acme.Say(id, "This waits")
	Has(t, first.Refused("agent_stopped", "tzmesh_read", J{}), "acme/first", "Wrong branch", "end your turn")
	for _, as := range []string{id, siblingID, elsewhere} {
		first.Refused("agent_stopped", "tzmesh_send", J{"as": as, "to": bot.Handle, "text": "Hello"})
	}
	fresh := signIn.Connect("/mcp", Sessionless)
	for _, request := range []J{{}, {"resume": id}, {"resume": elsewhere}, {"attach": bot.Handle}, {"kind": "standing", "name": "new"}} {
		Has(t, fresh.Refused("agent_stopped", "tzmesh_register", request), "Wrong branch")
	}
	fresh.Refused("agent_stopped", "tzmesh_read", J{"as": elsewhere})
	fresh.Refused("agent_stopped", "tzmesh_export", J{})
	fresh.Refused("agent_stopped", "tzmesh_account_set", J{"public": false})
	signIn.Refused("forbidden", "agent_start", all)
	sibling.OK("tzmesh_send", J{"to": bot.Handle, "text": "I carry on"})

	// It is not ended for its silence, which would free its sign-in and refuse its messages.
	w.SQL(`UPDATE messaging.listeners SET last_call = now() - interval '9 days', created_at = now() - interval '9 days'`)
	Check(t, w.Messaging.Tidy(t.Context()))
	acme.OK("agent_start", named(id))
	Equal(t, first.OK("tzmesh_read", J{}).Get("messages.0.text").Str, "This waits")
	fresh.OK("tzmesh_register", J{})
}

func TestAfterStopAllWhateverIsNewIsStoppedButThePersonIsNot(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	machine, theirs := w.Machine(acme), globex.Agent("theirs", Public)
	machine.Report("earlier", "idle")
	machine.Report("earlier", "ended")
	Equal(t, acme.OK("agent_stop", J{"all": true, "reason": "Too dear"}).Get("unchanged").Bool(), false)
	Equal(t, acme.OK("agent_stop", all).Get("unchanged").Bool(), true)
	acme.Refused("invalid_request", "agent_stop", named("acme"))

	for _, session := range []string{"earlier", "later"} {
		Equal(t, machine.Report(session, "idle").Get("[stopped,all_stopped,stop_reason]").Raw, `[true,true,"Too dear"]`)
	}
	bot := acme.Agent("bot")
	Has(t, bot.Refused("agent_stopped", "read", nil), "Too dear")
	acme.Refused("agent_stopped", "send", J{"as": bot.ID, "to": theirs.Handle, "text": "By a token"})
	acme.Connect("/mcp", Sessionless).Refused("agent_stopped", "tzmesh_register", J{})
	acme.Say(theirs.Handle, "In person")
	globex.Agent("another").OK("read", nil)

	acme.OK("agent_start", named(bot.ID))
	bot.OK("read", nil)
	acme.Agent("second").Refused("agent_stopped", "read", nil)
	Equal(t, acme.OK("agent_start", all).Get("changed").Int(), 3)
	Equal(t, acme.OK("agent_start", all).Get("unchanged").Bool(), true)
	Equal(t, machine.Report("latest", "idle").Get("stopped").Bool(), false)
	Has(t, acme.OK("audit", nil).Raw, "Stopped all agents", "Too dear", "Started all agents")

	acme.OK("agent_stop", all)
	w.SignIn(acme)
	w.AsNewestBrowser(acme).OK("create", J{"as": bot.ID, "name": "ops"})
}

func TestNoneThatRegistersAtOnceWithStopAllEscapesIt(t *testing.T) {
	t.Parallel()
	acme := Start(t).Account("acme")
	var registering []<-chan Reply
	for range 12 {
		registering = append(registering, Later(func() Reply { return acme.Do("register", J{}) }))
	}
	Receive(t, registering[0])
	acme.OK("agent_stop", all)
	for _, done := range registering[1:] {
		Equal(t, Receive(t, done).Status, http.StatusOK)
	}
	Equal(t, acme.OK("participants", J{"presence": "stopped"}).Get("total").Int(), 12)
}

func TestStopAllEndsTheWaitOfASessionThatServesATeamsAgent(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	team := acme.OK("create", J{"name": "team"}).Get("channel.id").Str
	acme.OK("invite", J{"channel": team, "participant": "globex"})
	globex.OK("join", J{"channel": team})
	bot := acme.Agent("bot", J{"team": team})
	helper := globex.Register(J{"attach": bot.ID})
	hold := holding(acme, bot, wakeURL(helper))
	globex.OK("agent_stop", all)
	Equal(t, Receive(t, hold).Status, http.StatusNotFound)
	helper.Refused("agent_stopped", "read", nil)
	bot.OK("read", nil)
}

func TestAMachinesSocketFollowsItsSessionsStop(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	session := machine.Report("one", "idle")
	id, url := session.Get("id").Str, session.Get("stream.url").Str
	socket := w.Listen(gjson.Parse(`{"stream":{"url":"` + url + `?stops","protocol":"tzmesh.listen"}}`))
	Equal(t, nextLine(t, socket), wire.SaysStarted)
	acme.OK("agent_stop", named(id))
	Equal(t, nextLine(t, socket), wire.SaysStopped)
	acme.Say(id, "This waits")
	acme.OK("agent_stop", J{"participants": []string{id}, "reason": "Now with a reason"})
	Equal(t, nextLine(t, socket), wire.SaysStopped)
	Equal(t, acme.OK("participants", nil).Get("participants.0.[presence,state,wakeable]").Raw, `["stopped","idle"]`)
	machine.Header = http.Header{api.SessionHeader: {id}}
	machine.Refused("agent_stopped", "read", nil)

	Equal(t, machine.Report("cleared", "idle", J{"follows": "one"}).Get("stop_reason").Str, "Now with a reason")
	Equal(t, machine.Report("beside", "idle").Get("stopped").Bool(), false)
	Equal(t, w.Machine(w.Account("globex")).Report("two", "idle", J{"follows": "one"}).Get("stopped").Bool(), false)
	acme.OK("agent_start", named(id))
	Equal(t, nextLine(t, socket), wire.SaysStarted)
	Equal(t, nextLine(t, socket), wire.MessageWaiting)
}
