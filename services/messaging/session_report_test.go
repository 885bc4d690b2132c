package messaging_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func recordOf(owner Caller, session gjson.Result) gjson.Result {
	return owner.OK("participants", J{"participant": session.Get("id").Str}).Get("participants.0")
}

func namesListed(owner Caller, filter J) (names []string) {
	for _, name := range owner.OK("participants", filter).Get("participants.#.name").Array() {
		names = append(names, name.Str)
	}
	return names
}

func TestReportsAtOnceCreateEachSessionOnce(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	var replies []<-chan Reply
	for i := range 12 {
		body := J{"host": "Codex", "host_session": fmt.Sprint(i % 3), "repository": "shop", "branch": "main", "state": "idle"}
		replies = append(replies, Later(func() Reply { return machine.Do("session_report", body) }))
	}
	var answers []string
	for _, reply := range replies {
		answers = append(answers, Receive(t, reply).Raw)
	}
	Equal(t, answers, slices.Repeat(answers[:3], 4))
	Equal(t, namesListed(acme, nil), []string{"shop-main", "shop-main-2", "shop-main-3"})
	Equal(t, w.Count(`SELECT count(*) FROM messaging.listeners WHERE kind = 'session'`), 3)

	// The same id in another tool, or in another account, is another session.
	Equal(t, machine.Report("0", "idle").Get("handle").Str, "acme/shop-main-4")
	Equal(t, w.Machine(w.Account("globex")).Report("0", "idle").Get("handle").Str, "globex/shop-main")
}

func TestAReportedSessionKeepsItsHandleAndOutlastsASignIn(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	old := w.Machine(acme)
	revokeAll := func() {
		for _, app := range acme.OK("POST /api/identity/grants", nil).Get("apps").Array() {
			acme.OK("POST /api/identity/revoke", J{"id": app.Get("id").Str})
		}
	}
	first := old.Report("a", "idle")
	oldGrant := acme.OK("POST /api/identity/grants", nil).Get("apps.0.id").Str
	moved := w.Machine(acme).Report("a", "working", J{"branch": " fix\n" + strings.Repeat("é", 500)})
	Equal(t, moved.Raw, first.Raw)
	Equal(t, recordOf(acme, first).Get("branch").Str, "fix "+strings.Repeat("é", 196))

	acme.OK("POST /api/identity/revoke", J{"id": oldGrant})
	Equal(t, recordOf(acme, first).Get("listeners").Int(), 1)
	revokeAll()
	Equal(t, recordOf(acme, first).Get("listeners").Int(), 0)
	again := w.Machine(acme).Report("a", "idle")
	Equal(t, again.Get("[id,handle]").Raw, first.Get("[id,handle]").Raw)
	w.Listen(again)
	Equal(t, recordOf(acme, first).Get("state").Str, "idle")
}

func TestAReportedSessionEndsAndResumes(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	Equal(t, machine.Report("unknown", "ended").Get("id").Str, "")
	Equal(t, namesListed(acme, nil), nil)

	first := machine.Report("a", "working")
	socket := w.Listen(first)
	logged := acme.OK("audit", nil).Get("total").Int()
	for range 2 {
		Equal(t, machine.Report("a", "ended").Get("[id,stream]").Raw, first.Get("[id]").Raw)
	}
	_, line, err := socket.Read(t.Context())
	Check(t, err)
	Equal(t, string(line), noListener)
	Check(t, socket.CloseNow())
	Equal(t, namesListed(acme, J{"state": "ended"}), []string{"shop-main"})
	Equal(t, machine.Report("a", "idle").Get("[id,handle]").Raw, first.Get("[id,handle]").Raw)

	machine.Report("a", "ended")
	w.SQL(`UPDATE messaging.participants SET ended_at = ended_at - interval '2 hours'`)
	Equal(t, machine.Report("b", "idle").Get("handle").Str, "acme/shop-main")
	resumed := machine.Report("a", "idle")
	Equal(t, resumed.Get("id").Str, first.Get("id").Str)
	Equal(t, resumed.Get("handle").Str, "acme/shop-main-2")
	Equal(t, acme.OK("audit", nil).Get("total").Int(), logged)
	Equal(t, acme.OK("history", J{"channel": "acme/#all"}).Get("messages.#").Int(), 0)

	acme.OK("end", J{"participant": "shop-main-2"})
	report := J{"host": "Claude Code", "host_session": "a", "state": "working"}
	Has(t, machine.Refused("participant_not_found", "session_report", report), "ended it permanently")

	// One that only went unresumed for too long comes back as a new session.
	expired := machine.Report("b", "ended")
	w.SQL(`UPDATE messaging.participants SET ended_at = ended_at - interval '9 days'`)
	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, namesListed(acme, J{"state": "ended"}), nil)
	Lacks(t, machine.Report("b", "idle").Raw, expired.Get("id").Str)
}

func TestAMessageForAnEndedSessionReachesNoOther(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine, asker := w.Machine(acme), acme.Agent("asker")
	machine.Report("asked", "working")
	machine.Report("unasked", "working")
	asker.Say("acme/shop-main", "May I have cart.go?")
	for range 2 {
		machine.Report("asked", "idle")
		machine.Report("asked", "ended")
	}
	machine.Report("unasked", "ended")
	notices := asker.OK("read", nil).Get("messages").Array()
	Equal(t, len(notices), 1)
	Equal(t, notices[0].Get("kind").Str, "system")
	Has(t, notices[0].Get("text").Str, "acme/shop-main ended before it read this")

	Equal(t, machine.Report("next", "idle").Get("handle").Str, "acme/shop-main-3")
	w.SQL(`UPDATE messaging.participants SET ended_at = ended_at - interval '2 days'`)
	Equal(t, machine.Report("later", "idle").Get("handle").Str, "acme/shop-main-2")
	asker.Refused("participant_not_found", "send", J{"to": "acme/shop-main", "text": "Hello?"})
	Equal(t, machine.Report("asked", "idle").Get("handle").Str, "acme/shop-main")
}

func TestAReportIsACallAndAnnouncesOnlyAChange(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	events := make(chan api.Event, 100)
	Later(func() error { return wire.Events.Follow(ctx, acme.Client(), func(event api.Event) { events <- event }) })
	Equal(t, Receive(t, events).Kind, api.EventSync)
	nextActive := func() string {
		for {
			if event := Receive(t, events); event.Kind == wire.EventActivity {
				return event.ID
			}
		}
	}
	quiet := machine.Report("quiet", "idle")
	Equal(t, nextActive(), quiet.Get("id").Str)
	changing := machine.Report("changing", "idle")
	Equal(t, nextActive(), changing.Get("id").Str)
	w.SQL(`UPDATE messaging.listeners SET created_at = now() - interval '2 days', last_call = now() - interval '2 days'`)

	machine.Report("quiet", "idle")
	machine.Report("changing", "working")
	Equal(t, nextActive(), changing.Get("id").Str)

	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, recordOf(acme, quiet).Get("presence").Str, "away")
}

func TestAStateCountsOnlyWhileTheSocketIsConnected(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	session := machine.Report("a", "working", J{"wakeable": true})
	status := func() string { return recordOf(acme, session).Get("[state,wakeable]").Raw }
	Equal(t, status(), `["offline"]`)
	socket := w.Listen(session)
	Equal(t, status(), `["working",true]`)
	machine.Report("a", "waiting")
	Equal(t, status(), `["waiting"]`)
	machine.Report("a", "idle", J{"wakeable": true})
	Equal(t, status(), `["idle",true]`)

	id, stranger := session.Get("id").Str, w.Account("globex")
	acme.OK("profile_set", J{"participant": id, "visibility": "public"})
	machine.OK("create", J{"as": id, "name": "tavern", "kind": "public", "description": "Talk."})
	stranger.OK("join", J{"channel": "#tavern"})
	members := stranger.OK("members", J{"channel": "#tavern"}).Raw
	Has(t, members, id)
	Lacks(t, members, "repository", "branch", "state", "wakeable")
	Equal(t, namesListed(stranger, J{"state": "any"}), nil)

	w.HangUp(socket)
	Equal(t, status(), `["offline"]`)

	// A waiting read connects an agent, but only a hold line or a socket wakes it.
	agent := acme.Agent("bot")
	Later(func() Reply { return agent.Do("read", J{"wait": 30}) })
	Eventually(t, "it is connected", func() bool { return presenceOf(acme, agent) == "connected" })
	wakeable := func() bool {
		return acme.OK("participants", J{"participant": "bot"}).Get("participants.0.wakeable").Bool()
	}
	Equal(t, wakeable(), false)
	w.Listen(agent.OK("wake_url", nil))
	Equal(t, wakeable(), true)
}

func TestSessionsAreListedByState(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	acme.Register(J{"name": "plain"})
	machine.Report("a", "idle", J{"branch": "a"})
	machine.Report("a", "ended")
	machine.Report("b", "waiting", J{"branch": "b"})
	for session, state := range map[string]string{"c": "working", "d": "idle", "e": "working", "f": "waiting"} {
		w.Listen(machine.Report(session, state, J{"branch": session}))
	}
	var paged []string
	for filter := (J{"state": "any", "order": "state", "limit": 2}); filter["cursor"] != ""; {
		paged = append(paged, namesListed(acme, filter)...)
		page := acme.OK("participants", filter)
		Equal(t, page.Get("total").Int(), 6)
		filter["cursor"] = page.Get("next_cursor").Str
	}
	Equal(t, paged, []string{"shop-f", "shop-c", "shop-d", "shop-e", "shop-b", "shop-a"})
	Equal(t, namesListed(acme, J{"state": "working"}), []string{"shop-c", "shop-e"})
	Equal(t, namesListed(acme, J{"state": "offline"}), []string{"shop-b"})
	Equal(t, acme.OK("activity", nil).Get("session_states.[waiting,working,idle,offline,ended]").Raw, "[1,2,1,1,1]")
	acme.Refused("invalid_request", "participants", J{"order": "state"})
	acme.Refused("invalid_request", "participants", J{"state": "idle", "presence": "away"})
}

func TestAReportIsRefusedWithItsReason(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	machine := w.Machine(acme)
	Has(t, machine.Refused("invalid_request", "session_report", J{"host": "Codex", "state": "idle"}), "host_session")
	Has(t, machine.Refused("invalid_request", "session_report", J{"host": "Codex", "host_session": "a"}), "state")
	Has(t, machine.Refused("invalid_request", "session_report", J{"host": "Codex", "host_session": "a", "state": "offline"}), "waiting")
	valid := J{"host": "Codex", "host_session": "a", "state": "idle"}
	acme.Refused("forbidden", "session_report", valid)
	w.SQL(`DELETE FROM messaging.members; DELETE FROM messaging.readers; DELETE FROM messaging.channels;
		DELETE FROM messaging.participants; UPDATE messaging.accounts SET handle = NULL`)
	machine.Refused("handle_required", "session_report", valid)
}
