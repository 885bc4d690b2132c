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
	AgentsStop     = pause(messaging.AgentStop, "Stopped")
	AgentsStart    = pause(messaging.AgentStart, "Started")
)

// pickAll stands for every agent, so that a selection that arrives empty can never mean them all.
const pickAll = "all"

func pauseAsk(verb, effect string) Page {
	return func(_ context.Context, r *Request) (views.Page, error) {
		picked := r.picked()
		label := verb + " " + ui.Count(len(picked), "agent")
		if len(picked) == 0 || picked[0] == pickAll {
			picked, label = []string{pickAll}, verb+" all agents"
		}
		return views.Page{
			Title: label + "?", Section: views.Agents, Sheet: true,
			Body: views.Ask(r.form(nil), effect, string(views.Agents), ui.Button{Label: label, Weight: ui.Primary}, picked...),
		}, nil
	}
}

func pause(call api.Call[messaging.PauseRequest, messaging.Paused], did string) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
		in := messaging.PauseRequest{Participants: r.Posted["pick"]}
		if r.Posted.Get("pick") == pickAll {
			in = messaging.PauseRequest{All: true}
		}
		out, err := call.Do(ctx, r.Messaging, in)
		return Outcome{To: string(views.Agents), Toast: did + " " + ui.Count(out.Changed, "agent"), Stay: true}, err
	}
}
