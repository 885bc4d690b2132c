package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// ConversationsRequest narrows the list to one participant's conversations.
type ConversationsRequest struct {
	Participant string `json:"participant,omitempty"`
	Query       string `json:"query,omitempty" jsonschema:"Part of either side's handle."`
	ForYou      bool   `json:"for_you,omitempty" jsonschema:"Only those that the summary counts as unread. It takes no participant."`
	Uncounted   bool   `json:"uncounted,omitempty" jsonschema:"Lets total be 0, which spares a long list its count."`
	api.Paging
}

// Party is one side of a direct conversation.
type Party struct {
	ID     string `json:"id"`
	Handle string `json:"handle"`
	Kind   Kind   `json:"kind"`
	// Own says that it belongs to the caller's account.
	Own     bool `json:"own"`
	Ended   bool `json:"ended,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
	OneWay  bool `json:"one_way,omitempty"`
	Blocked bool `json:"blocked,omitempty"`
	// Teammate says that the caller's person is in a project with it.
	Teammate bool `json:"teammate,omitempty"`
	// Shared says that it is an agent whose team reads this conversation. Only its owner and that team are told.
	Shared bool `json:"shared,omitempty"`
	// Deleted says that this side's account has deleted the conversation, which takes no more messages.
	Deleted bool `json:"deleted,omitempty"`
	// ReadTo is the number of the last message that one of the caller's own has been given.
	ReadTo int64 `json:"read_to,omitempty"`
	// TakenOverUntil is set on one of the caller's own, while the caller has taken over its conversation.
	TakenOverUntil *time.Time `json:"taken_over_until,omitempty"`
}

// Conversation is a direct channel, with the start of its newest message.
type Conversation struct {
	Channel string  `json:"channel"`
	Parties []Party `json:"parties"`
	Last    Message `json:"last"`
	ReadPosition
}

// ConversationList is a page of conversations.
type ConversationList struct {
	Conversations []Conversation `json:"conversations"`
	api.Paged
}

// HistoryRequest picks a run of messages by number: the newest, or those before, after or around one.
// With both Before and After it picks the newest between them.
type HistoryRequest struct {
	Channel string `json:"channel"`
	Before  *int64 `json:"before,omitempty"`
	After   *int64 `json:"after,omitempty"`
	Around  *int64 `json:"around,omitempty"`
	Message string `json:"message,omitempty" jsonschema:"Around the message with this id."`
	From    string `json:"from,omitempty" jsonschema:"Starting at this time, in RFC 3339, or at the newest if nothing is so late."`
	Limit   int    `json:"limit,omitempty"`
}

// HistoryPage is a run of messages, oldest first.
type HistoryPage struct {
	Channel Channel `json:"channel"`
	ChannelStanding
	ReadPosition
	LoopStanding
	// Joined says that the owner in person is a member, and Moderates that the account moderates the channel.
	Joined    bool `json:"joined,omitempty"`
	Moderates bool `json:"moderates,omitempty"`
	// OutOfReach says that the other side of the owner's own conversation is private, and no longer takes their messages.
	OutOfReach bool `json:"out_of_reach,omitempty"`
	// OwnSenders are, for a channel of many, the ids of this page's senders that are the account's.
	OwnSenders []string `json:"own_senders,omitempty"`
	// Parties are set for a direct conversation.
	Parties  []Party   `json:"parties,omitempty"`
	Messages []Message `json:"messages"`
	// Total is how many messages the account may read, and so the last one's number.
	Total int64 `json:"total"`
}
