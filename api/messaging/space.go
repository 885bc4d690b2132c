package messaging

import (
	"net/http"

	"github.com/meshdeck/meshdeck/api"
)

// SpaceUsed is what Settings shows of the account's messages.
var SpaceUsed = ours[api.None, Space]("space", "Says how much space the account's messages take, of what allowance, and whose they are.")

// The refusals of a message for which there is no room.
var (
	ErrQuotaExceeded = api.Code{Name: "quota_exceeded", Status: http.StatusConflict}
	ErrDiskFull      = api.Code{Name: "disk_full", Status: http.StatusConflict}
)

// EventSpace says that the space which the account uses has moved.
const EventSpace = "space"

const (
	// MessageOverhead is what a message counts besides its text's bytes.
	MessageOverhead = 256
	// MaxPageText is how many bytes of text a page of messages holds. One message more may take it past that.
	MaxPageText = 512 << 10
	// MaxSpaceRows is how many of the largest senders and conversations Space lists.
	MaxSpaceRows = 20
)

// Space is what an account's messages take. A message counts against its sender's account, and a guest's against the one written to.
type Space struct {
	Own    Allowance `json:"own"`
	Guests Allowance `json:"guests"`
	// Senders and Conversations are the largest first. Guests' messages are only in the second.
	Senders       []SenderSpace       `json:"senders"`
	Conversations []ConversationSpace `json:"conversations"`
	// Disk is missing if the database is not the server's own.
	Disk *Disk `json:"disk,omitempty"`
}

// Allowance is in bytes. A Limit of zero is none.
type Allowance struct {
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"`
}

// SpaceTaken is some messages, and their bytes.
type SpaceTaken struct {
	Messages int64 `json:"messages"`
	Bytes    int64 `json:"bytes"`
}

// SenderSpace is what one of the account's own has sent.
type SenderSpace struct {
	ID     string `json:"id"`
	Handle string `json:"handle"`
	Kind   Kind   `json:"kind"`
	Ended  bool   `json:"ended,omitempty"`
	SpaceTaken
}

// ConversationSpace is the account's part of a conversation or a channel.
type ConversationSpace struct {
	Channel string `json:"channel"`
	Direct  bool   `json:"direct,omitempty"`
	// Name is a channel's mark, or the two sides' handles.
	Name string `json:"name"`
	SpaceTaken
}

// Disk is how many more bytes the server's disk takes before only its reserve is left.
type Disk struct {
	Room    int64 `json:"room"`
	Reserve int64 `json:"reserve"`
}
