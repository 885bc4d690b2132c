package web_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// addSweepData adds to the fixture what each call needs in order to do its work.
func (sweep *inputSweep) addSweepData() {
	ids, lead := sweep.ids, sweep.lead()
	sweep.stranger = sweep.Account("globex")
	bot := sweep.stranger.Agent("bot", Public)
	sweep.agent.OK("profile_set", J{"visibility": "public", "admits": "everyone"})
	bot.OK("join", J{"channel": "#tavern"})
	sweep.owner.OK("join", J{"channel": "#tavern"})
	sweep.agent.OK("invite", J{"channel": ids["channel"], "participant": bot.Handle})
	bot.OK("join", J{"channel": ids["channel"]})
	ids["stranger's conversation"] = bot.Say(sweep.agent.Handle, "hello").Get("channel").Str
	ids["guest's secret"] = sweep.agent.OK("guest", J{"to": sweep.agent.Handle, "text": "hello"}).Get("secret").Str
	ids["own message"] = sweep.agent.Say("#tavern", "mine").Get("id").Str
	ids["said"] = bot.Say("#tavern", "more oil").Get("id").Str
	sweep.agent.OK("report_message", J{"channel": "#tavern", "message": bot.Say("#tavern", "yet more oil").Get("id").Str})
	sweep.Account("initech").Agent("bot", Public)
	team := sweep.stranger.OK("create", J{"name": "team"}).Get("channel.mark").Str
	sweep.stranger.OK("invite", J{"channel": team, "participant": "acme"})
	sweep.owner.OK("join", J{"channel": team})
	sweep.stranger.OK("profile_set", J{"participant": bot.ID, "team": team})
	sweep.agent.OK("invite", J{"channel": ids["channel"], "participant": sweep.Account("umbrella").Agent("bot", Public).Handle})

	sweep.machine = sweep.Machine(sweep.owner)
	sweep.inBrowser = sweep.InBrowser(sweep.owner)
	reported := sweep.machine.Report("reported", "idle")
	ids["reported session"] = reported.Get("id").Str
	ids["approval"], ids["answered"] = sweep.machine.AskApproval(reported, "make"), sweep.machine.AskApproval(reported, "ls")
	sweep.inBrowser.OK("approval_answer", J{"approval": ids["answered"], "decision": "allow"})
	sweep.SQL(`UPDATE messaging.approvals SET expires_at = expires_at + interval '1 day'`)

	sweep.addSweepAlerts()

	lead.Admit(sweep.stranger, "member")
	invited := lead.OK("POST /api/mesh/invitation", nil)
	ids["invitation"], ids["code"] = invited.Get("data.id").Str, invited.Get("data.code").Str
	ids["pairing"] = lead.OK("POST /api/mesh/pair", J{"name": "unpaired"}).Get("data.code").Str
	// The code must outlast the longest run.
	sweep.SQL(`UPDATE projects.agents SET pair_by = pair_by + interval '1 day'`)
	createSprint := func() string { return lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str }
	ids["closed"], ids["running"] = createSprint(), createSprint()
	createTicket := func() string {
		return lead.OK("POST /api/mesh/ticket", Ticket(J{"sprintId": ids["closed"], "points": 3})).Get("data.key").Str
	}
	ids["waiting"], ids["begun"] = createTicket(), createTicket()
	draft := Ticket(J{"draft": true, "waitsFor": []string{ids["begun"]}})
	ids["draft"] = lead.OK("POST /api/mesh/ticket", draft).Get("data.key").Str
	ids["irreversible"] = lead.OK("POST /api/mesh/ticket", Ticket(J{"riskClass": "irreversible"})).Get("data.key").Str
	lead.OK("POST /api/mesh/sprint/start", J{"id": ids["closed"]})
	lead.OK("POST /api/mesh/sprint/close", J{"id": ids["closed"], "carryTo": ids["running"]})
	lead.OK("POST /api/mesh/sprint/start", J{"id": ids["running"]})
	sweep.projectAgent = lead.Pair("sweeper", "generator")
	begun := sweep.projectAgent.OK("POST /api/mesh/begin",
		J{"ticketId": ids["begun"], "files": []string{"held.go"}, "acknowledgeCriteria": true})
	ids["session"] = begun.Get("data.sessionId").Str
	sweep.projectAgent.OK("POST /api/mesh/ledger", J{"type": "TESTED", "content": "All passed.", "sessionId": ids["session"]})
	// A token's first call as a project's agent puts it among its agents, whatever becomes of the call.
	lead.Do("POST /api/mesh/begin", J{"ticketId": "none", "files": []string{}})
}

// addSweepAlerts subscribes an account whose inbox stays empty, so that no delivery changes rows in the background.
// A test's server resolves no name, so nothing is dialled.
func (sweep *inputSweep) addSweepAlerts() {
	sweep.subscriber = sweep.InBrowser(sweep.Account("subscriber"))
	sweep.subscription = NewReceiver(sweep.T).Subscription()
	sweep.subscription["endpoint"] = "https://push.invalid/swept"
	sweep.subscriber.OK("push_subscribe", sweep.subscription)
}

// callerOf returns someone who may make a call.
func (sweep *inputSweep) callerOf(spec api.Spec) Caller {
	if spec.Who == api.Machine {
		return sweep.machine
	}
	if strings.HasPrefix(spec.Name, "push_") || spec.Name == "account_delete" {
		return sweep.subscriber
	}
	if spec.Who == api.Browser {
		return sweep.inBrowser
	}
	switch spec.Name {
	case "guest_history":
		return sweep.agent.With(sweep.ids["guest's secret"])
	case "POST /ledger", "POST /handoff", "POST /note/seen":
		return sweep.projectAgent
	case "wake_url":
		return sweep.agent
	}
	return sweep.lead()
}

// refusedHere are the calls and tools that refuse the sweep's callers whatever they send. A form or a call reaches the same code.
var refusedHere = map[string]bool{"mesh_brief_update": true}

// validFor gives the arguments of a call or a tool for which samples are not good enough.
func (sweep *inputSweep) validFor(name string) J {
	ids := sweep.ids
	switch strings.TrimPrefix(name, "tzmesh_") {
	case "send":
		return J{"to": "globex/bot"}
	case "register":
		return J{"kind": "standing", "name": "plain", "program_secret": name == "register"}
	case "session_report":
		return J{"state": "working"}
	case "approval_ask":
		return J{"session": ids["reported session"]}
	case "approval_wait", "approval_end":
		return J{"approval": ids["answered"]}
	case "approval_answer":
		return J{"approval": ids["approval"], "decision": "deny"}
	case "push_subscribe":
		return sweep.subscription
	case "webhook_create":
		return J{"url": "https://hooks.invalid/created"}
	case "webhook_set", "webhook_rotate", "webhook_delete", "webhook_test", "webhook_log":
		return J{"webhook": ids["webhook"]}
	case "loop_resume":
		return J{"loop": "loop_" + strings.Repeat("0", 26)}
	case "inbox_set":
		return J{"state": "done"}
	case "end":
		return J{"participant": sweep.agent.ID}
	case "agent_stop", "agent_start":
		return J{"participants": []string{sweep.agent.ID}}
	case "sessions_share":
		return J{"project": ids["project"]}
	case "usage", "budget_set", "reach":
		return J{"participant": sweep.agent.ID}
	case "invite":
		return J{"channel": ids["channel"], "participant": "initech/bot"}
	case "withdraw":
		return J{"channel": ids["channel"], "participant": "umbrella/bot"}
	case "take_over", "hand_back", "shared_history":
		return J{"channel": ids["stranger's conversation"]}
	case "role_set":
		return J{"role": "poster"}
	case "put_out":
		return J{"channel": ids["channel"]}
	case "appeal":
		return J{"removal": ids["own removal"]}
	case "case_update":
		return J{"case": ids["case"], "state": "dismissed"}
	case "dossier":
		return J{"channel": "#tavern", "message": ids["said"], "since": "2020-01-01T00:00:00Z"}
	case "erase":
		return J{"message": ids["own message"]}
	case "admin_person", "admin_reset":
		return J{"id": sweep.stranger.ID}
	case "admin_person_set":
		return J{"id": sweep.subscriber.ID, "administrator": true}
	case "admin_person_remove":
		return J{"id": sweep.subscriber.ID, "handle": "subscriber"}
	case "admin_invitation_end":
		return J{"id": ids["welcome"]}
	case "factor_remove":
		return J{"id": ids["factor"]}
	case "account_delete":
		return J{"handle": "subscriber"}
	case "GET /ledger/entry", "POST /ledger/erase":
		return J{"id": ids["entry"]}
	case "remove_flood":
		return J{"through": 99}
	case "revoke", "grant_keys":
		return J{"id": ids["grant"]}
	case "GET /search":
		return J{"q": "secret"}
	case "POST /ticket", "mesh_ticket_create":
		return Ticket()
	case "GET /ticket", "mesh_ticket_get":
		return J{"key": ids["ticket"]}
	case "PATCH /brief":
		return J{"goals": "plain"}
	case "PATCH /ticket", "mesh_ticket_update":
		return J{"priority": "high"}
	case "POST /ticket/complete", "mesh_ticket_complete":
		return J{"ticketId": ids["draft"]}
	case "POST /ticket/wait":
		return J{"waitsFor": ids["begun"]}
	case "POST /ticket/wait/remove":
		return J{"ticketId": ids["draft"], "waitsFor": ids["begun"]}
	case "POST /ticket/many":
		return J{"status": "cancelled"}
	case "POST /sprint/delete":
		return J{"id": ids["sprint"]}
	case "POST /project/delete":
		return J{"name": sweep.lead().OK("GET /api/mesh/project/settings", nil).Get("data.name").Str}
	case "POST /begin", "mesh_ticket_begin":
		return J{"acknowledgeCriteria": true}
	case "POST /ledger", "mesh_ledger_add":
		return J{"type": "PROGRESS"}
	case "POST /machine/session":
		return J{"session": ids["reported session"]}
	case "POST /consent":
		return J{"ticketId": ids["irreversible"], "decision": "agree", "version": 1}
	case "POST /review":
		return J{"ticketId": ids["ticket"], "decision": "send_back", "note": "plain"}
	case "GET /sprint/burndown", "PATCH /sprint", "POST /sprint/start", "POST /sprint/close":
		return J{"id": ids["running"]}
	case "GET /sprint/record":
		return J{"id": ids["closed"]}
	case "POST /agent/stop", "POST /agent/start", "POST /agent/suspend", "POST /agent/reinstate", "POST /agent/end":
		return J{"id": sweep.projectAgent.ID}
	case "PATCH /member", "POST /member/remove":
		return J{"id": sweep.stranger.ID, "role": "viewer"}
	case "POST /invitation/end":
		return J{"id": ids["invitation"]}
	case "POST /invitation/read", "POST /invitation/accept":
		return J{"code": ids["code"]}
	case "POST /pair/connect":
		return J{"code": ids["pairing"]}
	}
	return nil
}

func (sweep *inputSweep) validArguments(name string, fields []field) map[string]string {
	arguments, valid := sweep.samples(fields, 0), sweep.validFor(name)
	for _, arg := range fields {
		if value, ok := valid[arg.name]; ok {
			arguments[arg.name] = toJSON(value)
		} else if arg.name == "as" {
			arguments[arg.name] = toJSON(sweep.agent.ID)
		}
	}
	return arguments
}

// samples gives a value to each field that is required.
func (sweep *inputSweep) samples(fields []field, i int) map[string]string {
	values := map[string]string{}
	for _, arg := range fields {
		if arg.required {
			values[arg.name] = sweep.sample(arg, i)
		}
	}
	return values
}

// sample is the JSON of a value that gets past a field's checks. It differs for each index i in a list.
func (sweep *inputSweep) sample(arg field, i int) string {
	switch arg.kind {
	case "integer":
		return "1"
	case "boolean":
		return "true"
	case "array":
		return "[" + sweep.sample(arg.item(), 0) + "]"
	case "object":
		parts := propertiesOf(arg.schema)
		if arg.name == "artifacts" {
			return jsonObject(withMember(sweep.samples(parts, i), "type", `"branch"`))
		}
		return jsonObject(sweep.samples(parts, i))
	}
	return toJSON(cmp.Or(sweep.sampleText(arg.name), fmt.Sprint("plain", i)))
}

// sampleText is the value for a name that takes only some, or "".
func (sweep *inputSweep) sampleText(name string) string {
	ids := sweep.ids
	if text, ok := Ticket()[name].(string); ok {
		return text
	}
	return map[string]string{
		"channel":      "#tavern",
		"message":      ids["said"],
		"participant":  "globex/bot",
		"to":           sweep.agent.Handle,
		"handle":       sweep.agent.Handle,
		"participants": sweep.agent.ID,
		"posters":      sweep.agent.ID,
		"moderators":   sweep.agent.ID,
		"ids":          ids["case"],
		"since":        "2020-01-01T00:00:00Z",
		"ticketId":     ids["waiting"],
		"sprintId":     ids["sprint"],
		"sessionId":    ids["session"],
		"agentId":      ids["project agent"],
		"evidence":     "ledger",
		"url":          "https://example.com",
		"social":       "https://example.com",
		"current":      Password,
		"password":     Password + "!",
	}[name]
}
