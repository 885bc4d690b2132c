package handlers

import (
	"context"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// AgentBudgetForm shows an agent's or a session's daily budget for editing.
func AgentBudgetForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadAgentToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	usage, err := messaging.GetUsage.Do(ctx, r.Messaging, messaging.UsageRequest{Participant: agent.ID})
	if err != nil {
		return views.Page{}, err
	}
	body := views.AgentBudgetForm(r.editForm(usage.Budget.Fields()), agent, usage)
	return dialog(views.Agents, "Daily budget of "+agent.Handle, body), nil
}

// AgentBudget saves the limits that were edited.
func AgentBudget(ctx context.Context, r *Request) (Outcome, error) {
	messages, err := r.postedLimit("messages")
	if err != nil {
		return Outcome{}, err
	}
	wakes, err := r.postedLimit("wakes")
	if err != nil {
		return Outcome{}, err
	}
	in := messaging.BudgetRequest{Participant: r.Param("agent"), Messages: messages, Wakes: wakes, Expected: r.expectedVersions()}
	saved, err := messaging.BudgetSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(saved.Effect, "Saved the budget", "Nothing changed in the budget")
	return Outcome{To: views.Agents.Path(r.Param("agent")), Toast: toast, Stay: true}, nil
}

// postedLimit refuses 0, which a person would take for "none allowed" and the service for "no limit".
func (r *Request) postedLimit(name string) (api.Field[int], error) {
	text := strings.ReplaceAll(strings.TrimSpace(r.Posted.Get(name)), ",", "")
	if text == "" {
		return ifEdited(r, name, 0), nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > messaging.MaxBudget {
		const advice = "A budget is a whole number from 1 to %s. Leave it empty for no limit, or use Stop to allow nothing."
		return api.Field[int]{}, api.Invalid(name, advice, ui.Number(messaging.MaxBudget))
	}
	return ifEdited(r, name, limit), nil
}
