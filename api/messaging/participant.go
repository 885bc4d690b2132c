package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on agents, sessions and their keys.
var (
	Register     = call[RegisterRequest, Registration]("register", api.Owner, "Registers an AI session or an agent, or adds a listener to one.")
	ProfileSet   = call[ProfileSetRequest, ParticipantAnswer]("profile_set", anyone, "Changes a session's or an agent's profile.")
	End          = call[EndRequest, Ended]("end", anyone, "Ends a session, deletes an agent, or ends one key. Messages stay.")
	Participants = call[ParticipantsRequest, ParticipantList]("participants", api.Owner, "Lists the account's agents and sessions, and its private channels.")
	Keys         = ours[KeysRequest, KeyList]("keys", "Lists the keys that serve the account's agents.")
)

// Kind is what a participant is.
type Kind string

// The kinds of participant.
const (
	Session  Kind = "session"
	Standing Kind = "standing"
	Human    Kind = "human"
)

// Presence says whether a message would reach a participant now.
type Presence string

// The presences.
const (
	Connected Presence = "connected"
	Away      Presence = "away"
	Over      Presence = "ended"
)

// Visibility says whether strangers can find and message a participant.
type Visibility string

// The visibilities.
const (
	Private Visibility = "private"
	Public  Visibility = "public"
)

// Admits says who may start a conversation with a public agent.
type Admits string

// Whom an agent admits.
const (
	AdmitsSignedIn Admits = "signed_in"
	AdmitsEveryone Admits = "everyone"
	AdmitsTeam     Admits = "team"
)

// Profile is what a participant says about itself.
type Profile struct {
	Title       string     `json:"title,omitempty"`
	Description string     `json:"description,omitempty"`
	Website     string     `json:"website,omitempty"`
	Social      []string   `json:"social,omitempty"`
	Image       string     `json:"image,omitempty"`
	Tags        []string   `json:"tags,omitempty"`
	Visibility  Visibility `json:"visibility,omitempty"`
	Admits      Admits     `json:"admits,omitempty"`
}

// Participant is a session, an agent or a person, as others see it.
type Participant struct {
	ID       string   `json:"id"`
	Handle   string   `json:"handle"`
	Kind     Kind     `json:"kind"`
	Presence Presence `json:"presence"`
	Profile
}

// Record is a participant as its own account sees it.
type Record struct {
	Participant
	Name             string     `json:"name"`
	Host             string     `json:"host,omitempty"`
	HostSession      string     `json:"host_session,omitempty"`
	CreatedAt        time.Time  `json:"created_at"`
	LastRead         *time.Time `json:"last_read,omitempty"`
	LastSend         *time.Time `json:"last_send,omitempty"`
	Listeners        int        `json:"listeners"`
	SessionListeners int        `json:"session_listeners"`
	ServedBy         []Listener `json:"served_by"`
}

// ListenerKind tells a program's key from an AI session.
type ListenerKind string

// The kinds of listener.
const (
	ProgramListener ListenerKind = "program"
	SessionListener ListenerKind = "session"
)

// Listener is a key or a session that serves a participant. It never carries the secret.
type Listener struct {
	ID        string       `json:"id"`
	Kind      ListenerKind `json:"kind"`
	Label     string       `json:"label"`
	CreatedAt time.Time    `json:"created_at"`
	LastCall  *time.Time   `json:"last_call,omitempty"`
}

// RegisterRequest makes a participant, or with Resume or Attach a new listener of one.
type RegisterRequest struct {
	Kind Kind   `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
	Profile
	Host          string `json:"host,omitempty"`
	HostSession   string `json:"host_session,omitempty"`
	Attach        string `json:"attach,omitempty"`
	ProgramSecret bool   `json:"program_secret,omitempty"`
	Label         string `json:"label,omitempty"`
	// ClientID is ours: a repeat with the same one makes no second key.
	ClientID string `json:"client_id,omitempty"`
}

// Registration is the only answer that ever holds a listener's secret.
type Registration struct {
	Participant Record `json:"participant"`
	Listener    string `json:"listener"`
	Secret      string `json:"secret,omitempty"`
	// Replaced is the session listener that an attach took over from.
	Replaced *Listener `json:"replaced,omitempty"`
}

// ProfileSetRequest changes the fields that it sends. Null clears one.
type ProfileSetRequest struct {
	Acting
	// Participant is ours: the owner edits it without acting as it.
	Participant string                `json:"participant,omitempty"`
	Title       api.Field[string]     `json:"title,omitzero"`
	Description api.Field[string]     `json:"description,omitzero"`
	Website     api.Field[string]     `json:"website,omitzero"`
	Social      api.Field[[]string]   `json:"social,omitzero"`
	Image       api.Field[string]     `json:"image,omitzero"`
	Tags        api.Field[[]string]   `json:"tags,omitzero"`
	Visibility  api.Field[Visibility] `json:"visibility,omitzero"`
	Admits      api.Field[Admits]     `json:"admits,omitzero"`
}

// ParticipantAnswer is one participant after a change.
type ParticipantAnswer struct {
	Participant Record `json:"participant"`
}

// EndRequest names what to end: with Listener that one key, and otherwise the whole participant.
type EndRequest struct {
	Participant string `json:"participant,omitempty"`
	// Listener sent empty or null is refused, so that a script's unset variable cannot delete the agent.
	Listener api.Field[string] `json:"listener,omitzero"`
}

// Ended names what was ended.
type Ended struct {
	Participant string `json:"participant"`
	Listener    string `json:"listener,omitempty"`
}

// Order is how participants are sorted.
type Order string

// The orders.
const (
	ByName Order = "name"
	// ByActivity puts connected participants first, then the most recently active.
	ByActivity Order = "activity"
)

// ParticipantsRequest narrows the list. All of it is ours; with no Limit the answer is the whole list.
type ParticipantsRequest struct {
	// Participant asks for one, even if it has ended.
	Participant string `json:"participant,omitempty"`
	Kind        Kind   `json:"kind,omitempty"`
	// Query is part of a handle.
	Query string `json:"query,omitempty"`
	Order Order  `json:"order,omitempty"`
	api.Paging
}

// ParticipantList is the account's agents and sessions.
type ParticipantList struct {
	Account      Account   `json:"account"`
	Participants []Record  `json:"participants"`
	Channels     []Channel `json:"channels"`
	api.Paged
}

// KeysRequest narrows the list of keys.
type KeysRequest struct {
	// Stale keeps only keys that have made no call for StaleAfterDays.
	Stale bool `json:"stale,omitempty"`
	api.Paging
}

// StaleAfterDays is how long a key may go unused before its owner is told.
const StaleAfterDays = 30

// Key is a listener with the agent that it serves.
type Key struct {
	Listener
	Participant string `json:"participant"`
	Handle      string `json:"handle"`
	Stale       bool   `json:"stale"`
}

// KeyList is a page of keys, by agent.
type KeyList struct {
	Keys []Key `json:"keys"`
	api.Paged
}
