package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls by which an owner speaks in one of their agents' conversations.
var (
	TakeOver = ours[TakeOverRequest, TakenOver]("take_over",
		"Takes over an agent's or a session's conversation with someone of another account. "+
			"The owner's sends there then go under its handle, marked in_person, and it neither reads nor sends there.")
	HandBack = ours[TakeOverRequest, TakenOver]("hand_back",
		"Gives a conversation back to its agent or session, which is left with what came after the owner's last message.")
)

// TakeOverLife is how long a take-over lasts after it began, or after the owner's last message in it.
const TakeOverLife = time.Hour

// TakeOverRequest names a direct conversation.
type TakeOverRequest struct {
	Channel string `json:"channel" jsonschema:"The conversation's id."`
}

// TakenOver says whose conversation it is.
type TakenOver struct {
	Participant string `json:"participant"`
	Handle      string `json:"handle"`
	// Until is when it goes back by itself. It is absent once it has been handed back.
	Until *time.Time `json:"until,omitempty"`
	api.Effect
}
