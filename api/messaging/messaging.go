// Package messaging declares the calls of the messaging service, which speaks the tzmesh protocol.
//
//	client := api.Client{URL: "http://127.0.0.1:8080", Credential: api.Token(key)}
//	inbox, err := messaging.Read.Do(ctx, client, messaging.ReadRequest{Wait: 30, Ack: true})
package messaging

import (
	"net/http"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
)

// Prefix is the path under which every call lives.
const Prefix = "/api/tzmesh/"

// The protocol's named errors. The rest are named after their status, in Dialect.
var (
	ErrParticipantNotFound = api.Code{Name: "participant_not_found", Status: http.StatusNotFound}
	ErrListenerNotFound    = api.Code{Name: "listener_not_found", Status: http.StatusNotFound}
	ErrChannelNotFound     = api.Code{Name: "channel_not_found", Status: http.StatusNotFound}
	ErrMessageNotFound     = api.Code{Name: "message_not_found", Status: http.StatusNotFound}
	ErrCaseNotFound        = api.Code{Name: "case_not_found", Status: http.StatusNotFound}
	ErrHandleTaken         = api.Code{Name: "handle_taken", Status: http.StatusConflict}
	ErrNameTaken           = api.Code{Name: "name_taken", Status: http.StatusConflict}
	ErrAlreadyDone         = api.Code{Name: "already_done", Status: http.StatusConflict}
	ErrStale               = api.Code{Name: "stale", Status: http.StatusConflict}
	ErrHandleRequired      = api.Code{Name: "handle_required", Status: http.StatusConflict}
	ErrNotRegistered       = api.Code{Name: "not_registered", Status: http.StatusConflict}
	ErrNotServing          = api.Code{Name: "not_serving", Status: http.StatusConflict}
	ErrNobodyListening     = api.Code{Name: "nobody_listening", Status: http.StatusConflict}
	ErrAlreadyAnswered     = api.Code{Name: "already_answered", Status: http.StatusConflict}
	ErrTooManyQuestions    = api.Code{Name: "too_many_questions", Status: http.StatusConflict}
	ErrTakenOver           = api.Code{Name: "taken_over", Status: http.StatusConflict}
	ErrNameRefused         = api.Code{Name: "name_refused", Status: http.StatusUnprocessableEntity}
	ErrOneWay              = api.Code{Name: "one_way", Status: http.StatusForbidden}
	ErrAgentStopped        = api.Code{Name: "agent_stopped", Status: http.StatusForbidden}
	ErrNotAdmitted         = api.Code{Name: "not_admitted", Status: http.StatusForbidden}
	ErrNotAMember          = api.Code{Name: "not_a_member", Status: http.StatusForbidden}
	ErrChannelReadOnly     = api.Code{Name: "channel_read_only", Status: http.StatusForbidden}
	ErrRemovedFromChannel  = api.Code{Name: "removed_from_channel", Status: http.StatusForbidden}
)

// Failure is the body of a refusal.
type Failure struct {
	Error  string `json:"error"`
	Detail string `json:"detail"`
	// Field is ours: the argument at fault.
	Field string `json:"field,omitempty"`
}

// Dialect is how tzmesh answers.
var Dialect = &api.Dialect{
	Service:      "messaging",
	NoCredential: "credential_required",
	Codes: map[int]string{
		http.StatusBadRequest:            "invalid_request",
		http.StatusUnauthorized:          "credential_refused",
		http.StatusForbidden:             "forbidden",
		http.StatusNotFound:              "not_found",
		http.StatusMethodNotAllowed:      "method_not_allowed",
		http.StatusRequestEntityTooLarge: "too_large",
		http.StatusTooManyRequests:       "rate_limited",
		http.StatusInternalServerError:   "internal",
		http.StatusServiceUnavailable:    "unavailable",
	},
	Headers: []api.Header{
		{Name: api.SessionHeader, Description: "With a machine's token, the id of the session that makes the call, in place of `as`."},
	},
	EncodeError: func(e *api.Error) any { return Failure{Error: e.Code, Detail: e.Message, Field: e.Field} },
	DecodeError: func(body []byte, into *api.Error) error {
		var failure Failure
		if err := json.Unmarshal(body, &failure); err != nil {
			return err
		}
		into.Code, into.Message, into.Field = failure.Error, failure.Detail, failure.Field
		return nil
	},
}

func call[In, Out any](name string, who api.Who, summary string) api.Call[In, Out] {
	return api.Call[In, Out]{Spec: api.Spec{
		Name: name, Method: http.MethodPost, Path: Prefix + name, Who: who, Summary: summary, Dialect: Dialect,
	}}
}

// oursFor declares a call that this implementation adds.
func oursFor[In, Out any](name string, who api.Who, summary string) api.Call[In, Out] {
	c := call[In, Out](name, who, summary)
	c.Ours = true
	return c
}

// ours is oursFor the owner, as most are.
func ours[In, Out any](name, summary string) api.Call[In, Out] {
	return oursFor[In, Out](name, api.Owner, summary)
}

// Who may make each call.
const (
	signedIn = api.Owner | api.Tool
	anyone   = signedIn | api.Agent
	// notTools is for what destroys something, which an AI tool's sign-in may never do.
	notTools = api.Owner | api.Agent
)

// Acting says which participant makes a call.
type Acting struct {
	// Without As a secret acts as its own participant, an MCP connection as the one that it registered,
	// and the owner's token as the owner in person.
	As string `json:"as,omitempty" jsonschema:"The as that register answered, or your session's id. Pass it on every call."`
}

// Events streams what changed for the caller's account.
var Events = api.Stream{Spec: api.Spec{
	Name: "events", Method: http.MethodGet, Path: Prefix + "events", Who: api.Owner, Ours: true, Dialect: Dialect,
	Summary: "Streams what changed for this account: ids, never content.",
}}

// The kinds of event, and what the id of each names.
const (
	// EventParticipant: a participant, or one of its keys, was created, edited or ended.
	EventParticipant = "participant"
	// EventActivity: a participant's presence, state, last read or last call moved.
	EventActivity = "activity"
	// EventMessage: a channel has a new message, or lost one to moderation.
	EventMessage = "message"
	// EventCase: a channel's moderation cases, or its moderators, changed.
	EventCase = "case"
	// EventChannel: a channel's members or settings changed.
	EventChannel = "channel"
	// EventCounts: the account's messages per day, or who has unread ones, moved.
	EventCounts = "counts"
	// EventRead: one of the person's read positions changed, or what is unread for them there, or whether it is muted.
	EventRead = "read"
	// EventUnread: the summary's counts of unread conversations and channels moved.
	EventUnread = "unread"
	// EventAccount: the account's settings changed.
	EventAccount = "account"
	// EventAlerts: a webhook, its log or a browser's subscription changed, or with no id the quiet hours did.
	EventAlerts = "alerts"
	// EventDirectory: something public, of any account, was created, edited or withdrawn.
	EventDirectory = "directory"
)
