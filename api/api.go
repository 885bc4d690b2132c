// Package api is what both sides of a service call share: the call's
// declaration, coded errors, change events and the REST client.
//
// The calls themselves are declared in api/messaging, api/projects and
// api/identity. A service mounts its routes from those declarations, and a
// client makes a call with the declaration's Do.
package api

import "net/http"

// Who is a set of the credentials that may make a call.
type Who uint8

const (
	// Owner is the dashboard's token or a personal token.
	Owner Who = 1 << iota
	// Tool is an AI tool's sign-in. Assume that it can be talked into anything.
	Tool
	// Agent is a listener's secret, or a project agent's key.
	Agent
	// Guest is the secret of someone with no account.
	Guest
	// Nobody is a call with no credential. One that is sent is ignored.
	Nobody
	// Machine is the sign-in of `meshdeck connect`. It is a Tool too, in messaging and in all of its person's projects.
	Machine
	// Browser is the dashboard's token, for a person who signed in with a browser. It is an Owner too.
	Browser
)

// Spec describes a call without its types.
type Spec struct {
	Name, Method, Path string
	Summary            string
	Who                Who
	// Ours marks a call that the protocol's vendor does not have.
	Ours    bool
	Dialect *Dialect
	// MaxFile, unless zero, says that the body is a file of up to so many bytes. In then embeds an Upload.
	MaxFile int64
	// AnswerType is the media type of an answer that is not JSON.
	AnswerType string
}

// Call declares a service call once, for its REST route, its MCP tool, its OpenAPI entry and its clients.
//
// In travels as a JSON body, or for GET, DELETE and beside a file as the query. A {wildcard} in the path
// fills the text field of In that has its JSON name. A field's jsonschema tag describes it, and so do its struct's Limits.
type Call[In, Out any] struct{ Spec }

// HasBody reports whether the call's input is a JSON body.
func (s Spec) HasBody() bool {
	return s.Method != http.MethodGet && s.Method != http.MethodDelete && !s.TakesFile()
}

// TakesFile reports whether the call's body is a file.
func (s Spec) TakesFile() bool { return s.MaxFile > 0 }

// Stream declares a stream of Events.
type Stream struct{ Spec }

// None is the input or output of a call that has none.
type None struct{}

// Dialect is how one protocol spells success and failure.
type Dialect struct {
	// Service names the service in a sentence.
	Service string
	// Enveloped says that a result arrives as {"data": …}.
	Enveloped bool
	// Codes gives the code of an error that has only a status.
	Codes map[int]string
	// NoCredential is the code for a call with no bearer.
	NoCredential string
	// Headers are those that a call with a credential may send, for the OpenAPI document.
	Headers []Header
	// Postscript, if set, is a struct whose members may come beside an agent's result or error, for the same document.
	Postscript any
	// EncodeError returns the JSON body of a failure.
	EncodeError func(*Error) any
	// DecodeError fills in an Error from such a body.
	DecodeError func(body []byte, into *Error) error
}

// Header is a request's header that a service reads.
type Header struct{ Name, Description string }

// Envelope wraps the result of a call in an enveloped dialect.
type Envelope[T any] struct {
	Data T `json:"data"`
}

// Event says that something changed. It carries an id and never content.
type Event struct {
	Kind string `json:"kind"`
	ID   string `json:"id,omitempty"`
}

// EventSync says that anything may have changed. It opens every stream, and follows any gap in one.
const EventSync = "sync"

// EventAudit says that one of the account's audit logs has a new entry.
const EventAudit = "audit"

// Paging asks for one page of a list.
type Paging struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"Rows on a page, 1 to 200."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The cursor that the page before gave."`
}

// Paged says where a page stands in its list.
type Paged struct {
	Total      int    `json:"total"`
	NextCursor string `json:"next_cursor,omitempty"`
}
