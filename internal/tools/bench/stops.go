package main

import (
	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// stopWrites times a stop of all, the budgets' calls, and a send that has a budget beside one that has none.
func (f *fixture) stopWrites(s *script) []target {
	owner, all := f.owner, messaging.PauseRequest{All: true}
	free, limited := f.newSender(s, "unlimited", "acme"), f.newSender(s, "limited", "acme")
	budget := func(messages int) messaging.BudgetRequest {
		return messaging.BudgetRequest{Participant: "limited", Messages: api.Set(messages)}
	}
	most, less := budget(messaging.MaxBudget), budget(messaging.MaxBudget-1)
	do(s, messaging.BudgetSet, owner, most)
	send := always(messaging.SendRequest{To: "acme", Text: sentence})
	return []target{
		read(messaging.GetUsage, owner, messaging.UsageRequest{Participant: "limited"}),
		write(messaging.BudgetSet, owner, after(undo(messaging.BudgetSet, owner, less), most)),
		write(messaging.Send, free.Client, send).with("with no budget"),
		write(messaging.Send, limited.Client, send).with("within a budget"),
		// This order leaves all started.
		whole(write(messaging.AgentStop, owner, after(undo(messaging.AgentStart, owner, all), all)).with("all")),
		whole(write(messaging.AgentStart, owner, after(undo(messaging.AgentStop, owner, all), all)).with("all")),
	}
}

// whole marks a target that changes every agent of the account, and takes few samples of it.
func whole(t target) target {
	t.whole, t.samples = true, 5
	return t
}

func projectStopWrites(lead api.Client, agent string) []target {
	who, stop := projects.Ref{ID: agent}, projects.StopRequest{ID: agent, Reason: "Wait for me."}
	return []target{
		write(projects.StopAgent, lead, after(undo(projects.StartAgent, lead, who), stop)),
		write(projects.StartAgent, lead, after(undo(projects.StopAgent, lead, stop), who)),
	}
}
