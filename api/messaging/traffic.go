package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Traffic is what the map draws.
var Traffic = ours[TrafficRequest, TrafficMap]("traffic",
	"Lists who talked to whom in the last hour or day: the latest direct conversations, each with its number of messages.")

// MaxPairs is the most conversations that Traffic describes.
const MaxPairs = 30

// Period is a stretch of time that ends now.
type Period string

// The periods.
const (
	LastHour Period = "hour"
	LastDay  Period = "day"
)

// Length is how far back a period goes.
func (p Period) Length() time.Duration {
	if p == LastDay {
		return 24 * time.Hour
	}
	return time.Hour
}

// TrafficRequest says how far back to look.
type TrafficRequest struct {
	Period Period `json:"period,omitempty" jsonschema:"hour (the default) or day."`
}

// Limits is for schemas.
func (TrafficRequest) Limits() api.Limits { return api.Limits{"period": api.OneOf(LastHour, LastDay)} }

// TrafficMap has the conversations from the latest. It leaves out one with a blocked party, or with no message left to read.
type TrafficMap struct {
	Period Period `json:"period"`
	Pairs  []Pair `json:"pairs"`
	More   int    `json:"more" jsonschema:"How many conversations of the period are older than the latest 30, counted up to 100."`
}

// Pair is a direct conversation in a period.
type Pair struct {
	Channel  string    `json:"channel"`
	Parties  []Party   `json:"parties"`
	Messages int       `json:"messages" jsonschema:"Those of the period that were not erased, counted up to 100."`
	LastAt   time.Time `json:"last_at"`
}

// LastWords is the start of the newest message that a participant sent.
type LastWords struct {
	Channel string    `json:"channel"`
	Text    string    `json:"text" jsonschema:"Its first 200 characters."`
	At      time.Time `json:"at"`
	Asks    bool      `json:"asks,omitempty" jsonschema:"It is a question to the account's person, who has not answered."`
}
