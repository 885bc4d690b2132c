package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// contextSize is the reported message with two neighbours on each side.
const contextSize = 5

// CaseList shows the moderation queue, beside the case that the address names or else the first.
func CaseList(ctx context.Context, r *Request) (views.Page, error) {
	id := r.Param("case")
	data := views.CaseListData{Query: r.queueQuery(), Chosen: id != "", Undo: r.loadCaseToUndo(ctx)}
	page := views.Page{Title: "Moderation", Section: views.Moderation, PaneOnly: data.Chosen && r.ShownList == data.Address()}
	var err error
	if !page.PaneOnly {
		data.List, err = messaging.Cases.Do(ctx, r.Messaging, r.queueRequest())
		if err != nil {
			return views.Page{}, err
		}
		data.Pager = r.pager(string(views.Moderation), data.List.Paged, len(data.List.Cases), queueFilters...)
	}
	data.Summary, err = r.Summary()
	if err != nil {
		return views.Page{}, err
	}
	page.Count = data.Summary.OpenCases
	if id == "" && len(data.List.Cases) == 0 {
		page.Body = views.CaseListPage(data)
		return page, nil
	}
	if id == "" {
		id = defaultCase(data.List.Cases, r.Query.Get("at"), data.Summary.Account.Handle).ID
	}

	shown, err := r.loadCase(ctx, id)
	if err != nil {
		return views.Page{}, err
	}
	data.Case = &shown
	data.Context, err = r.loadMessagesAround(ctx, shown)
	if err != nil {
		return views.Page{}, err
	}
	page.Body = views.CaseListPage(data)
	if page.PaneOnly {
		page.Body = views.CasePane(data)
	}
	page.Watch = []api.Event{messagesIn(shown.Channel)}
	// Live updates keep to this case, so that another never slides under the moderator's hand.
	streamQuery := r.queueQuery()
	streamQuery["undo"] = r.Query["undo"]
	page.Stream = views.WithQuery(views.Moderation.Path(id), streamQuery)
	return page, nil
}

// CaseShortcuts lists the queue's keyboard shortcuts.
func CaseShortcuts(context.Context, *Request) (views.Page, error) {
	return dialog(views.Moderation, "Shortcuts", views.CaseShortcutsPage()), nil
}

// queueRequest asks for the page of the queue that the address names.
func (r *Request) queueRequest() messaging.CasesRequest {
	in := messaging.CasesRequest{
		State:   messaging.CaseState(r.Query.Get("state")),
		Order:   messaging.CaseOrder(r.Query.Get("order")),
		Channel: r.Query.Get("channel"),
		Sender:  r.Query.Get("sender"),
		Paging:  r.paging(),
	}
	if in.State == views.OpenAppeals {
		in.State = messaging.CaseOpen
		in.Appeals = true
	}
	return in
}

// defaultCase picks the case to open on a page of the queue: the first, unless a shortcut has stepped here from a neighbouring page.
func defaultCase(cases []messaging.Case, at, moderator string) messaging.Case {
	switch at {
	case "last":
		return cases[len(cases)-1]
	case "free":
		for _, candidate := range cases {
			if !candidate.TakenFrom(moderator) {
				return candidate
			}
		}
	}
	return cases[0]
}

// loadCaseToUndo returns the case that the address says was just dismissed, or nil if there is none to offer back.
func (r *Request) loadCaseToUndo(ctx context.Context) *messaging.Case {
	undo := r.Query.Get("undo")
	if undo == "" {
		return nil
	}
	seen := views.ParseSeen(undo)
	dismissed, err := r.loadCase(ctx, seen.Case)
	if err != nil {
		// The queue is still worth showing without the offer.
		return nil
	}
	// A case that a colleague has decided since is no longer this moderator's to undo.
	if dismissed.Version != seen.Version || dismissed.State != messaging.CaseDismissed {
		return nil
	}
	return &dismissed
}

// loadMessagesAround returns a case's message among its neighbours. An appeal has none.
func (r *Request) loadMessagesAround(ctx context.Context, shown messaging.Case) ([]messaging.Message, error) {
	if shown.Detail.Message == nil {
		return nil, nil
	}
	in := messaging.HistoryRequest{Channel: shown.Channel, Around: &shown.Detail.Message.Seq, Limit: contextSize}
	history, err := messaging.History.Do(ctx, r.Messaging, in)
	if err != nil {
		return nil, err
	}
	return history.Messages, nil
}
