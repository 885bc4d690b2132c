package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Stopping and starting the picked agents, or with none picked all of them.
var (
	AgentsStopAsk  = pauseAsk("Stop", "Their keys will be refused at once, and their messages will wait. You can start them again. AI sessions are not stopped.")
	AgentsStartAsk = pauseAsk("Start", "Those that are stopped will work again with the keys that they have, and get the messages that waited.")
	AgentsStop     = pause(messaging.AgentStop, "Stopped", "Nothing to stop: already stopped")
	AgentsStart    = pause(messaging.AgentStart, "Started", "Nothing to start: already running")
)

// pickAll stands for every agent, so that a selection that arrives empty can never mean them all.
const pickAll = "all"

func pauseAsk(verb, effect string) Page {
	return func(ctx context.Context, r *Request) (views.Page, error) {
		picked, label := []string{pickAll}, verb+" all agents"
		var agents []messaging.Record
		if ids := r.picked(); len(ids) > 0 && ids[0] != pickAll {
			var err error
			if agents, err = r.pickedAgents(ctx); err != nil {
				return views.Page{}, err
			}
			picked, label = ids, verb+" "+ui.Count(len(ids), "agent")
		}
		body := views.AgentsPauseForm(r.form(nil), effect, label, agents, picked)
		return views.Page{Title: label + "?", Section: views.Agents, Dialog: true, Body: body}, nil
	}
}

func (r *Request) pickedAgents(ctx context.Context) ([]messaging.Record, error) {
	if len(r.picked()) > pageSize {
		return nil, api.Invalid("pick", "Pick at most %d agents at a time.", pageSize)
	}
	var agents []messaging.Record
	for _, id := range r.picked() {
		agent, err := r.agent(ctx, id)
		if err != nil {
			return nil, err
		}
		agents = append(agents, agent)
	}
	return agents, nil
}

func pause(call api.Call[messaging.PauseRequest, messaging.Paused], did, already string) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
		in := messaging.PauseRequest{Participants: r.Posted["pick"]}
		if r.Posted.Get("pick") == pickAll {
			in = messaging.PauseRequest{All: true}
		}
		out, err := call.Do(ctx, r.Messaging, in)
		return Outcome{To: string(views.Agents), Toast: told(out.Effect, did+" "+ui.Count(out.Changed, "agent"), already), Stay: true}, err
	}
}
