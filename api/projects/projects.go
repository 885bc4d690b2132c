// Package projects declares the calls of the project service, which speaks the Mesh protocol.
package projects

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Prefix is the path under which every call lives.
const Prefix = "/api/mesh/"

// The headers that a caller with a person's token sends.
const (
	ProjectHeader  = "X-Mesh-Project"
	PlatformHeader = "X-Mesh-Platform"
)

// The protocol's named errors. The rest are named after their status, in Dialect.
var (
	// ErrVersionConflict has a Conflict as its details.
	ErrVersionConflict = api.Code{Name: "VERSION_CONFLICT", Status: http.StatusConflict}
	ErrConflict        = api.Code{Name: "CONFLICT", Status: http.StatusConflict}
)

// Failure is the body of a refusal.
type Failure struct {
	Error Problem `json:"error"`
}

// Problem is the error inside a Failure.
type Problem struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Details json.RawMessage `json:"details"`
}

// blame is the details of a refusal that has no others.
type blame struct {
	Field string `json:"field,omitempty"`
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
		http.StatusTooManyRequests:       "RATE_LIMITED",
		http.StatusInternalServerError:   "INTERNAL_ERROR",
		http.StatusServiceUnavailable:    "UNAVAILABLE",
	},
	EncodeError: func(e *api.Error) any {
		details := e.Details
		if details == nil {
			details, _ = api.Marshal(blame{e.Field})
		}
		return Failure{Problem{Code: e.Code, Message: e.Message, Details: details}}
	},
	DecodeError: func(body []byte, into *api.Error) error {
		var failure Failure
		err := json.Unmarshal(body, &failure)
		var blamed blame
		_ = json.Unmarshal(failure.Error.Details, &blamed)
		into.Code, into.Message, into.Details, into.Field = failure.Error.Code, failure.Error.Message, failure.Error.Details, blamed.Field
		return err
	},
}

func spec(method, path, summary string) api.Spec {
	return api.Spec{Name: method + " /" + path, Method: method, Path: Prefix + path, Who: api.Owner, Summary: summary, Dialect: Dialect}
}

// ours marks a call that this implementation adds.
func ours(s api.Spec) api.Spec {
	s.Ours = true
	return s
}

// In returns a client whose calls are about one project.
func In(client api.Client, project string) api.Client {
	client.Header = http.Header{PlatformHeader: {"oauth"}, ProjectHeader: {project}}
	return client
}

// Calls on projects.
var (
	List       = api.Call[api.None, ProjectList]{Spec: ours(spec(http.MethodGet, "project", "Lists the person's projects."))}
	Create     = api.Call[CreateRequest, Project]{Spec: ours(spec(http.MethodPost, "project", "Creates a project, with the caller as its lead."))}
	GetContext = api.Call[api.None, Context]{Spec: spec(http.MethodGet, "context", "Reads the project and its brief.")}
	Audit      = api.Call[api.AuditRequest, api.AuditLog]{Spec: ours(spec(http.MethodGet, "audit", "Reads the log of what was done in projects under the person's account."))}
	Events     = api.Stream{Spec: ours(spec(http.MethodGet, "events", "Streams what changed in the person's projects: ids, never content."))}
)

// EventProject says that the project with this id, or its brief, changed.
const EventProject = "project"

// ReviewMode is how much a ticket must show before it is done.
type ReviewMode string

// The review modes.
const (
	Light  ReviewMode = "light"
	Medium ReviewMode = "medium"
	Strict ReviewMode = "strict"
)

// Role is what a person may do in a project.
type Role string

// Lead is the role that edits the brief.
const Lead Role = "lead"

// Project is a project as one of its people sees it.
type Project struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Key        string     `json:"key"`
	ReviewMode ReviewMode `json:"reviewMode"`
	Role       Role       `json:"role"`
	CreatedAt  time.Time  `json:"createdAt"`
}

// CreateRequest makes a project. With no Key, one is made from the name.
type CreateRequest struct {
	Name       string     `json:"name"`
	Key        string     `json:"key,omitempty"`
	ReviewMode ReviewMode `json:"reviewMode,omitempty"`
}

// Listing is a project in a list.
type Listing struct {
	Project
	BriefStamp
}

// ProjectList is all of a person's projects, by name.
type ProjectList struct {
	Projects []Listing `json:"projects"`
}

// Context is what an agent reads before it works.
type Context struct {
	Project Project `json:"project"`
	// Brief is absent until its first version.
	Brief Brief `json:"brief,omitzero"`
	BriefStamp
}
