package messaging

import "github.com/meshdeck/meshdeck/api"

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
