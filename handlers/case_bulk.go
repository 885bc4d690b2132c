package handlers

import (
	"context"
	"errors"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
)

// bulkStep is how many cases are done between two looks at the progress, when a script asks for the next step by itself.
const bulkStep = 10

// CaseBulk acts on the cases that have no result yet, and shows every result. The form carries the run's whole state,
// so any replica takes the next step. A step that is sent twice finds its own work done, and counts it so.
func CaseBulk(action views.CaseAction) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
		data := views.CaseBulkData{Action: action, Items: postedItems[views.CaseBulkItem](r)}
		if len(data.Items) == 0 {
			return Outcome{}, api.Invalid("", "Select some cases first.")
		}
		if len(data.Items) > maxBulkCases {
			return Outcome{}, errTooManyCases
		}
		terms, err := r.postedTerms(action)
		if err != nil {
			return Outcome{}, err
		}
		if err := r.runBulkStep(ctx, &data, &terms); err != nil {
			return Outcome{}, err
		}
		if tally := data.Tally(); tally.Done > 0 && tally.Left == 0 {
			data.Warning = r.saveReasonIfAsked(ctx, terms.reason)
		}
		form := r.bulkForm(data, r.Posted)
		form.Values.Set("reason", terms.reason)
		return Outcome{Show: new(dialog(views.Moderation, data.Progress(), views.CaseBulkProgress(form, data)))}, nil
	}
}

// runBulkStep gives results to the items that are waiting: to all of them, or for a script to the next few.
func (r *Request) runBulkStep(ctx context.Context, data *views.CaseBulkData, terms *removalTerms) error {
	allowance := maxBulkCases
	if r.Posted.Get("stepwise") != "" {
		allowance = bulkStep
	}
	for i := 0; i < len(data.Items) && allowance > 0; i++ {
		item := &data.Items[i]
		if item.Result != "" {
			continue
		}
		allowance--

		result, err := r.decideBulkItem(ctx, *item, data.Items[i+1:], terms)
		if errors.Is(err, store.ErrSignedOut) {
			return err
		}
		if api.IsOutage(err) {
			// The rest would only fail as well. This item waits with them, since trying it again is safe.
			outage := api.AsError(err)
			data.Halted = true
			data.Warning = outage.Message
			if outage.OutcomeUnknown() {
				data.Warning += " The next case may or may not have been done. It is safe to go on."
			}
			return nil
		}
		if err != nil {
			item.Fail(api.AsError(err).Message)
			continue
		}
		item.Result = result
	}
	return nil
}

// decideBulkItem does one item's action, and returns the words for its result.
// It updates the later items of an account that it removes, and takes out of the terms' reason what that quoted of the message.
func (r *Request) decideBulkItem(
	ctx context.Context, item views.CaseBulkItem, later []views.CaseBulkItem, terms *removalTerms,
) (string, error) {
	if item.Action == views.Dismiss {
		in := messaging.CaseUpdateRequest{Seen: item.Seen, State: messaging.CaseDismissed}
		updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
		if err != nil {
			return "", err
		}
		return r.decidedOrAlready(ctx, updated.Decided, "Dismissed", "Dismissed already"), nil
	}

	current, err := r.loadCase(ctx, item.Case)
	if err != nil {
		return "", err
	}
	if current.Detail.Message == nil {
		return "", api.Invalid("", appealNeedsAnswer)
	}
	target := views.RemovalCreateData{Dossier: current.Detail.Dossier, Action: item.Action}
	var remark string
	// An action on many cases never shortens a removal.
	if target.Action.RemovesAccount() && terms.shortens(target.Dossier) {
		if target.Action == views.RemoveAccount {
			return "", api.Invalid("", "%s is removed for longer already, and that removal stays", target.Account)
		}
		target.Action = views.RemoveMessage
		remark = ", and " + target.Account + " stays removed for longer"
	}

	result, err := r.applyRemoval(ctx, target, *terms, item.Seen)
	if err != nil {
		return "", err
	}
	// If nothing changed but the case has moved on, this step was sent twice and its first try did the work.
	tookEffect := result.changed || current.Version != item.Version
	if tookEffect {
		terms.reason = result.reason
	}
	if target.Action.RemovesAccount() {
		updateLaterItems(later, item, tookEffect)
	}
	return result.summary + remark, nil
}

// updateLaterItems brings up to date the waiting items of an account that has just been removed.
func updateLaterItems(later []views.CaseBulkItem, removed views.CaseBulkItem, tookEffect bool) {
	for i := range later {
		item := &later[i]
		if item.Result != "" || item.Account != removed.Account || item.Mark != removed.Mark {
			continue
		}
		if tookEffect {
			// The removal moved each of the account's cases on by one version. Any other move is still a colleague's.
			item.Version++
		}
		item.Action = views.RemoveMessage
		if removed.Action == views.RemoveAccount {
			item.Result = "Its account is removed"
		}
	}
}
