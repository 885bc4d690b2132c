package handlers

import (
	"context"
	"math"
	"strconv"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// longestRun is how far an open conversation grows with live messages before its oldest make way.
const longestRun = 200

// MessageList shows the direct conversations, beside the one that the address names or else the newest.
func MessageList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Participant: r.Query.Get("agent"), Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	channel := r.Param("channel")
	d := views.MessagesData{
		Conversations: list.Conversations, ListQuery: r.only("agent", "page"), Chosen: channel != "",
		Pager: r.pager(string(views.Messages), list.Paged, len(list.Conversations), "agent"),
	}
	page := views.Page{Title: "Messages", Section: views.Messages, Watch: views.Any(messaging.EventMessage)}
	if channel == "" && len(list.Conversations) > 0 {
		channel = list.Conversations[0].Channel
	}
	if channel != "" {
		if page.Stream, err = r.openConversation(ctx, channel, &d); err != nil {
			return page, err
		}
	}
	page.Body = views.MessagesPage(d)
	return page, nil
}

// openConversation loads the run of messages that the address names. It returns the address for live
// updates, which holds on to this conversation and its first message so that the reader loses neither.
func (r *Request) openConversation(ctx context.Context, channel string, d *views.MessagesData) (stream string, err error) {
	in := messaging.HistoryRequest{Channel: channel, Before: r.number("before"), After: r.number("after"), Limit: pageSize}
	d.Forwards = in.After != nil
	query := r.only("agent", "page", "before", "after", "since")
	if since := r.number("since"); since != nil {
		in.After, in.Before, in.Limit = since, new(int64(math.MaxInt64)), longestRun
	}
	history, err := messaging.History.Do(ctx, r.Messaging, in)
	d.Open = &history
	if in.Before == nil && in.After == nil && len(history.Messages) > 0 {
		query.Set("since", strconv.FormatInt(history.Messages[0].Seq-1, 10))
	}
	return views.WithQuery(views.Messages.Path(channel), query), err
}

// number reads a whole number from the query, or nil.
func (r *Request) number(name string) *int64 {
	n, err := strconv.ParseInt(r.Query.Get(name), 10, 64)
	if err != nil {
		return nil
	}
	return &n
}
