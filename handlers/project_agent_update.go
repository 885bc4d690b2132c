package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectAgentNoteForm asks for a note to an agent.
func ProjectAgentNoteForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadProjectAgent(ctx)
	if err != nil {
		return views.Page{}, err
	}
	if _, err := r.loadProjectAs(ctx, projects.Member); err != nil {
		return views.Page{}, err
	}
	return dialog(views.Projects, "Note for "+agent.Name, views.ProjectAgentNoteForm(r.form(newClientID()), r.projectPath("agents"))), nil
}

// ProjectAgentNote leaves a coordinator note.
func ProjectAgentNote(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.NoteRequest{AgentID: r.Param("agent"), Text: r.Posted.Get("text"), Once: r.idempotencyKey()}
	delivery, err := projects.AddNote.Do(ctx, r.projectClient(), in)
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(delivery.Toast("Note left"), "agents"), nil
}

// ProjectAgentSuspendForm asks before an agent is suspended.
func ProjectAgentSuspendForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadProjectAgentToStop(ctx)
	if err != nil {
		return views.Page{}, err
	}
	body := views.ProjectAgentSuspendForm(r.form(newClientID()), agent, r.projectPath("agents"))
	return dialog(views.Projects, "Suspend "+agent.Name+"?", body), nil
}

// ProjectAgentSuspend suspends an agent.
func ProjectAgentSuspend(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.SuspendRequest{ID: r.Param("agent"), Reason: r.Posted.Get("reason")}
	effect, err := projects.Suspend.Do(ctx, r.projectClient(), in)
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(doneOrAlready(effect, "The agent is suspended", "The agent was already suspended"), "agents"), nil
}

// ProjectAgentReinstate lifts a suspension.
func ProjectAgentReinstate(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.Reinstate.Do(ctx, r.projectClient(), projects.Ref{ID: r.Param("agent")})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(doneOrAlready(effect, "The agent can work again", "The agent was not suspended"), "agents"), nil
}

// ProjectAgentEndForm asks before an agent's key is ended.
func ProjectAgentEndForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadProjectAgentToStop(ctx)
	if err != nil {
		return views.Page{}, err
	}
	body := views.ProjectAgentEndForm(r.form(newClientID()), agent, r.projectPath("agents"))
	return dialog(views.Projects, "End the key of "+agent.Name+"?", body), nil
}

// ProjectAgentEnd ends an agent's key.
func ProjectAgentEnd(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.EndAgent.Do(ctx, r.projectClient(), projects.Ref{ID: r.Param("agent")})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(doneOrAlready(effect, "The key has ended", "The key had already ended"), "agents"), nil
}

// loadProjectAgent loads the agent that the address names.
func (r *Request) loadProjectAgent(ctx context.Context) (projects.Agent, error) {
	list, err := projects.Agents.Do(ctx, r.projectClient(), api.None{})
	if err != nil {
		return projects.Agent{}, err
	}
	for _, agent := range list.Agents {
		if agent.ID == r.Param("agent") {
			return agent, nil
		}
	}
	return projects.Agent{}, errNotInProject
}

// loadProjectAgentToStop is loadProjectAgent for a form that only a lead, or the person for whom the agent acts, may send.
func (r *Request) loadProjectAgentToStop(ctx context.Context) (projects.Agent, error) {
	agent, err := r.loadProjectAgent(ctx)
	if err != nil {
		return projects.Agent{}, err
	}
	if agent.PersonID == r.Account {
		return agent, nil
	}
	if _, err := r.loadProjectAs(ctx, projects.Lead); err != nil {
		return projects.Agent{}, err
	}
	return agent, nil
}
