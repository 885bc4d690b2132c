package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// KeysRequest narrows the list of keys.
type KeysRequest struct {
	State KeyState `json:"state,omitempty" jsonschema:"Only those that are never_used, stale or ended. By default, all that work."`
	api.Paging
}

// KeyState is what is notable about a key, if anything.
type KeyState string

// The states of a key.
const (
	NeverUsed KeyState = "never_used"
	// StaleKey has neither called nor waited for StaleAfterDays.
	StaleKey KeyState = "stale"
	EndedKey KeyState = "ended"
)

// StaleAfterDays is how long a key may go unused before its owner is told.
const StaleAfterDays = 30

// Key is a listener with the agent that it serves.
type Key struct {
	Listener
	Participant string     `json:"participant"`
	Handle      string     `json:"handle"`
	Stale       bool       `json:"stale"`
	EndedAt     *time.Time `json:"ended_at,omitempty"`
}

// KeyList is a page of keys, by agent, or of ended ones, the latest first.
type KeyList struct {
	Keys []Key `json:"keys"`
	api.Paged
}
