package messaging

import "github.com/meshdeck/meshdeck/api"

// Calls on the person's own read position, which no agent's cursor moves and which moves none.
var (
	MarkRead = ours[MarkReadRequest, Marked]("mark_read",
		"Moves the person's read position in a conversation or a channel forward. It never moves it back.")
	MarkUnread = ours[MarkUnreadRequest, Marked]("mark_unread",
		"Moves the person's read position back, and has the summary count the conversation or channel until they read on.")
	MarkAllRead = ours[MarkAllReadRequest, MarkedAll]("mark_all_read",
		"Moves the person's read position to the end of every conversation, every channel, or both.")
	Mute = ours[MuteRequest, Marked]("mute",
		"Keeps a conversation's or a channel's messages out of the person's inbox and counts, or lets them in again.")
)

// ReadPosition is how far the person has read a conversation or a channel.
type ReadPosition struct {
	// ReadTo is the number of the last message that they have read, and Unread counts those after it.
	ReadTo int64 `json:"read_to,omitempty"`
	Unread int64 `json:"unread,omitempty"`
	// ForYou counts the unread ones that were written to the person, name them or reply to them.
	ForYou       int  `json:"for_you,omitempty"`
	MarkedUnread bool `json:"marked_unread,omitempty"`
	Muted        bool `json:"muted,omitempty"`
}

// MarkReadRequest reads a channel up to a message.
type MarkReadRequest struct {
	Channel string `json:"channel" jsonschema:"A conversation's id, or a channel's id or mark."`
	Seq     int64  `json:"seq,omitempty" jsonschema:"The number of the last message read. By default the newest."`
}

// MarkUnreadRequest makes a message, and all after it, unread.
type MarkUnreadRequest struct {
	Channel string `json:"channel" jsonschema:"A conversation's id, or a channel's id or mark."`
	Seq     int64  `json:"seq,omitempty" jsonschema:"The number of the first message to be unread. By default the newest."`
}

// MuteRequest mutes or unmutes.
type MuteRequest struct {
	Channel string `json:"channel" jsonschema:"A conversation's id, or a channel's id or mark."`
	Muted   bool   `json:"muted" jsonschema:"False unmutes it."`
}

// Marked is a read position after a change.
type Marked struct {
	ReadPosition
	api.Effect
}

// ReadScope is one of the two lists that have read positions.
type ReadScope string

// The scopes.
const (
	AllConversations ReadScope = "conversations"
	AllChannels      ReadScope = "channels"
)

// MarkAllReadRequest names a list, or with none both.
type MarkAllReadRequest struct {
	Only ReadScope `json:"only,omitempty" jsonschema:"conversations or channels. By default both."`
}

// Limits is for schemas.
func (MarkAllReadRequest) Limits() api.Limits {
	return api.Limits{"only": api.OneOf(AllConversations, AllChannels)}
}

// MarkedAll counts the conversations and channels that had something unread.
type MarkedAll struct {
	Changed int `json:"changed"`
	api.Effect
}
