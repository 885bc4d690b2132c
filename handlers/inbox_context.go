package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

const (
	// maxInboxMessages is how many of a conversation's newest messages its item shows.
	maxInboxMessages = 10
	// loopMessages are enough to tell whether the agents were getting anywhere.
	loopMessages = 4
)

// loadInboxContext loads what an item needs beyond its own details. Without it the item shows those, and says why if a service is down.
func (r *Request) loadInboxContext(ctx context.Context, item *api.InboxItem) (views.InboxContext, error) {
	if item == nil {
		return views.InboxContext{}, nil
	}
	found, err := r.loadContextOfKind(ctx, *item)
	if api.IsOutage(err) {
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
