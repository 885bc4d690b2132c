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

const (
	// settledShape is that of a page whose item was settled before it was loaded, and which so has no way to answer.
	settledShape = "settled"
	// maxInboxMessages is how many of a conversation's newest messages its item shows.
	maxInboxMessages = 10
	// loopMessages are enough to tell whether the agents were getting anywhere.
	loopMessages = 4
)

// InboxList shows what needs the person, beside the item that the address names.
func InboxList(ctx context.Context, r *Request) (views.Page, error) {
	id := r.Param("item")
	if id != "" && views.InboxKindOf(id) == "" {
		return views.Page{}, api.Errorf(http.StatusNotFound, "There is no such item.")
	}
	data, err := r.loadInbox(ctx, id)
	if err != nil {
		return views.Page{}, err
	}
	list := data.Position.Path("")
	page := views.Page{Title: "Inbox", Section: views.Inbox, Stream: list, Partial: data.Outage != ""}
	// The list is read even so, since an item's page names its neighbours.
	page.PaneOnly = id != "" && r.ShownList == list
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

func (r *Request) loadInbox(ctx context.Context, id string) (views.InboxData, error) {
	data := views.InboxData{Position: views.InboxPosition{Item: id, List: r.queryWith("state", "page")}}
	var list messaging.InboxPage
	err := inParallel(
		func() (err error) {
			list, err = r.loadInboxPage(ctx, data.Position)
			return err
		},
		func() (err error) {
			data.Item, err = r.loadInboxItem(ctx, id)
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

func (r *Request) loadInboxPage(ctx context.Context, position views.InboxPosition) (messaging.InboxPage, error) {
	in := messaging.InboxListRequest{State: position.State(), Paging: pagingOf(position.List)}
	return messaging.InboxList.Do(ctx, r.Messaging, in)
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

// loadInboxContext loads what an item needs beyond its own details. Without it the item shows those, and says why if a service is down.
func (r *Request) loadInboxContext(ctx context.Context, item *api.InboxItem) (views.InboxContext, error) {
	if item == nil {
		return views.InboxContext{}, nil
	}
	found, err := r.loadContextOfKind(ctx, *item)
	if isOutage(err) {
		return views.InboxContext{Outage: api.AsError(err).Message}, nil
	}
	if api.HasStatus(err, http.StatusNotFound) || api.HasStatus(err, http.StatusForbidden) {
		// The subject has just gone, and the item follows it with the next update.
		return views.InboxContext{}, nil
	}
	return found, err
}

func (r *Request) loadContextOfKind(ctx context.Context, item api.InboxItem) (views.InboxContext, error) {
	switch item.Kind {
	case api.InboxMessage:
		// One that was read shows what the new ones follow.
		return r.loadInboxMessages(ctx, messaging.HistoryRequest{Channel: item.Channel, Limit: min(item.Count+1, maxInboxMessages)})
	case api.InboxMention:
		return r.loadInboxMessages(ctx, messaging.HistoryRequest{Channel: item.Channel, Message: item.Message, Limit: contextSize})
	case api.InboxLoop:
		return r.loadInboxMessages(ctx, messaging.HistoryRequest{Channel: item.Channel, Limit: loopMessages})
	case api.InboxQuestion:
		return r.loadUnreadBeside(ctx, item)
	case api.InboxReport, api.InboxAppeal:
		return r.loadInboxCase(ctx, item.Subject)
	}
	// A request for consent has all of its ticket in its text.
	if item.Ticket == "" || item.Kind == api.InboxConsent {
		return views.InboxContext{}, nil
	}
	in := projects.TicketRequest{Key: item.Ticket, IncludeLedger: new(false), IncludeComments: item.Kind != api.InboxHandoff}
	ticket, err := projects.GetTicket.Do(ctx, projects.In(r.Projects, item.Project), in)
	if err != nil {
		return views.InboxContext{}, err
	}
	return views.InboxContext{Ticket: &ticket}, nil
}

func (r *Request) loadInboxMessages(ctx context.Context, in messaging.HistoryRequest) (views.InboxContext, error) {
	history, err := messaging.History.Do(ctx, r.Messaging, in)
	if err != nil {
		return views.InboxContext{}, err
	}
	return views.InboxContext{Messages: history.Messages, TakenOverFrom: views.TakenOverFrom(history.Parties)}, nil
}

// loadUnreadBeside loads what else a question's asker has lately said, which may change the answer.
func (r *Request) loadUnreadBeside(ctx context.Context, question api.InboxItem) (views.InboxContext, error) {
	history, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: question.Channel, Limit: maxInboxMessages})
	if err != nil {
		return views.InboxContext{}, err
	}
	var found views.InboxContext
	for _, m := range history.Messages {
		if m.Seq > history.ReadTo && m.Sender == question.From && !m.Question {
			found.Messages = append(found.Messages, m)
		}
	}
	if question.Direct && len(found.Messages) > 0 && history.Unread <= int64(len(history.Messages)) {
		found.ShownTo = found.Messages[len(found.Messages)-1].Seq
	}
	return found, nil
}

func (r *Request) loadInboxCase(ctx context.Context, id string) (views.InboxContext, error) {
	found, err := r.loadCase(ctx, id)
	if err != nil {
		return views.InboxContext{}, err
	}
	around, err := r.loadMessagesAround(ctx, found)
	if err != nil {
		return views.InboxContext{}, err
	}
	return views.InboxContext{Case: &found, Messages: around}, nil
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
