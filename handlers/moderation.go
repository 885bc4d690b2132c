package handlers

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

var (
	// queueFilters are the parts of an address that choose and order cases, and queueParts those with its page,
	// or with the place in the inbox from which a case is decided.
	queueFilters = []string{"state", "channel", "sender", "order"}
	queueParts   = slices.Concat(queueFilters, []string{"page", views.InboxField})
)

// queueQuery keeps the queue as it is, from one case and action to the next.
func (r *Request) queueQuery() url.Values { return r.queryWith(queueParts...) }

// casePath is the address of a case, beside the queue as it is, or in the inbox if it was opened there.
func (r *Request) casePath(id string) string {
	if position := views.ParseInboxPosition(r.Query.Get(views.InboxField)); position.Item != "" {
		return position.Path(position.Item)
	}
	return views.WithQuery(views.Moderation.Path(id), r.queueQuery())
}

// moderationForm posts to the page's path with actionQuery. The two name one action on one object, since a draft is kept under them.
// What may differ from one opening of the form to the next goes in hidden fields, for WithFormQuery to put back.
func (r *Request) moderationForm(actionQuery, initial url.Values) *ui.Form {
	form := r.form(initial)
	values := url.Values{}
	maps.Copy(values, form.Values)
	values.Set(views.QueueField, r.queueQuery().Encode())
	for _, name := range views.ShownFields {
		if r.Query.Get(name) == "" {
			values.Del(name)
		} else {
			values[name] = r.Query[name]
		}
	}
	form.Action = views.WithQuery(r.Path, actionQuery)
	form.Values = values
	return form
}

// WithFormQuery gives a moderator's action, and its form if that is shown again, the query with which the form was opened.
func WithFormQuery(action Action) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
		// A part that cannot be read is left out, and the queue falls back on its default.
		queue, _ := url.ParseQuery(r.Posted.Get(views.QueueField))
		for _, name := range queueParts {
			if queue.Has(name) {
				r.Query[name] = queue[name]
			}
		}
		for _, name := range views.ShownFields {
			if r.Posted.Has(name) {
				r.Query.Set(name, r.Posted.Get(name))
			}
		}
		return action(ctx, r)
	}
}

// seen is the case, or the account's removal, as the moderator's page showed it.
func (r *Request) seen() messaging.Seen {
	seen := views.ParseSeen(r.Query.Get("seen"))
	seen.Case = cmp.Or(r.Param("case"), r.Param("appeal"), seen.Case)
	return seen
}

// isStale reports whether a colleague has decided since the moderator's page was drawn.
func (r *Request) isStale(dossier messaging.Dossier) bool {
	seen := r.seen()
	switch {
	case seen.Version == 0:
		return false
	case seen.Case == "":
		return seen.Version != dossier.RemovalVersion
	}
	return seen != dossier.Seen
}

// decisionForm acts on a dossier as it shows it, and says so if that is newer than the page behind it.
func (r *Request) decisionForm(dossier messaging.Dossier, actionQuery, initial url.Values) *ui.Form {
	form := r.moderationForm(actionQuery, initial)
	form.Values.Set("seen", views.FormatSeen(dossier.Seen))
	refusedAsStale := messaging.ErrStale.Is(r.Refusal) && len(dossier.Decisions) > 0
	openedStale := r.Refusal == nil && r.isStale(dossier)
	if refusedAsStale || openedStale {
		const stale = "This changed after you saw it, so nothing was done. Look at what was decided before you go on."
		form.Refusal = messaging.ErrStale.New(stale)
	}
	return form
}

// decidedOrAlready is doneOrAlready for a moderator's action. Where the service knows who had done it already, it names them.
func (r *Request) decidedOrAlready(ctx context.Context, decided messaging.Decided, done, already string) string {
	if earlier := decided.Earlier; earlier != nil {
		who := earlier.By
		if earlier.Own {
			who = "You"
		}
		already = who + " had already " + views.DecisionWords(ui.WithNow(ctx, r.Now), *earlier)
	}
	return doneOrAlready(decided.Effect, done, already)
}

// loadCase loads one case with its detail.
func (r *Request) loadCase(ctx context.Context, id string) (messaging.Case, error) {
	found, err := messaging.Cases.Do(ctx, r.Messaging, messaging.CasesRequest{Case: id})
	if err != nil {
		return messaging.Case{}, err
	}
	if len(found.Cases) == 0 || found.Cases[0].Detail == nil {
		return messaging.Case{}, messaging.ErrCaseNotFound.New("There is no such case.")
	}
	return found.Cases[0], nil
}

var errNoMessage = messaging.ErrMessageNotFound.New("There is no such message in a channel that you read.")

// loadAddressedMessage returns the message that the address names by its channel and number, and the page of history that holds it.
func (r *Request) loadAddressedMessage(ctx context.Context) (messaging.Message, messaging.HistoryPage, error) {
	// What is no number names no message, and is refused as that below.
	seq, _ := strconv.ParseInt(r.Param("seq"), 10, 64)
	history, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: r.Param("channel"), Around: &seq, Limit: 1})
	if api.HasStatus(err, http.StatusForbidden) {
		return messaging.Message{}, messaging.HistoryPage{}, errNoMessage
	}
	if err != nil {
		return messaging.Message{}, messaging.HistoryPage{}, err
	}
	if len(history.Messages) == 0 || history.Messages[0].Seq != seq {
		return messaging.Message{}, messaging.HistoryPage{}, errNoMessage
	}
	return history.Messages[0], history, nil
}
