package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectAgentStopForm asks before one of the person's own agents is stopped.
func ProjectAgentStopForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadProjectAgent(ctx)
	if err != nil {
		return views.Page{}, err
	}
	if agent.PersonID != r.Account {
		return views.Page{}, api.Errorf(http.StatusForbidden, "Only %s stops %s. A lead can suspend it.", agent.Person, agent.Name)
	}
	return dialog(views.Projects, "Stop "+agent.Name+"?", views.ProjectAgentStopForm(r.form(nil), agent, r.projectPath("agents"))), nil
}

// ProjectAgentStop stops it.
func ProjectAgentStop(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.StopAgent.Do(ctx, r.projectClient(), projects.StopRequest{ID: r.Param("agent"), Reason: r.Posted.Get("reason")})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(doneOrAlready(effect, "The agent is stopped", "The agent was already stopped"), "agents"), nil
}

// ProjectAgentStart starts it again.
func ProjectAgentStart(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.StartAgent.Do(ctx, r.projectClient(), projects.Ref{ID: r.Param("agent")})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(doneOrAlready(effect, "The agent is no longer stopped", "The agent was not stopped"), "agents"), nil
}
