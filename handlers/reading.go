package handlers

import (
	"context"
	"net/url"
	"path"
	"strconv"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// readContext is how many messages that have been read are shown above the first unread one.
const readContext = 2

// ReadingMarkRead moves the person's position up to the message that was posted, or with none to the newest.
func ReadingMarkRead(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.MarkReadRequest{Channel: r.Param("channel"), Seq: int64(wholeNumber(r.Posted.Get("seq")))}
	marked, err := messaging.MarkRead.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	return r.stayAfterMarking(doneOrAlready(marked.Effect, "Marked as read", "It was read already")), nil
}

// ReadingMarkUnread makes the newest message unread, and has the sidebar count its conversation or channel.
func ReadingMarkUnread(ctx context.Context, r *Request) (Outcome, error) {
	marked, err := messaging.MarkUnread.Do(ctx, r.Messaging, messaging.MarkUnreadRequest{Channel: r.Param("channel")})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayAfterMarking(doneOrAlready(marked.Effect, "Marked as unread", "It was marked as unread already")), nil
}

// ReadingMute mutes a conversation or a channel, or unmutes it.
func ReadingMute(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.MuteRequest{Channel: r.Param("channel"), Muted: r.Posted.Get("muted") == "true"}
	marked, err := messaging.Mute.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if !marked.Muted {
		return r.stayAfterMarking(doneOrAlready(marked.Effect, "Unmuted", "It was not muted")), nil
	}
	return r.stayAfterMarking(doneOrAlready(marked.Effect, "Muted. Only its questions reach your inbox.", "It was muted already")), nil
}

// ReadingMarkAllRead reads every conversation, or every channel, to its end.
func ReadingMarkAllRead(ctx context.Context, r *Request) (Outcome, error) {
	only, noun := messaging.AllConversations, "conversation"
	if path.Dir(r.Path) == string(views.Channels) {
		only, noun = messaging.AllChannels, "channel"
	}
	marked, err := messaging.MarkAllRead.Do(ctx, r.Messaging, messaging.MarkAllReadRequest{Only: only})
	if err != nil {
		return Outcome{}, err
	}
	return r.stayAfterMarking(doneOrAlready(marked.Effect, "Marked "+ui.Count(marked.Changed, noun)+" as read", "Nothing was unread")), nil
}

// stayAfterMarking follows an action whose address is just below its page's.
func (r *Request) stayAfterMarking(toast string) Outcome {
	return Outcome{To: path.Dir(r.Path), Toast: toast, Stay: true}
}

// opensAtFirstUnread reports whether a pane that shows the newest messages should go back to where its reader stopped.
// Nobody catches up on hundreds of messages of which none is for them.
func opensAtFirstUnread(history messaging.HistoryPage) bool {
	if history.Unread <= int64(len(history.Messages)) || history.Muted {
		return false
	}
	return history.ForYou > 0 || history.MarkedUnread || history.Unread <= maxLiveMessages
}

// placeNewLine returns the number of the last message above the New line, or nil for no line.
// It goes into the stream's query, so that reading on does not move it.
func (r *Request) placeNewLine(position messaging.ReadPosition, streamQuery url.Values) *int64 {
	const param = "new"
	above := r.number(param)
	if position.MarkedUnread || !r.Query.Has(param) && position.Unread > 0 {
		above = &position.ReadTo
	}
	if above == nil {
		streamQuery.Set(param, "none")
		return nil
	}
	streamQuery.Set(param, strconv.FormatInt(*above, 10))
	return above
}
