package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentEndAsk asks before an agent is deleted or a session ended.
func AgentEndAsk(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.liveAgent(ctx)
	return views.Page{Title: views.EndVerb(agent) + "?", Section: views.Agents, Dialog: true, Body: views.AgentEndForm(r.form(nil), agent)}, err
}

// AgentEnd deletes an agent or ends a session. A repeat finds it done.
func AgentEnd(ctx context.Context, r *Request) (Outcome, error) {
	agent, err := r.agent(ctx, r.Param("agent"))
	if err != nil {
		return Outcome{}, err
	}
	ended, err := messaging.End.Do(ctx, r.Messaging, messaging.EndRequest{Participant: agent.ID})
	toast := told(ended.Effect, agent.Handle+" is deleted", agent.Handle+" was deleted already")
	if agent.Kind == messaging.Session {
		toast = told(ended.Effect, agent.Handle+" has ended", agent.Handle+" had ended already")
	}
	return Outcome{To: string(views.Agents), Toast: toast}, err
}
