package handlers

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"time"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

func moderationSheet(title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: views.Moderation, Dialog: true, Body: body}
}

// deskForm posts to the page's path with act, which together name one act on one object, since a draft is kept under them.
// What may differ from one opening of that act to the next goes in hidden fields, for WithShown to put back.
func (r *Request) deskForm(act, fresh url.Values) *ui.Form {
	f, values := r.form(fresh), url.Values{}
	maps.Copy(values, f.Values)
	values.Set(views.QueueField, r.queueQuery().Encode())
	for _, name := range views.ShownFields {
		values[name] = r.Query[name]
		if values.Get(name) == "" {
			values.Del(name)
		}
	}
	f.Action, f.Values = views.WithQuery(r.Path, act), values
	return f
}

// WithShown gives an action, and its form if that is shown again, the query with which the form was opened.
func WithShown(action Action) Action {
	return func(ctx context.Context, r *Request) (Outcome, error) {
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
func (r *Request) isStale(d messaging.Dossier) bool {
	seen := r.seen()
	if seen.Case == "" {
		return seen.Version != 0 && seen.Version != d.RemovalVersion
	}
	return seen.Version != 0 && seen != d.Seen
}

// decisionForm acts on a dossier as it shows it, and says so if that is newer than the page behind it.
func (r *Request) decisionForm(d messaging.Dossier, act, fresh url.Values) *ui.Form {
	f := r.deskForm(act, fresh)
	f.Values.Set("seen", views.FormatSeen(d.Seen))
	if messaging.ErrStale.Is(r.Refusal) && len(d.Decisions) > 0 || r.Refusal == nil && r.isStale(d) {
		f.Refusal = messaging.ErrStale.New("This changed after you saw it, so nothing was done. Look at what was decided before you go on.")
	}
	return f
}

// toldOfDecision is told for a moderator's act. Where the service knows who had done it already, it names them.
func (r *Request) toldOfDecision(ctx context.Context, answer messaging.Decided, done, already string) string {
	if d := answer.Earlier; d != nil {
		who := d.By
		if d.Own {
			who = "You"
		}
		already = who + " had already " + d.Words(func(until *time.Time) string { return views.RemovalSpan(ui.WithNow(ctx, r.Now), until) })
	}
	return told(answer.Effect, done, already)
}
