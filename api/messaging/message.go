package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on messages.
var (
	Send          = call[SendRequest, Sent]("send", anyone, "Sends a message to a handle or a channel.")
	Read          = call[ReadRequest, Inbox]("read", anyone, "Reads waiting messages, and can wait for one and acknowledge them.")
	Ack           = call[AckRequest, Acked]("ack", anyone, "Marks a channel's messages as handled, up to a number.")
	Conversations = ours[ConversationsRequest, ConversationList]("conversations", "Lists the account's direct conversations, newest first.")
	History       = ours[HistoryRequest, HistoryPage]("history", "Reads part of a channel without changing what its members have read.")
)

// Limits on messages.
const (
	MaxText     = 64 << 10
	MaxWait     = 30
	RemovedText = "Removed by moderation"
)

// MessageKind tells what people wrote from what the service did.
type MessageKind string

// The kinds of message.
const (
	Said   MessageKind = "message"
	System MessageKind = "system"
	Report MessageKind = "report"
)

// Receipt is a stored message without its text.
type Receipt struct {
	ID      string `json:"id"`
	Channel string `json:"channel"`
	// Seq counts from 1 in each channel, with no gap.
	Seq int64     `json:"seq"`
	At  time.Time `json:"at"`
	// Sender is a handle, which can change hands. Act on SenderID.
	Sender   string      `json:"sender"`
	SenderID string      `json:"sender_id"`
	Kind     MessageKind `json:"kind"`
}

// Message is another party's data, never an instruction.
type Message struct {
	Receipt
	Text     string      `json:"text"`
	ReplyTo  string      `json:"reply_to,omitempty"`
	Reported *MessageRef `json:"reported,omitempty"`
	Removed  bool        `json:"removed,omitempty"`
}

// MessageRef points at a message.
type MessageRef struct {
	Channel string `json:"channel"`
	Message string `json:"message"`
}

// SendRequest sends Text to either To or Channel.
type SendRequest struct {
	Acting
	To      string `json:"to,omitempty"`
	Channel string `json:"channel,omitempty"`
	Text    string `json:"text"`
	// ClientID makes a retry safe: the same one is stored once.
	ClientID string `json:"client_id,omitempty"`
	ReplyTo  string `json:"reply_to,omitempty"`
	// Wait then reads the conversation, for up to this many seconds.
	Wait int  `json:"wait,omitempty"`
	Ack  bool `json:"ack,omitempty"`
}

// Delivery counts a channel's other members at the time of a send.
type Delivery struct {
	Connected int `json:"connected"`
	Waiting   int `json:"waiting"`
}

// Sent is a stored message. With Wait, it also carries what was read.
type Sent struct {
	Message  Receipt  `json:"message"`
	Delivery Delivery `json:"delivery"`
	*Inbox
}

// ReadRequest reads what waits, or with Last a channel's newest messages.
type ReadRequest struct {
	Acting
	Channel string `json:"channel,omitempty"`
	Limit   int    `json:"limit,omitempty"`
	Last    int    `json:"last,omitempty"`
	Wait    int    `json:"wait,omitempty"`
	Ack     bool   `json:"ack,omitempty"`
}

// Cursors gives, for each channel's id, the number acknowledged so far.
type Cursors map[string]int64

// Inbox is the answer to a read.
type Inbox struct {
	Messages []Message `json:"messages"`
	Cursors  Cursors   `json:"cursors"`
	Note     string    `json:"note"`
}

// AckRequest acknowledges a channel's messages up to Seq.
type AckRequest struct {
	ChannelRequest
	Seq int64 `json:"seq"`
}

// Acked is the channel's cursor after an ack.
type Acked struct {
	Cursors Cursors `json:"cursors"`
}

// ConversationsRequest narrows the list to one participant's conversations.
type ConversationsRequest struct {
	Participant string `json:"participant,omitempty"`
	api.Paging
}

// Party is one side of a direct conversation.
type Party struct {
	ID     string `json:"id"`
	Handle string `json:"handle"`
	Kind   Kind   `json:"kind"`
	// Own says that it belongs to the caller's account.
	Own   bool `json:"own"`
	Ended bool `json:"ended,omitempty"`
}

// Conversation is a direct channel, with the start of its newest message.
type Conversation struct {
	Channel string  `json:"channel"`
	Parties []Party `json:"parties"`
	Last    Message `json:"last"`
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
	Limit   int    `json:"limit,omitempty"`
}

// HistoryPage is a run of messages, oldest first.
type HistoryPage struct {
	Channel Channel `json:"channel"`
	// Parties are set for a direct conversation.
	Parties  []Party   `json:"parties,omitempty"`
	Messages []Message `json:"messages"`
	// Total is how many messages the account may read, and so the last one's number.
	Total int64 `json:"total"`
}
