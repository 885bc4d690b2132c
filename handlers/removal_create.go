package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// RemovalCreateForm asks before removing a message, a flood, an account, or the account with either.
// It also changes a removal, since a later one replaces an earlier.
func RemovalCreateForm(ctx context.Context, r *Request) (views.Page, error) {
	target, err := r.loadRemovalTarget(ctx)
	if err != nil {
		return views.Page{}, err
	}
	// With the messages gone, by this moderator's hand or another's, only the rest is offered.
	if target.Action == views.RemoveBoth && target.Messages() == 0 {
		target.Action = views.RemoveAccount
	}
	if page, ok := nothingToRemovePage(target.RemovalCreateData); ok && r.Refusal == nil {
		return page, nil
	}
	target.Reasons, err = r.loadSavedReasons(ctx)
	if err != nil {
		return views.Page{}, err
	}

	actionQuery := url.Values{"what": {string(target.Action)}}
	if target.IsFlood() {
		actionQuery.Set("flood", "1")
	}
	form := r.decisionForm(target.Dossier, actionQuery, r.currentTerms(target.RemovalCreateData))
	return dialog(views.Moderation, target.Title(), views.RemovalCreateForm(form, target.RemovalCreateData)), nil
}

// nothingToRemovePage stands in for a form that could do nothing. It reports false if the form has work to do.
func nothingToRemovePage(target views.RemovalCreateData) (views.Page, bool) {
	if target.Action.RemovesAccount() && !target.Removable {
		body := views.NothingToDo(whyNotRemovable(target.Mark), nil, target.Back)
		return dialog(views.Moderation, "This account cannot be removed", body), true
	}
	if target.Action.RemovesAccount() || target.Messages() > 0 {
		return views.Page{}, false
	}
	var decisions []messaging.Decision
	if target.RemovedBy != nil {
		decisions = append(decisions, *target.RemovedBy)
	}
	return dialog(views.Moderation, "Removed already", views.NothingToDo("There is nothing left to remove.", decisions, target.Back)), true
}

func whyNotRemovable(channelName string) string {
	return "Neither the owner of " + channelName + " nor your own account can be removed from it."
}

// currentTerms starts the form from the account's removal as it stands, so that Enter alone cannot shorten it.
func (r *Request) currentTerms(target views.RemovalCreateData) url.Values {
	values := url.Values{}
	current := target.Removal()
	if current == nil || !target.Action.RemovesAccount() {
		return values
	}
	if current.Until == nil {
		values.Set("length", views.Permanently)
	} else {
		values.Set("length", views.UntilChosen)
		values.Set("until", current.Until.In(r.Now.Location()).Format(views.ClockLayout))
	}
	if target.Message == nil {
		values.Set("reason", current.Reason)
	}
	return values
}

// RemovalCreate does what its form asked about.
func RemovalCreate(ctx context.Context, r *Request) (Outcome, error) {
	target, err := r.loadRemovalTarget(ctx)
	if err != nil {
		return Outcome{}, err
	}
	terms, err := r.postedTerms(target.Action)
	if err != nil {
		return Outcome{}, err
	}
	shortens := target.Action.RemovesAccount() && terms.shortens(target.Dossier)
	// A stale action goes on to the service's refusal, which comes first.
	if shortens && !r.isStale(target.Dossier) && !r.Posted.Has(views.ShortenField) {
		const question = "This would end the removal sooner, at %s. Confirm that you mean to shorten it."
		return Outcome{}, api.Invalid(views.ShortenField, question, ui.Exact(ui.WithNow(ctx, r.Now), *terms.until))
	}

	result, err := r.applyRemoval(ctx, target.RemovalCreateData, terms, r.seen())
	if err != nil {
		return Outcome{}, err
	}
	toast := result.summary
	if failure := r.saveReasonIfAsked(ctx, result.reason); failure != "" {
		toast += ". " + failure
	}
	if target.fromCase == nil {
		return Outcome{To: target.Back, Toast: toast, Stay: true}, nil
	}
	return Outcome{To: r.nextCasePath(ctx, *target.fromCase, ""), Toast: toast}, nil
}
