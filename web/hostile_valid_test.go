package web_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// furnish adds to the estate what each call needs in order to do its work.
func (p *proof) furnish() {
	ids, lead := p.ids, p.owner.In(p.ids["project"])
	p.stranger = p.Account("globex")
	bot := p.stranger.Agent("bot", Public)
	p.agent.OK("profile_set", J{"visibility": "public", "admits": "everyone"})
	bot.OK("join", J{"channel": "#tavern"})
	p.owner.OK("join", J{"channel": "#tavern"})
	p.agent.OK("invite", J{"channel": ids["channel"], "participant": bot.Handle})
	bot.OK("join", J{"channel": ids["channel"]})
	bot.Say(p.agent.Handle, "hello")
	ids["said"] = bot.Say("#tavern", "more oil").Get("id").Str
	p.agent.OK("report_message", J{"channel": "#tavern", "message": bot.Say("#tavern", "yet more oil").Get("id").Str})
	p.Account("initech").Agent("bot", Public)
	p.agent.OK("invite", J{"channel": ids["channel"], "participant": p.Account("umbrella").Agent("bot", Public).Handle})

	lead.Admit(p.stranger, "member")
	invited := lead.OK("POST /api/mesh/invitation", nil)
	ids["invitation"], ids["code"] = invited.Get("data.id").Str, invited.Get("data.code").Str
	ids["pairing"] = lead.OK("POST /api/mesh/pair", J{"name": "unpaired"}).Get("data.code").Str
	// The code must outlast the longest run.
	p.SQL(`UPDATE projects.agents SET pair_by = pair_by + interval '1 day'`)
	plan := func() string { return lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str }
	ids["closed"], ids["running"] = plan(), plan()
	file := func() string {
		return lead.OK("POST /api/mesh/ticket", Ticket(J{"sprintId": ids["closed"], "points": 3})).Get("data.key").Str
	}
	ids["waiting"], ids["begun"] = file(), file()
	lead.OK("POST /api/mesh/sprint/start", J{"id": ids["closed"]})
	lead.OK("POST /api/mesh/sprint/close", J{"id": ids["closed"], "carryTo": ids["running"]})
	lead.OK("POST /api/mesh/sprint/start", J{"id": ids["running"]})
	p.worker = lead.Pair("sweeper", "generator")
	begun := p.worker.OK("POST /api/mesh/begin", J{"ticketId": ids["begun"], "files": []string{"held.go"}, "acknowledgeCriteria": true})
	ids["session"] = begun.Get("data.sessionId").Str
	p.worker.OK("POST /api/mesh/ledger", J{"type": "TESTED", "content": "All passed.", "sessionId": ids["session"]})
	// A token's first call as a project's agent puts it on the roster, whatever becomes of the call.
	lead.Do("POST /api/mesh/begin", J{"ticketId": "none", "files": []string{}})
}

// callerOf returns someone who may make a call.
func (p *proof) callerOf(spec api.Spec) Caller {
	switch spec.Name {
	case "POST /ledger", "POST /handoff":
		return p.worker
	case "wake_url":
		return p.agent
	}
	return p.owner.In(p.ids["project"])
}

// refusedHere are the calls and tools that refuse the sweep's callers whatever they send. A form or a call reaches the same code.
var refusedHere = map[string]bool{"token_create": true, "mesh_brief_update": true}

// validFor gives the arguments of a call or a tool for which samples are not good enough.
func (p *proof) validFor(name string) J {
	ids := p.ids
	switch strings.TrimPrefix(name, "tzmesh_") {
	case "send":
		return J{"to": "globex/bot"}
	case "register":
		return J{"kind": "standing", "name": "plain", "program_secret": name == "register"}
	case "end":
		return J{"participant": p.agent.ID}
	case "agent_stop", "agent_start":
		return J{"participants": []string{p.agent.ID}}
	case "invite":
		return J{"channel": ids["channel"], "participant": "initech/bot"}
	case "withdraw":
		return J{"channel": ids["channel"], "participant": "umbrella/bot"}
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
	case "remove_flood":
		return J{"through": 99}
	case "revoke", "grant_keys":
		return J{"id": ids["grant"]}
	case "GET /search":
		return J{"q": "secret"}
	case "GET /ticket", "mesh_ticket_get":
		return J{"key": ids["ticket"]}
	case "PATCH /brief":
		return J{"goals": "plain"}
	case "PATCH /ticket", "mesh_ticket_update":
		return J{"priority": "high"}
	case "POST /begin", "mesh_ticket_begin":
		return J{"acknowledgeCriteria": true}
	case "POST /ledger", "mesh_ledger_add":
		return J{"type": "PROGRESS"}
	case "POST /review":
		return J{"ticketId": ids["ticket"], "decision": "send_back", "note": "plain"}
	case "GET /sprint/burndown", "PATCH /sprint", "POST /sprint/start", "POST /sprint/close":
		return J{"id": ids["running"]}
	case "GET /sprint/record":
		return J{"id": ids["closed"]}
	case "POST /agent/suspend", "POST /agent/reinstate", "POST /agent/end":
		return J{"id": p.worker.ID}
	case "PATCH /member", "POST /member/remove":
		return J{"id": p.stranger.ID, "role": "viewer"}
	case "POST /invitation/end":
		return J{"id": ids["invitation"]}
	case "POST /invitation/read", "POST /invitation/accept":
		return J{"code": ids["code"]}
	case "POST /pair/connect":
		return J{"code": ids["pairing"]}
	}
	return nil
}

func (p *proof) validArguments(name string, fields []field) map[string]string {
	arguments, valid := p.samples(fields, 0), p.validFor(name)
	for _, f := range fields {
		if value, ok := valid[f.name]; ok {
			arguments[f.name] = quoted(value)
		} else if f.name == "as" {
			arguments[f.name] = quoted(p.agent.ID)
		}
	}
	return arguments
}

// samples gives a value to each field that is required.
func (p *proof) samples(fields []field, i int) map[string]string {
	values := map[string]string{}
	for _, f := range fields {
		if f.required {
			values[f.name] = p.sample(f, i)
		}
	}
	return values
}

// sample is the JSON of a value that gets past a field's checks. It differs for each place i in a list.
func (p *proof) sample(f field, i int) string {
	switch f.kind {
	case "integer":
		return "1"
	case "boolean":
		return "true"
	case "array":
		return "[" + p.sample(f.item(), 0) + "]"
	case "object":
		parts := propertiesOf(f.schema)
		if f.name == "artifacts" {
			return object(with(p.samples(parts, i), "type", `"branch"`))
		}
		return object(p.samples(parts, i))
	}
	return quoted(cmp.Or(p.sampleText(f.name), fmt.Sprint("plain", i)))
}

// sampleText is the value for a name that takes only some, or "".
func (p *proof) sampleText(name string) string {
	ids := p.ids
	if text, ok := Ticket()[name].(string); ok {
		return text
	}
	return map[string]string{
		"channel": "#tavern", "message": ids["said"], "participant": "globex/bot", "to": p.agent.Handle, "handle": p.agent.Handle,
		"participants": p.agent.ID, "posters": p.agent.ID, "moderators": p.agent.ID, "ids": ids["case"], "since": "2020-01-01T00:00:00Z",
		"ticketId": ids["waiting"], "sprintId": ids["sprint"], "sessionId": ids["session"], "agentId": ids["project agent"],
		"evidence": "ledger", "url": "https://example.com", "social": "https://example.com",
		"current": Password, "password": Password + "!",
	}[name]
}
