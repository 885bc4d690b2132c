package projects

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const maxRepository = 300

// caller is a credential, and the project that it is bound to or picked.
type caller struct {
	auth.Principal
	// keyOf is the agent whose key it is.
	keyOf string
	repo  string
}

func (c caller) Credential() (api.Who, string) { return c.Who, c.Grant }
func (c caller) Actor() audit.Actor            { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

func (s *Service) authenticate(r *http.Request, bearer string) (c caller, err error) {
	if secret.ProjectKey.Is(bearer) {
		err = s.DB.QueryRow(r.Context(), `SELECT id, account_id, name, project_id FROM agents WHERE hash = $1 AND pair_by IS NULL`, secret.Hash(bearer)).
			Scan(&c.keyOf, &c.Account, &c.Login, &c.Project)
		if err = postgres.IfMissing(err, auth.ErrRefused); err == nil {
			err = s.Identity.Standing(r.Context(), c.Account)
		}
		c.Who, c.Grant, c.App, c.CanWrite = api.Agent, c.keyOf, "Project agent's key", true
	} else {
		c.Principal, err = s.Identity.Verify(r.Context(), bearer, auth.Projects)
	}
	if err != nil {
		return c, err
	}
	picked := strings.TrimSpace(r.Header.Get(wire.ProjectHeader))
	if c.Who == api.Owner {
		c.Project, c.CanWrite = picked, true
	} else if !strings.EqualFold(cmp.Or(picked, c.Project), c.Project) {
		return c, api.Errorf(http.StatusForbidden, "This credential is bound to another project. Leave out the header %s.", wire.ProjectHeader)
	}
	if c.repo = r.Header.Get(wire.RepoHeader); len(c.repo) > maxRepository || !guard.IsText(c.repo) {
		return c, api.Errorf(http.StatusBadRequest, "The header %s is a repository's address, of %d characters at most.", wire.RepoHeader, maxRepository)
	}
	return c, nil
}

var roleScopes = map[wire.AgentRole][]wire.Scope{
	wire.Generator:    {wire.WriteTicket, wire.WriteSprint, wire.WriteLedger, wire.WriteHandoff},
	wire.Orchestrator: {wire.WriteTicket, wire.WriteSprint, wire.WriteLedger},
	wire.Evaluator:    {wire.WriteTicket, wire.WriteLedger},
	wire.SubAgent:     {wire.WriteTicket, wire.WriteLedger},
}

// scopesOf is what an agent may write, which is never more than its person may.
func scopesOf(role wire.AgentRole, person wire.Role) []wire.Scope {
	if person == wire.Viewer {
		return []wire.Scope{}
	}
	return roleScopes[role]
}

// need is what a write asks of its caller.
type need struct {
	scope wire.Scope
	lead  bool
	// agent says that a person who makes the call does so as their own generator.
	agent     bool
	generator bool
	// quiet says that it changes nothing that a list of projects or tickets shows.
	quiet bool
}

func (v *visit) allow(n need) error {
	switch {
	case n.lead && v.project.Role != wire.Lead:
		return api.Errorf(http.StatusForbidden, "Only a lead of %s can do this, and you are a %s.", v.project.Name, v.project.Role)
	case n.generator && v.agent.Role != wire.Generator:
		return hinted(api.Errorf(http.StatusForbidden, "Only a generator begins and hands off tickets, and your role is %s. Delegate this to a generator.", v.agent.Role),
			"DELEGATE", wire.CreateTicket.Spec, "File or prioritise the ticket, and leave it for a generator to begin.")
	case n.scope == "" || v.holds(n.scope):
		return nil
	case v.project.Role == wire.Viewer && v.person():
		return api.Errorf(http.StatusForbidden, "You are a viewer of %s, so you can read but not change it. Ask a lead to make you a member.", v.project.Name)
	}
	return v.lacks(n.scope)
}

func (v *visit) holds(scope wire.Scope) bool {
	if v.person() {
		return v.project.Role != wire.Viewer
	}
	return slices.Contains(v.agent.Scopes, scope)
}

func (v *visit) lacks(scope wire.Scope) error {
	hint := "Ask a lead to pair you in a role that has it."
	switch {
	case scope == wire.WriteBrief:
		hint = "An agent may only fill in a blank brief, for a lead. Ask a lead to make this change in the dashboard."
	case v.project.Role == wire.Viewer:
		hint = "Your person is a viewer of this project. A lead can make them a member."
	case v.Who == api.Tool:
		hint = "Sign in again, and have your person allow writing."
	}
	return hinted(api.Errorf(http.StatusForbidden, "API key lacks required scope: %s", scope), "REPAIR_OR_REFRESH", wire.Connect.Spec, "This token lacks '"+string(scope)+"'. "+hint)
}

func recovery(action string, call api.Spec, hint string) wire.Recovery {
	return wire.Recovery{Action: action, Endpoint: call.Method + " " + call.Path, Hint: hint}
}

// hinted adds the call that gets past a refusal.
func hinted(refusal *api.Error, action string, call api.Spec, hint string) *api.Error {
	return refusal.With(wire.Details{Field: refusal.Field, Recovery: recovery(action, call, hint)})
}
