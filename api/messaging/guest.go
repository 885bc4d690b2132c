package messaging

import "github.com/meshdeck/meshdeck/api"

// GuestHistory is what a chat page shows a guest.
var GuestHistory = oursFor[GuestHistoryRequest, GuestConversation]("guest_history", api.Guest,
	"Reads the newest 50 messages of a guest's conversation and how it stands, and can wait for another. It moves no cursor.")

// MinGuestClientID is the fewest characters in a new guest's client id, which must not be guessed.
const MinGuestClientID = 16

// GuestHistoryRequest may wait for a message past After.
type GuestHistoryRequest struct {
	After int64 `json:"after,omitempty" jsonschema:"The number of the newest message that you have."`
	Wait  int   `json:"wait,omitempty" jsonschema:"Seconds, up to 30, to wait for a newer one, or for one to be erased."`
}

// GuestConversation is the end of a guest's conversation, oldest first.
type GuestConversation struct {
	Channel string `json:"channel"`
	// Guest is the caller's id, which its own messages have as SenderID.
	Guest    string    `json:"guest"`
	Messages []Message `json:"messages"`
	// Stopped says that messages wait until the agent's owner starts it.
	Stopped bool `json:"stopped,omitempty"`
	// Refusal is what a send would be answered now, if it would be refused.
	Refusal *Failure `json:"refusal,omitempty"`
}

// Limits is for schemas.
func (GuestHistoryRequest) Limits() api.Limits { return api.Limits{"wait": {Max: MaxWait}} }

// Limits is for schemas.
func (GuestRequest) Limits() api.Limits { return api.Limits{"client_id": {Max: MaxClientID}} }
