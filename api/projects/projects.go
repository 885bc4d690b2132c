// Package projects declares the calls of the project service, which speaks the Mesh protocol.
package projects

import (
	stdjson "encoding/json"
	"net/http"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
)

// Prefix is the path under which every call lives.
const Prefix = "/api/mesh/"

// The headers that a caller with a person's token sends.
const (
	ProjectHeader  = "X-Mesh-Project"
	PlatformHeader = "X-Mesh-Platform"
)

// RepoHeader may name the repository that an agent works in, to be told if it is not the project's.
const RepoHeader = "X-Mesh-Repo"

// RootHeader may give the absolute path of the folder that an agent's repository is in, so that it can claim absolute paths.
// It is percent-encoded, as a URL's path is.
const RootHeader = "X-Mesh-Root"

// MCPPath is where the service speaks MCP.
const MCPPath = "/api/mcp"

// MCPPathOf is one project's own MCP address, at which no other project's credential works.
func MCPPathOf(project string) string { return MCPPath + "/" + project }

// The protocol's named errors. The rest are named after their status, in Dialect.
var (
	// ErrVersionConflict has a Conflict as its details.
	ErrVersionConflict = api.Code{Name: "VERSION_CONFLICT", Status: http.StatusConflict}
	ErrConflict        = api.Code{Name: "CONFLICT", Status: http.StatusConflict}
	ErrTransition      = api.Code{Name: "INVALID_TRANSITION", Status: http.StatusConflict}
	ErrSuspended       = api.Code{Name: "AGENT_SUSPENDED", Status: http.StatusForbidden}
	ErrSelfApproval    = api.Code{Name: "SELF_APPROVAL", Status: http.StatusForbidden}

	ErrIncomplete       = gate("VALIDATION_ERROR")
	ErrBriefRequired    = gate("BRIEF_REQUIRED")
	ErrAcknowledge      = gate("ACKNOWLEDGE_CRITERIA")
	ErrAddCriteria      = gate("ADD_CRITERIA")
	ErrHandoffRequired  = gate("REVIEW_HANDOFF_REQUIRED")
	ErrLedgerStale      = gate("LEDGER_STALE")
	ErrTestedRequired   = gate("TESTED_REQUIRED")
	ErrEvidenceRequired = gate("EVIDENCE_REQUIRED")
)

func gate(name string) api.Code { return api.Code{Name: name, Status: http.StatusUnprocessableEntity} }

// Recovery is the call that gets past a refusal.
type Recovery struct {
	Action   string `json:"action"`
	Endpoint string `json:"endpoint"`
	Hint     string `json:"hint"`
}

// Details is what a refusal says besides its message. Each code fills in the parts that it has.
type Details struct {
	Field              string      `json:"field,omitempty"`
	Recovery           Recovery    `json:"recovery,omitzero"`
	Missing            []string    `json:"missing,omitempty"`
	Suggested          Suggested   `json:"suggested,omitzero"`
	ValidTargets       []Status    `json:"validTargets,omitempty"`
	Conflicts          []Claim     `json:"conflicts,omitempty"`
	AcceptanceCriteria []Criterion `json:"acceptanceCriteria,omitempty"`
	NextStep           string      `json:"nextStep,omitempty"`
	// Faults has a sentence for each of Missing, if they are several.
	Faults map[string]string `json:"faults,omitempty"`
}

// Failure is the body of a refusal.
type Failure struct {
	Error Problem `json:"error"`
	Postscript
}

// Problem is the error inside a Failure.
type Problem struct {
	Code    string             `json:"code"`
	Message string             `json:"message"`
	Details stdjson.RawMessage `json:"details"`
}

// ProblemOf is a refusal as it crosses the wire.
func ProblemOf(e *api.Error) Problem {
	details := e.Details
	if details == nil {
		details, _ = api.Marshal(Details{Field: e.Field})
	}
	return Problem{Code: e.Code, Message: e.Message, Details: details}
}

// Dialect is how Mesh answers.
var Dialect = &api.Dialect{
	Service:      "projects",
	Enveloped:    true,
	NoCredential: "UNAUTHORIZED",
	Codes: map[int]string{
		http.StatusBadRequest:            "VALIDATION_ERROR",
		http.StatusUnauthorized:          "UNAUTHORIZED",
		http.StatusForbidden:             "FORBIDDEN",
		http.StatusNotFound:              "NOT_FOUND",
		http.StatusMethodNotAllowed:      "METHOD_NOT_ALLOWED",
		http.StatusRequestEntityTooLarge: "PAYLOAD_TOO_LARGE",
		http.StatusUnprocessableEntity:   "VALIDATION_ERROR",
		http.StatusTooManyRequests:       "RATE_LIMITED",
		http.StatusInternalServerError:   "INTERNAL_ERROR",
		http.StatusServiceUnavailable:    "UNAVAILABLE",
	},
	Headers: []api.Header{
		{Name: ProjectHeader, Description: "The project's id. A person's token and a machine's need it for any call inside a project."},
		{Name: PlatformHeader, Description: "oauth, as the protocol's clients send it with a person's token. It changes nothing."},
		{Name: RepoHeader, Description: "The address of the repository that the agent works in, to be told if it is not the project's."},
		{Name: RootHeader, Description: "The repository's folder, percent-encoded, so that absolute paths can be claimed."},
		{Name: api.SessionHeader, Description: "With a machine's token, the id of the session that makes the call."},
	},
	Postscript:  Postscript{},
	EncodeError: func(e *api.Error) any { return Failure{Error: ProblemOf(e)} },
	DecodeError: decodeError,
}

func decodeError(body []byte, into *api.Error) error {
	var failure Failure
	// Whatever could be read is filled in, even if the rest could not.
	err := json.Unmarshal(body, &failure)
	into.Code, into.Message, into.Details = failure.Error.Code, failure.Error.Message, failure.Error.Details

	// Details of another shape blame no field.
	var details Details
	_ = json.Unmarshal(failure.Error.Details, &details)
	into.Field, into.Faults = details.Field, details.Faults
	return err
}

// call declares one of the protocol's own calls, which people and agents alike may make.
func call[In, Out any](name, summary string) api.Call[In, Out] {
	method, path, _ := strings.Cut(name, " /")
	return api.Call[In, Out]{Spec: api.Spec{
		Name: name, Method: method, Path: Prefix + path, Summary: summary,
		Who: api.Owner | api.Tool | api.Agent, Dialect: Dialect,
	}}
}

// ours declares a call that this implementation adds, for people alone.
func ours[In, Out any](name, summary string) api.Call[In, Out] {
	added := call[In, Out](name, summary)
	added.Ours, added.Who = true, api.Owner
	return added
}

// In returns a client whose calls are about one project.
func In(client api.Client, project string) api.Client {
	client.Header = http.Header{PlatformHeader: {"oauth"}, ProjectHeader: {project}}
	return client
}

// Calls that span a person's projects.
var (
	Audit = ours[api.AuditRequest, api.AuditLog]("GET /audit",
		"Reads the log of what was done in projects under the person's account.")
	Events = func() api.Stream {
		events := ours[api.None, api.Event]("GET /events",
			"Streams what changed in the person's projects: ids, never content. A paired agent's key gets only its own note events.")
		events.Who |= api.Machine | api.Agent
		return api.Stream(events)
	}()
)

// The kinds of event. Each has a project's id.
const (
	// EventProject is a change to a project's settings, people, brief or tickets.
	EventProject = "project"
	// EventWork is any other change in it: ledger, claims, comments, agents.
	EventWork = "work"
	// EventClaim is a claim that was taken, released or has lapsed.
	EventClaim = "claim"
	// EventNote is a person's note that was left for one of the caller's agents, or that no longer waits.
	EventNote = "note"
)

// Once makes a write safe to repeat.
type Once struct {
	IdempotencyKey string `json:"idempotencyKey,omitempty" jsonschema:"Up to 120 characters. A repeat with the same key within 60 seconds gets the first answer and changes nothing."`
}

// FormKeyPrefix starts an idempotency key that holds for a day.
const FormKeyPrefix = "meshdeck-form:"

// ReplayKey is the idempotency key.
func (o Once) ReplayKey() string { return o.IdempotencyKey }

// Ref names one thing.
type Ref struct {
	ID string `json:"id"`
}

// More says whether a list goes on.
type More struct {
	HasMore    bool   `json:"hasMore"`
	NextCursor string `json:"nextCursor,omitempty"`
}
