package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// allAgents stands for every agent, so that a selection that arrives empty can never mean them all.
const allAgents = "all"

// AgentStopForm asks before the selected agents are stopped, or with none selected all of them.
func AgentStopForm(ctx context.Context, r *Request) (views.Page, error) {
	const effect = "Their keys will be refused at once, and their messages will wait. " +
		"You can start them again. AI sessions are not stopped."
	return r.stopOrStartForm(ctx, "Stop", effect)
}

// AgentStop stops them.
func AgentStop(ctx context.Context, r *Request) (Outcome, error) {
	stopped, err := messaging.AgentStop.Do(ctx, r.Messaging, r.postedAgents())
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(stopped.Effect, "Stopped "+ui.Count(stopped.Changed, "agent"), "Nothing to stop: already stopped")
	return Outcome{To: string(views.Agents), Toast: toast, Stay: true}, nil
}

// AgentStartForm asks before the selected agents are started again, or with none selected all of them.
func AgentStartForm(ctx context.Context, r *Request) (views.Page, error) {
	const effect = "Those that are stopped will work again with the keys that they have, and get the messages that waited."
	return r.stopOrStartForm(ctx, "Start", effect)
}

// AgentStart starts them.
func AgentStart(ctx context.Context, r *Request) (Outcome, error) {
	started, err := messaging.AgentStart.Do(ctx, r.Messaging, r.postedAgents())
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(started.Effect, "Started "+ui.Count(started.Changed, "agent"), "Nothing to start: already running")
	return Outcome{To: string(views.Agents), Toast: toast, Stay: true}, nil
}

func (r *Request) stopOrStartForm(ctx context.Context, verb, effect string) (views.Page, error) {
	ids := r.selectedRows()
	if len(ids) == 0 || ids[0] == allAgents {
		label := verb + " all agents"
		return dialog(views.Agents, label+"?", views.AgentStopOrStartForm(r.form(nil), effect, label, nil, []string{allAgents})), nil
	}
	if len(ids) > pageSize {
		return views.Page{}, api.Invalid("pick", "Pick at most %d agents at a time.", pageSize)
	}

	var agents []messaging.Record
	for _, id := range ids {
		agent, err := r.loadAgent(ctx, id)
		if err != nil {
			return views.Page{}, err
		}
		agents = append(agents, agent)
	}
	label := verb + " " + ui.Count(len(ids), "agent")
	return dialog(views.Agents, label+"?", views.AgentStopOrStartForm(r.form(nil), effect, label, agents, ids)), nil
}

func (r *Request) postedAgents() messaging.PauseRequest {
	if r.Posted.Get("pick") == allAgents {
		return messaging.PauseRequest{All: true}
	}
	return messaging.PauseRequest{Participants: r.Posted["pick"]}
}
