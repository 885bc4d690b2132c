package handlers

import (
	"context"
	"maps"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// settledShape is that of a page whose item was settled before it was loaded, and which so has no way to answer.
const settledShape = "settled"

// InboxList shows what needs the person, beside the item that the address names.
func InboxList(ctx context.Context, r *Request) (views.Page, error) {
	id := r.Param("item")
	if id != "" && views.InboxKindOf(id) == "" {
		return views.Page{}, api.Errorf(http.StatusNotFound, "There is no such item.")
	}
	position := views.InboxPosition{Item: id, List: r.queryWith("state", "page")}
	list := position.Path("")
	page := views.Page{Title: "Inbox", Section: views.Inbox, Stream: list, PaneOnly: id != "" && r.ShownList == list}
	data, err := r.loadInbox(ctx, position, page.PaneOnly)
	if err != nil {
		return views.Page{}, err
	}
	page.Partial = data.Outage != ""
	if !page.PaneOnly {
		summary, err := r.Summary()
		if err != nil {
			return views.Page{}, err
		}
		data.Open = summary.Inbox
	}
	if id == "" {
		page.Body = views.InboxPage(data)
		return page, nil
	}

	// A tab that has had the item keeps its form, and its place in the list, once the item is settled.
	data.Position.Next = views.NextItem(data.Items, id, r.Query.Get("next"))
	switch {
	case r.Query.Has("kept"):
		page.Stream = data.Position.Path(id, "kept", "1", "next", r.Query.Get("next"))
	case data.Item != nil || r.Refusal != nil:
		page.Stream = data.Position.Path(id, "kept", "1", "next", data.Position.Next)
	default:
		page.Shape, page.Stream = settledShape, data.Position.Path(id)
	}
	r.addAnswerForm(&data)
	page.Title = views.InboxLabel(views.InboxKindOf(id)) + " · Inbox"
	page.Body, page.Watch = views.InboxPage(data), eventsAbout(data.Item)
	if page.PaneOnly {
		page.Body = views.InboxPane(data)
	}
	return page, nil
}

// InboxShortcuts lists the inbox's keyboard shortcuts.
func InboxShortcuts(context.Context, *Request) (views.Page, error) {
	return dialog(views.Inbox, "Shortcuts", views.InboxShortcutsPage()), nil
}

// loadInbox reads only the list's order for a pane alone, which needs no more to name its neighbours.
func (r *Request) loadInbox(ctx context.Context, position views.InboxPosition, paneOnly bool) (views.InboxData, error) {
	data := views.InboxData{Position: position}
	var list messaging.InboxPage
	err := inParallel(
		func() (err error) {
			in := inboxListRequest(position)
			in.Brief = paneOnly
			list, err = messaging.InboxList.Do(ctx, r.Messaging, in)
			return err
		},
		func() (err error) {
			data.Item, err = r.loadInboxItem(ctx, position.Item)
			if err != nil {
				return err
			}
			data.InboxContext, err = r.loadInboxContext(ctx, data.Item)
			return err
		},
	)
	if err != nil {
		return views.InboxData{}, err
	}
	data.Items = list.Items
	// The list has no total, so its pager has only its buttons.
	pager := r.pager(string(views.Inbox), api.Paged{NextCursor: list.NextCursor}, len(list.Items), "state")
	data.Pager = ui.Pager{Previous: pager.Previous, Next: pager.Next}

	// The inbox is still worth showing without the offer to undo.
	if undo, _ := r.loadInboxItem(ctx, r.Query.Get("undo")); undo != nil && undo.State != api.InboxOpen {
		data.Undo = undo
	}
	return data, nil
}

func inboxListRequest(position views.InboxPosition) messaging.InboxListRequest {
	return messaging.InboxListRequest{State: position.State(), Paging: pagingOf(position.List)}
}

// loadInboxItem returns nil for an item that is settled, and for what is no item's id.
func (r *Request) loadInboxItem(ctx context.Context, id string) (*api.InboxItem, error) {
	if views.InboxKindOf(id) == "" {
		return nil, nil
	}
	found, err := messaging.InboxList.Do(ctx, r.Messaging, messaging.InboxListRequest{Item: id})
	if err != nil {
		return nil, err
	}
	if len(found.Items) == 0 {
		return nil, nil
	}
	return &found.Items[0], nil
}

// addAnswerForm gives the page its text box, and shows a refusal beside whatever was refused.
func (r *Request) addAnswerForm(data *views.InboxData) {
	typed := views.TypedAction(views.InboxKindOf(data.Position.Item))
	refusal, values := r.Refusal, newClientID()
	if refusal != nil && (typed == "" || !r.Posted.Has(typed.Field())) {
		data.Refusal = ui.ForPeople(api.AsError(refusal)).Message
		refusal = nil
	}
	if typed == "" {
		return
	}
	if refusal != nil {
		values = r.form(values).Values
	}
	// The form answers what the page now shows, even where a refusal came of answering something older.
	if data.Item != nil {
		maps.Copy(values, views.AnswerFields(*data.Item))
	}
	data.Answer = ui.NewForm(data.Position.ActionPath(typed), values, refusal)
}

// eventsAbout are the changes to an item's subject that may be no news for the inbox.
func eventsAbout(item *api.InboxItem) []api.Event {
	switch {
	case item == nil:
		return nil
	case item.Channel != "":
		return []api.Event{messagesIn(item.Channel)}
	case item.Project != "":
		return []api.Event{{Kind: projects.EventProject, ID: item.Project}, {Kind: projects.EventWork, ID: item.Project}}
	}
	return nil
}
