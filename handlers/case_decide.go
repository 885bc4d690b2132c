package handlers

import (
	"cmp"
	"context"
	"maps"
	"net/url"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

func moderationSheet(title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: views.Moderation, Sheet: true, Body: body}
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
func (r *Request) decisionForm(d messaging.Dossier, fresh url.Values) *ui.Form {
	f, query := r.form(fresh), maps.Clone(r.Query)
	query.Set("seen", views.FormatSeen(d.Seen))
	f.Action = views.WithQuery(r.Path, query)
	if messaging.ErrStale.Is(r.Refusal) && len(d.Decisions) > 0 || r.Refusal == nil && r.isStale(d) {
		f.Refusal = messaging.ErrStale.New("This changed after you saw it, so nothing was done. Look at what was decided before you go on.")
	}
	return f
}

// CaseSetState dismisses a case, or opens it again.
func CaseSetState(ctx context.Context, r *Request) (Outcome, error) {
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, messaging.CaseUpdateRequest{Seen: r.seen(), State: messaging.CaseState(r.Posted.Get("state"))})
	c := updated.Case
	if err != nil || c.State == messaging.CaseOpen {
		return Outcome{To: r.casePath(c.ID), Toast: "The case is open again"}, err
	}
	return Outcome{To: r.afterCase(ctx, c, views.FormatSeen(messaging.Seen{Case: c.ID, Version: c.Version}))}, nil
}

func (r *Request) casePath(id string) string {
	return views.WithQuery(views.Moderation.Path(id), r.queueQuery())
}

// CaseTake takes a case, or gives it back.
func CaseTake(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: r.Param("case")}, Take: new(!r.Posted.Has("release")), From: r.Posted.Get("from")}
	_, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	return Outcome{To: r.casePath(in.Case), Stay: true}, err
}

// CaseNoteAsk asks for a note to colleagues.
func CaseNoteAsk(ctx context.Context, r *Request) (views.Page, error) {
	c, err := r.findCase(ctx, r.Param("case"))
	f := r.form(nil)
	f.Action = views.WithQuery(r.Path, r.queueQuery())
	return moderationSheet("Leave a note", views.CaseNoteForm(f, c, r.casePath(c.ID))), err
}

// CaseNote adds one.
func CaseNote(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: r.Param("case")}, Note: r.Posted.Get("note")}
	_, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	return Outcome{To: r.casePath(in.Case), Stay: true, Toast: "Your note is on the case"}, err
}
