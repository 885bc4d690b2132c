package handlers

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

const (
	// maxLiveMessages is how far an open conversation grows with live messages before its oldest make way.
	maxLiveMessages = 200
	// aroundReader is how many messages are shown around the one that a reader has scrolled to. The service bounds their bytes.
	aroundReader = 150
	// emptyPaneShape tells a page with nothing open, and so no box to write in, from the usual one.
	emptyPaneShape = "empty"
)

// loadMessagePane loads the run of messages that the address names, in a conversation or a channel.
func (r *Request) loadMessagePane(ctx context.Context, channel string) (*views.MessagePane, error) {
	from, err := r.midnight("date", 0)
	if err != nil {
		return nil, err
	}
	in := messaging.HistoryRequest{
		Channel: channel,
		Before:  r.number("before"),
		After:   r.number("after"),
		Message: r.Query.Get("message"),
		From:    from,
		Limit:   pageSize,
	}
	pane := &views.MessagePane{
		BaseQuery: r.queryWith("agent", "shared", "show", "page", "typed"),
		Query:     r.queryWith("agent", "shared", "show", "page", "typed", "before", "after", "message", "date", "newest"),
		Forwards:  in.After != nil || in.From != "",
		Target:    in.Message,
		Wrote:     r.Query.Has("wrote"),
	}

	since, around := r.number("since"), r.number("around")
	if around != nil {
		in = messaging.HistoryRequest{Channel: channel, Around: around, Limit: aroundReader}
	} else if since != nil {
		in = messaging.HistoryRequest{Channel: channel, After: since, Before: new(int64(math.MaxInt64)), Limit: maxLiveMessages}
	}
	if err := r.loadHistory(ctx, pane, in); err != nil {
		return nil, err
	}
	namesPlace := views.HasValues(r.queryWith("before", "after", "message", "date", "newest", "since", "around", "new"))
	if !namesPlace && opensAtFirstUnread(pane.HistoryPage) {
		in.After, pane.Forwards = new(max(0, pane.ReadTo-readContext)), true
		pane.Query.Set("after", strconv.FormatInt(*in.After, 10))
		pane.HistoryPage, err = messaging.History.Do(ctx, r.Messaging, in)
		if err != nil {
			return nil, err
		}
	}

	// Live updates hold on to this channel and to the first message shown, so that the reader loses neither.
	streamQuery := maps.Clone(pane.Query)
	streamQuery.Set("since", r.Query.Get("since"))
	streamQuery.Set("around", r.Query.Get("around"))
	pane.AboveNewLine = r.placeNewLine(pane.ReadPosition, streamQuery)
	// However the reader came to the newest message, the run grows from there.
	if since == nil && around == nil && pane.ShowsNewest() {
		streamQuery.Set("since", strconv.FormatInt(pane.Messages[0].Seq-1, 10))
	}
	pane.Stream = views.WithQuery(pane.Path(), streamQuery)

	pane.Session, err = r.loadRecipientSession(ctx, pane.HistoryPage)
	if err != nil {
		return nil, err
	}
	pane.Compose = r.form(newClientID())
	pane.Compose.Action = pane.Path()
	return pane, nil
}

// loadRecipientSession loads the other side of one of the owner's own conversations, if that is a live session of the account.
func (r *Request) loadRecipientSession(ctx context.Context, history messaging.HistoryPage) (*messaging.Record, error) {
	i := slices.IndexFunc(history.Parties, func(side messaging.Party) bool { return side.Own && side.Kind == messaging.Session })
	if !history.Joined || i < 0 || history.Parties[i].Ended {
		return nil, nil
	}
	session, err := r.loadAgent(ctx, history.Parties[i].ID)
	if messaging.ErrParticipantNotFound.Is(err) {
		// A service elsewhere forgets a session as it ends.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &session, nil
}

// loadChannelInfo loads a conversation or a channel with next to none of its messages.
func (r *Request) loadChannelInfo(ctx context.Context, channel string) (messaging.HistoryPage, error) {
	return messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: channel, Before: new(int64)})
}

// messagesIn is the event that says that a channel has a new or a removed message.
func messagesIn(channelID string) api.Event {
	return api.Event{Kind: messaging.EventMessage, ID: channelID}
}
