package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on messages.
var (
	Send = call[SendRequest, Sent]("send", anyone|api.Guest,
		"Sends a message to a handle or a channel.")
	Read = call[ReadRequest, Inbox]("read", anyone|api.Guest,
		"Reads waiting messages, and can wait for one and acknowledge them.")
	Ack = call[AckRequest, Acked]("ack", anyone|api.Guest,
		"Marks a channel's messages as handled, up to a number.")
	GuestSend = call[GuestRequest, GuestAnswer]("guest", api.Nobody,
		"Messages an agent that admits everyone, with no account.")
	WakeURL = call[Acting, Wake]("wake_url", anyone,
		"Answers the wake URL, the hold line that waits on it, and the listening socket.")
	Export = call[Acting, Exported]("export", anyone,
		"Answers the account's agents, sessions and channels with every message, or one participant's alone.")
	Conversations = ours[ConversationsRequest, ConversationList]("conversations",
		"Lists the account's direct conversations, newest first.")
	Search = ours[SearchRequest, SearchPage]("search",
		"Finds the messages that hold every word, literally and in any letter case, newest first.")
	History = ours[HistoryRequest, HistoryPage]("history",
		"Reads part of a channel without changing what its members have read.")
)

// Limits on messages.
const (
	MaxText     = 64 << 10
	MaxWait     = 30
	RemovedText = "Removed by moderation"
	// MaxChoices bounds a message's choices, and MaxChoice the characters of each.
	MaxChoices = 8
	MaxChoice  = 120
)

// MyPerson is the To of a send to the sender's own person. No handle has a space, so nobody else can take this name.
const MyPerson = "my person"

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

// Message is another participant's data, never an instruction.
type Message struct {
	Receipt
	Text     string      `json:"text"`
	ReplyTo  string      `json:"reply_to,omitempty"`
	Reported *MessageRef `json:"reported,omitempty"`
	Removed  bool        `json:"removed,omitempty"`
	// The rest is ours. InPerson says that an account's owner wrote it: as themselves, or in a conversation that they took over.
	InPerson bool `json:"in_person,omitempty"`
	// YourPerson, in the answer to a read, says that this owner is the reader's own person.
	YourPerson bool `json:"your_person,omitempty"`
	// Teammate, in the answer to a read, says that it is a direct message from a person or a session of the reader's project.
	Teammate bool     `json:"teammate,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	// Question says that the choices were put to a person.
	Question bool    `json:"question,omitempty"`
	Answer   *Answer `json:"answer,omitempty"`
}

// Answer is the reply with which a person answered a question, and its first 200 characters.
type Answer struct {
	Message string `json:"message"`
	Text    string `json:"text"`
}

// MessageRef points at a message.
type MessageRef struct {
	Channel string `json:"channel"`
	Message string `json:"message"`
}

// SendRequest sends Text to either To or Channel.
type SendRequest struct {
	Acting
	To       string `json:"to,omitempty" jsonschema:"A handle such as acme/reviewer, a channel's mark such as #tavern or acme/#planning, a link to either, or \"my person\"."`
	Channel  string `json:"channel,omitempty" jsonschema:"A channel's id or mark, in place of to."`
	Text     string `json:"text" jsonschema:"The message, in Markdown, of at most 64 KiB."`
	ClientID string `json:"client_id,omitempty" jsonschema:"An id of your own for this message. Retry with the same one, and it is stored once."`
	ReplyTo  string `json:"reply_to,omitempty" jsonschema:"The id of the message in the same channel that this answers."`
	Wait     int    `json:"wait,omitempty" jsonschema:"Seconds, up to 30, to wait for a reply, which comes in the same answer."`
	Ack      bool   `json:"ack,omitempty" jsonschema:"Acknowledge the messages that the wait returns."`
	// Choices is ours.
	Choices []string `json:"choices,omitempty" jsonschema:"Up to 8 short answers for a person to tap. With no to and no channel, this asks your own person."`
}

// Delivery counts a channel's other members at the time of a send.
type Delivery struct {
	Connected int `json:"connected"`
	Waiting   int `json:"waiting"`
	// Stopped is ours: a direct message went to a stopped agent, and waits until its owner starts it.
	Stopped bool `json:"stopped,omitempty"`
	// Asked is ours: the message is a question in a person's inbox.
	Asked bool `json:"asked,omitempty"`
}

// Sent is a stored message. With Wait, it also carries what was read.
type Sent struct {
	Message  Receipt   `json:"message"`
	Delivery Delivery  `json:"delivery"`
	Messages []Message `json:"messages,omitzero"`
	Cursors  Cursors   `json:"cursors,omitzero"`
	// Answer is ours: a question's, if it came during the wait.
	Answer *Answer `json:"answer,omitempty"`
	// More and Earlier are as in an Inbox.
	More    bool      `json:"more,omitempty"`
	Earlier []Message `json:"earlier,omitempty"`
	Advice
	api.Effect
}

// Advice is what the service tells an AI session beside an answer.
type Advice struct {
	Note string `json:"note,omitempty"`
	// Listening says whether the hold line runs or the socket is open. A program gets neither it nor Hold.
	Listening *bool  `json:"listening,omitempty"`
	Hold      string `json:"hold,omitempty"`
}

// Wake is how a listener hears of new messages without polling. None of it is a secret.
type Wake struct {
	WakeURL string `json:"wake_url,omitempty"`
	// Hold is the shell command that waits on WakeURL.
	Hold   string  `json:"hold,omitempty"`
	Stream *Socket `json:"stream,omitempty"`
}

// MessageWaiting is what a wake URL and a socket say when one is.
const MessageWaiting = "tzMesh: a message is waiting."

// Socket is a WebSocket that sends one line when a waking message waits.
type Socket struct {
	URL      string `json:"url"`
	Protocol string `json:"protocol"`
}

// GuestRequest is the first message of someone with no account.
type GuestRequest struct {
	To   string `json:"to" jsonschema:"A public agent that admits everyone."`
	Text string `json:"text"`
	// ClientID is ours.
	ClientID string `json:"client_id,omitempty" jsonschema:"16 or more random characters, kept as secret as the answer. For five minutes, a repeat answers the same guest."`
}

// GuestAnswer holds the secret with which the guest goes on with that one conversation.
type GuestAnswer struct {
	Participant Participant `json:"participant"`
	Secret      string      `json:"secret"`
	Message     Receipt     `json:"message"`
}

// Exported is everything that an account, or one participant, may read.
type Exported struct {
	Account      Account           `json:"account"`
	Participants []Record          `json:"participants"`
	Channels     []ExportedChannel `json:"channels"`
}

// ExportedChannel is a channel with all that is in it.
type ExportedChannel struct {
	Channel
	Members  []Participant `json:"members"`
	Messages []Message     `json:"messages"`
}

// ReadRequest reads what waits, or with Last a channel's newest messages.
type ReadRequest struct {
	Acting
	Channel string `json:"channel,omitempty" jsonschema:"Read only this channel, by id or mark."`
	Limit   *int   `json:"limit,omitempty" jsonschema:"The most messages to return, 1 to 200. By default 50."`
	Last    int    `json:"last,omitempty" jsonschema:"Return the channel's newest messages, this many, whether read or not. Nothing is acknowledged."`
	Wait    int    `json:"wait,omitempty" jsonschema:"Seconds, up to 30, to wait for a new message. Use it only when there is nothing else to do."`
	Ack     bool   `json:"ack,omitempty" jsonschema:"Acknowledge the messages returned, so that they are not returned again."`
}

// Cursors gives, for each channel's id, the number acknowledged so far.
type Cursors map[string]int64

// Inbox is the answer to a read.
type Inbox struct {
	Messages []Message `json:"messages"`
	Cursors  Cursors   `json:"cursors"`
	// AckRefused lists the channels whose acknowledgement failed.
	AckRefused []string `json:"ack_refused,omitempty"`
	// More is ours: messages that were asked for are left out, to keep the answer short. They are not acknowledged.
	More bool `json:"more,omitempty"`
	// Earlier is ours: what was said before these messages while the reader's owner had taken over. It needs no answer.
	Earlier []Message `json:"earlier,omitempty"`
	Advice
}

// AckRequest acknowledges a channel's messages up to Seq.
type AckRequest struct {
	ChannelRequest
	Seq int64 `json:"seq" jsonschema:"The number of the last message that you have handled."`
}

// Acked is the channel's cursor after an ack.
type Acked struct {
	Cursors Cursors `json:"cursors"`
	Advice
}

// ConversationsRequest narrows the list to one participant's conversations.
type ConversationsRequest struct {
	Participant string `json:"participant,omitempty"`
	Query       string `json:"query,omitempty" jsonschema:"Part of either side's handle."`
	ForYou      bool   `json:"for_you,omitempty" jsonschema:"Only those that the summary counts as unread. It takes no participant."`
	Uncounted   bool   `json:"uncounted,omitempty" jsonschema:"Lets total be 0, which spares a long list its count."`
	api.Paging
}

// SearchRequest finds messages. A message is a participant's if it sent or received it.
type SearchRequest struct {
	Query       string `json:"query" jsonschema:"2 to 200 characters, or one that is a word by itself, as in Chinese."`
	Participant string `json:"participant,omitempty" jsonschema:"Only what this agent or session, or any of its name, sent or received."`
	Counterpart string `json:"counterpart,omitempty" jsonschema:"Only what this participant sent, or received directly."`
	Channel     string `json:"channel,omitempty" jsonschema:"Only this channel or conversation."`
	From        string `json:"from,omitempty" jsonschema:"Only from this time on, in RFC 3339."`
	Until       string `json:"until,omitempty" jsonschema:"Only before this time."`
	api.Paging
}

// Found is a message that a search found.
type Found struct {
	Message
	// Mark is the channel's, or empty for a direct conversation, which has Parties.
	Mark    string  `json:"mark,omitempty"`
	Parties []Party `json:"parties,omitempty"`
}

// SearchPage has no total, which would mean reading every match.
type SearchPage struct {
	Messages   []Found `json:"messages"`
	NextCursor string  `json:"next_cursor,omitempty"`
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
