package handlers

import (
	"cmp"
	"context"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// longestRun is how far an open conversation grows with live messages before its oldest make way.
const longestRun = 200

// MessageList shows the direct conversations, beside the one that the address names or else the newest.
func MessageList(ctx context.Context, r *Request) (views.Page, error) {
	channel := r.Param("channel")
	d := views.MessagesData{ListQuery: r.only("agent", "page"), Chosen: channel != ""}
	page := views.Page{Title: "Messages", Section: views.Messages, Watch: views.Any(messaging.EventMessage)}
	open := func() (err error) {
		if channel != "" && d.Open == nil {
			d.Open, page.Stream, err = r.reading(ctx, channel, "agent", "page")
		}
		return err
	}
	err := together(open, func() error {
		list, err := r.conversations(ctx)
		d.Conversations, d.Pager = list.Conversations, r.pager(string(views.Messages), list.Paged, len(list.Conversations), "agent")
		return err
	})
	if err == nil && len(d.Conversations) > 0 {
		channel = cmp.Or(channel, d.Conversations[0].Channel)
		err = open()
	}
	if d.Open != nil {
		for _, side := range d.Open.Parties {
			page.Watch = append(page.Watch, api.Event{Kind: messaging.EventActivity, ID: side.ID})
		}
	}
	if d.Open != nil && d.Chosen {
		page.Title = d.Open.Name()
	}
	page.Body, page.Shape = views.MessagesPage(d), readingShape(d.Open)
	return page, err
}

// readingShape tells a pane with nothing open, and so no box to write in, from the usual one.
func readingShape(open *views.Reading) string {
	if open == nil {
		return "empty"
	}
	return ""
}

// conversations filters by one of the account's own participants, or failing that by part of a handle.
func (r *Request) conversations(ctx context.Context) (messaging.ConversationList, error) {
	agent := strings.TrimSpace(r.Query.Get("agent"))
	list, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Participant: agent, Paging: r.paging()})
	if messaging.ErrParticipantNotFound.Is(err) {
		return messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Query: agent, Paging: r.paging()})
	}
	return list, err
}

// reading loads the run of messages that the address names. It also returns the address for live
// updates, which holds on to this channel and its first message so that the reader loses neither.
func (r *Request) reading(ctx context.Context, channel string, keep ...string) (_ *views.Reading, stream string, err error) {
	in := messaging.HistoryRequest{Channel: channel, Before: r.number("before"), After: r.number("after"), Message: r.Query.Get("message"), Limit: pageSize}
	if in.From, err = r.midnight("date", 0); err != nil {
		return nil, "", err
	}
	keep = append(keep, "typed")
	open := &views.Reading{Keep: r.only(keep...), Place: r.only(append(keep, "before", "after", "message", "date")...), Forwards: in.After != nil || in.From != "", Target: in.Message, Wrote: r.Query.Has("wrote")}
	query := maps.Clone(open.Place)
	if since := r.number("since"); since != nil {
		query.Set("since", r.Query.Get("since"))
		in = messaging.HistoryRequest{Channel: channel, After: since, Before: new(int64(math.MaxInt64)), Limit: longestRun}
	}
	if open.HistoryPage, err = messaging.History.Do(ctx, r.Messaging, in); err != nil {
		return nil, "", err
	}
	// However the reader came to the newest message, the run grows from there.
	if n := len(open.Messages); !query.Has("since") && n > 0 && open.Messages[n-1].Seq >= open.Total {
		query.Set("since", strconv.FormatInt(open.Messages[0].Seq-1, 10))
	}
	open.Compose = r.form(once())
	open.Compose.Action = open.Path()
	return open, views.WithQuery(open.Path(), query), nil
}

// number reads a whole number from the query, or nil.
func (r *Request) number(name string) *int64 {
	n, err := strconv.ParseInt(r.Query.Get(name), 10, 64)
	if err != nil {
		return nil
	}
	return &n
}
