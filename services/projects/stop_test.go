package projects_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func projectToStopIn(owner Caller) Caller {
	lead := owner.In(owner.OK("POST /api/mesh/project", J{"name": "Shop", "key": "SHOP"}).Get("data.id").Str)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "A sample project."})
	lead.OK("POST /api/mesh/ticket", Ticket())
	return lead
}

func reportedIn(lead, machine Caller, session string, more ...J) Caller {
	machine.ID = machine.Report(session, "idle", more...).Get("id").Str
	machine.Header = lead.Header.Clone()
	machine.Header.Set(api.SessionHeader, machine.ID)
	return machine
}

func TestStopAllCoversAPersonsProjectAgentsAndStartLiftsNoSuspension(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	lead, machine := projectToStopIn(acme), w.Machine(acme)
	colleague := lead.Admit(w.Account("globex"), "lead")
	builder, suspended, theirs := lead.Pair("builder", "generator"), lead.Pair("stuck", "generator"), colleague.Pair("theirs", "generator")
	colleague.OK("POST /api/mesh/agent/suspend", J{"id": suspended.ID})
	events := Later(func() Reply { return builder.Do("GET /api/mesh/events", nil) })

	Equal(t, acme.OK("agent_stop", J{"all": true, "reason": "Too dear"}).Get("project_agents").Int(), 2)
	Receive(t, events)
	Equal(t, builder.Do("GET /api/mesh/events", nil).Status, http.StatusForbidden)
	later := []Caller{builder, lead.Pair("later", "generator"), reportedIn(lead, machine, "one")}
	for _, agent := range later {
		Has(t, agent.Refused("AGENT_STOPPED", getContext, nil), "Too dear")
	}
	lead.Connect("/api/mcp", Sessionless).Refused("AGENT_STOPPED", "mesh_status", J{})
	theirs.OK(getContext, nil)
	lead.HandIn("SHOP-1")
	note := colleague.OK("POST /api/mesh/note", J{"agentId": builder.ID, "text": "Read me later"})
	Equal(t, note.Get("data.recipients.0.hears").Str, "if_started")
	Lacks(t, builder.Do(getContext, nil).Raw, "Read me later")
	seen := colleague.OK("GET /api/mesh/agent", nil)
	Equal(t, seen.Get(`data.agents.#(name=="builder").stopped`).Bool(), true)
	Lacks(t, seen.Raw, "Too dear")

	lead.OK("POST /api/mesh/agent/start", J{"id": builder.ID})
	acme.OK("agent_start", J{"participants": []string{later[2].ID}})
	Has(t, builder.OK(getContext, nil).Raw, "Read me later")
	later[2].OK(getContext, nil)
	later[1].Refused("AGENT_STOPPED", getContext, nil)
	acme.OK("agent_stop", J{"all": true})
	for _, agent := range later {
		agent.Refused("AGENT_STOPPED", getContext, nil)
	}

	acme.OK("agent_start", J{"all": true})
	for _, agent := range later {
		agent.OK(getContext, nil)
	}
	suspended.Refused("AGENT_SUSPENDED", getContext, nil)
	Equal(t, w.Count(`SELECT count(*) FROM projects.stops`), 0)
}

func TestOneAgentIsStoppedByItsOwnPersonAlone(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	lead, machine := projectToStopIn(acme), w.Machine(acme)
	colleague, builder := lead.Admit(w.Account("globex"), "lead"), lead.Pair("builder", "generator")
	who := J{"id": builder.ID}
	colleague.Refused("FORBIDDEN", "POST /api/mesh/agent/stop", who)
	lead.OK("POST /api/mesh/agent/stop", J{"id": builder.ID, "reason": "Wait for me"})
	Equal(t, lead.OK("POST /api/mesh/agent/stop", who).Get("data.unchanged").Bool(), true)
	colleague.Refused("FORBIDDEN", "POST /api/mesh/agent/start", who)
	colleague.OK("POST /api/mesh/agent/reinstate", who)
	Has(t, builder.Refused("AGENT_STOPPED", getContext, nil), "Wait for me")
	lead.OK("POST /api/mesh/agent/start", who)
	builder.OK(getContext, nil)

	session := reportedIn(lead, machine, "one")
	session.OK(getContext, nil)
	acme.OK("agent_stop", J{"participants": []string{session.ID, session.ID}, "reason": "Wrong branch"})
	for _, stopped := range []Caller{session, reportedIn(lead, machine, "cleared", J{"follows": "one"})} {
		Has(t, stopped.Refused("AGENT_STOPPED", getContext, nil), "Wrong branch")
	}
	reportedIn(lead, machine, "beside").OK(getContext, nil)
}

func TestStoppingASessionWithNoPluginStopsTheAgentThatItsToolsShare(t *testing.T) {
	t.Parallel()
	acme := Start(t).Account("acme")
	lead := projectToStopIn(acme)
	tool, builder := lead.Connect("/api/mcp", Sessionless), lead.Pair("builder", "generator")
	tool.OK("mesh_status", J{})
	shared := J{"id": lead.OK("GET /api/mesh/agent", nil).Get(`data.agents.#(platform=="oauth").id`).Str}
	for _, free := range []func(session string){
		func(session string) { acme.OK("agent_start", J{"participants": []string{session}}) },
		func(session string) { acme.OK("end", J{"participant": session}) },
		func(string) { lead.OK("POST /api/mesh/agent/start", shared) },
		func(string) { acme.OK("agent_start", J{"all": true}) },
	} {
		session := acme.Register(J{}).ID
		acme.OK("agent_stop", J{"participants": []string{session}, "reason": "Wrong branch"})
		Has(t, tool.Refused("AGENT_STOPPED", "mesh_status", J{}), "Wrong branch")
		builder.OK(getContext, nil)
		free(session)
		tool.OK("mesh_status", J{})
	}
}

func TestBothServicesAgreeOnWhichSessionsAreStopped(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	lead, machine := projectToStopIn(acme), w.Machine(acme)
	random := rand.New(rand.NewPCG(1, 2))
	sessions, stopped, allStopped := []Caller{reportedIn(lead, machine, "0")}, []bool{false}, false
	for step := range 60 {
		i, stop := random.IntN(len(sessions)), random.IntN(2) == 0
		call := map[bool]string{true: "agent_stop", false: "agent_start"}[stop]
		switch act := random.IntN(8); {
		case act == 0 && len(sessions) < 5:
			sessions = append(sessions, reportedIn(lead, machine, fmt.Sprint(len(sessions)), J{"follows": fmt.Sprint(i)}))
			stopped = append(stopped, allStopped || stopped[i])
		case act <= 2:
			// A session that is not running at the time is covered too.
			machine.Report(fmt.Sprint(i), "ended")
			acme.OK(call, J{"all": true})
			stopped, allStopped = slices.Repeat([]bool{stop}, len(sessions)), stop
		default:
			acme.OK(call, J{"participants": []string{sessions[i].ID}})
			stopped[i] = stop
		}
		for n, session := range sessions {
			inMessaging := machine.Report(fmt.Sprint(n), "idle").Get("stopped").Bool()
			inProjects := session.Do(getContext, nil).Get("error.code").Str == "AGENT_STOPPED"
			if inMessaging != stopped[n] || inProjects != stopped[n] {
				t.Fatalf("step %d, session %d: messaging says %t and projects %t, want %t", step, n, inMessaging, inProjects, stopped[n])
			}
		}
	}
}

func TestAStopThatFailsInProjectsChangesNothingInMessaging(t *testing.T) {
	t.Parallel()
	w := Start(t, Quiet)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	w.SQL(`ALTER TABLE projects.stops ADD CHECK (false)`)
	acme.Refused("internal", "agent_stop", J{"all": true})
	bot.OK("read", nil)
}
