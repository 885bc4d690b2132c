package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Error is a refusal, with a sentence for people that says what to do next.
type Error struct {
	Status int
	// Code is the protocol's name for it. Left empty, the dialect names it after Status.
	Code    string
	Message string
	// Field is the input at fault, if one is.
	Field string
	// Faults, if several inputs are at fault, has a sentence for each. Message is then all of them.
	Faults map[string]string
	// Details is a JSON object whose shape depends on Code.
	Details    json.RawMessage
	RetryAfter time.Duration
	// Cause is for logs, and never crosses the wire.
	Cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns a refusal that is named after its status.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Invalid refuses the value of one input.
func Invalid(field, format string, args ...any) *Error {
	return Errorf(http.StatusBadRequest, format, args...).At(field)
}

// About returns what the refusal says of one input, or "".
func (e *Error) About(field string) string {
	if field == e.Field {
		return e.Message
	}
	return e.Faults[field]
}

// At returns a copy that blames one input.
func (e *Error) At(field string) *Error {
	blamed := *e
	blamed.Field = field
	return &blamed
}

// With returns a copy that carries details, which must marshal to a JSON object.
func (e *Error) With(details any) *Error {
	detailed := *e
	detailed.Details, _ = Marshal(details)
	return &detailed
}

// Code is a named error of a protocol.
type Code struct {
	Name   string
	Status int
}

// New returns a refusal with this code.
func (c Code) New(format string, args ...any) *Error {
	err := Errorf(c.Status, format, args...)
	err.Code = c.Name
	return err
}

// Is reports whether err has this code.
func (c Code) Is(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == c.Name
}

// ErrDatabaseAway marks a failure that will pass. It is no refusal, since the call may have done its work.
var ErrDatabaseAway = errors.New("the database did not answer")

// databaseAway is its code, in every dialect.
const databaseAway = "database_away"

// AsError returns the refusal in err. Any other error becomes a 500, or if it will pass a 503, that reveals nothing of it.
func AsError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if errors.Is(err, ErrDatabaseAway) || errors.Is(err, context.DeadlineExceeded) {
		const away = "The server's database did not answer in time. Try again in a moment."
		return &Error{Status: http.StatusServiceUnavailable, Code: databaseAway, Message: away, RetryAfter: 5 * time.Second, Cause: err}
	}
	return &Error{Status: http.StatusInternalServerError, Message: "Something went wrong on the server. Try again in a moment.", Cause: err}
}

// HasStatus reports whether err is a refusal with this status.
func HasStatus(err error, status int) bool { return err != nil && AsError(err).Status == status }

// IsOutage reports whether the same request may succeed later: it was over a rate limit, or a server failed.
func IsOutage(err error) bool { return err != nil && AsError(err).Status >= http.StatusTooManyRequests }

// SetRetryAfter adds the header that tells a limited caller when to come back.
func (e *Error) SetRetryAfter(header http.Header) {
	if e.RetryAfter > 0 {
		header.Set("Retry-After", fmt.Sprint(int(e.RetryAfter.Seconds())))
	}
}
