package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectAgentPairForm asks for a new agent's name and role.
func ProjectAgentPairForm(ctx context.Context, r *Request) (views.Page, error) {
	if _, err := r.loadProjectAs(ctx, projects.Lead); err != nil {
		return views.Page{}, err
	}
	return dialog(views.Projects, "Pair an agent", views.ProjectAgentPairForm(r.form(newClientID()), r.projectPath("agents"))), nil
}

// ProjectAgentPair creates an agent, and shows its pairing code.
func ProjectAgentPair(ctx context.Context, r *Request) (Outcome, error) {
	pairing, err := projects.Pair.Do(ctx, r.projectClient(), projects.PairRequest{
		Name:     r.Posted.Get("name"),
		Role:     projects.AgentRole(r.Posted.Get("role")),
		ClientID: r.Posted.Get("client_id"),
	})
	if err != nil {
		return Outcome{}, err
	}
	body := views.ProjectAgentPairingCode(pairing, r.Origin, r.projectPath("agents"))
	return Outcome{Show: new(dialog(views.Projects, "Pairing code for "+pairing.Agent.Name, body))}, nil
}
