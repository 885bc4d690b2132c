package projects

import (
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

var roleScopes = map[wire.AgentRole][]wire.Scope{
	wire.Generator:    {wire.WriteTicket, wire.WriteSprint, wire.WriteLedger, wire.WriteHandoff},
	wire.Orchestrator: {wire.WriteTicket, wire.WriteSprint, wire.WriteLedger},
	wire.Evaluator:    {wire.WriteTicket, wire.WriteLedger},
	wire.SubAgent:     {wire.WriteTicket, wire.WriteLedger},
}

// scopesOf is what an agent may write, which is never more than its person may.
func scopesOf(role wire.AgentRole, personRole wire.Role) []wire.Scope {
	if personRole == wire.Viewer {
		return []wire.Scope{}
	}
	return slices.Clone(roleScopes[role])
}

// requirement is what a write asks of its caller, and how it is announced.
type requirement struct {
	scope     wire.Scope
	lead      bool
	generator bool
	// asAgent says that a person who makes the call does so as their own generator.
	asAgent bool
	// evenArchived says that an archived project takes the write, from those whose own role allows it.
	evenArchived bool
	// event is wire.EventProject by default.
	event string
}

// require refuses a caller who does not meet a requirement.
func (c *projectCall) require(needs requirement) error {
	if needs.lead && c.project.Role != wire.Lead {
		return api.Errorf(http.StatusForbidden, "Only a lead of %s can do this, and you are a %s.", c.project.Name, c.project.Role)
	}
	if needs.generator && c.agent.Role != wire.Generator {
		refusal := api.Errorf(http.StatusForbidden,
			"Only a generator begins and hands off tickets, and your role is %s. Delegate this to a generator.", c.agent.Role)
		return withRecovery(refusal, "DELEGATE", wire.CreateTicket.Spec,
			"File or prioritise the ticket, and leave it for a generator to begin.")
	}
	if needs.scope == "" || c.hasScope(needs.scope) {
		return nil
	}
	if c.isPerson() {
		return api.Errorf(http.StatusForbidden,
			"You are a viewer of %s, so you can read but not change it. Ask a lead to make you a member.", c.project.Name)
	}
	return c.errLacksScope(needs.scope)
}

// hasScope reports whether the caller may do one kind of write. A person may do any, unless they are a viewer.
func (c *projectCall) hasScope(scope wire.Scope) bool {
	if c.isPerson() {
		return c.project.Role != wire.Viewer
	}
	return slices.Contains(c.agent.Scopes, scope)
}

func (c *projectCall) errLacksScope(scope wire.Scope) error {
	hint := "Ask a lead to pair you in a role that has it."
	switch {
	case scope == wire.WriteBrief:
		hint = "An agent may only fill in a blank brief, for a lead. Ask a lead to make this change in the dashboard."
	case c.project.Role == wire.Viewer:
		hint = "Your person is a viewer of this project. A lead can make them a member."
	case c.Who == api.Tool:
		hint = "Sign in again, and have your person allow writing."
	}
	return withRecovery(api.Errorf(http.StatusForbidden, "API key lacks required scope: %s", scope),
		"REPAIR_OR_REFRESH", wire.Connect.Spec, "This token lacks '"+string(scope)+"'. "+hint)
}

func recovery(action string, call api.Spec, hint string) wire.Recovery {
	return wire.Recovery{Action: action, Endpoint: call.Method + " " + call.Path, Hint: hint}
}

// withRecovery adds the call that gets past a refusal.
func withRecovery(refusal *api.Error, action string, call api.Spec, hint string) *api.Error {
	return refusal.With(wire.Details{Field: refusal.Field, Recovery: recovery(action, call, hint)})
}
