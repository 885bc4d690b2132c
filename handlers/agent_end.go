package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentEndForm asks before an agent is deleted or a session ended.
func AgentEndForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadAgentToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.Agents, views.AgentEndLabel(agent)+"?", views.AgentEndForm(r.form(nil), agent)), nil
}

// AgentEnd deletes an agent or ends a session. A repeat finds it done.
func AgentEnd(ctx context.Context, r *Request) (Outcome, error) {
	agent, err := r.loadAgent(ctx, r.Param("agent"))
	if err != nil {
		return Outcome{}, err
	}
	ended, err := messaging.End.Do(ctx, r.Messaging, messaging.EndRequest{Participant: agent.ID})
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(ended.Effect, agent.Handle+" is deleted", agent.Handle+" was deleted already")
	if agent.Kind == messaging.Session {
		toast = doneOrAlready(ended.Effect, agent.Handle+" has ended", agent.Handle+" had ended already")
	}
	return Outcome{To: string(views.Agents), Toast: toast}, nil
}
