package api

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	// longestWait bounds how long one mistaken header can keep a client away.
	longestWait = time.Hour
	// maxError bounds the body of a refusal.
	maxError = 4 << 20
)

// RetryAfter reads that header, in seconds or as a date. Without one it is zero.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	var wait time.Duration
	if date, err := http.ParseTime(value); err != nil {
		// What is no number reads as zero, and one that is too large as the largest.
		seconds, _ := strconv.ParseUint(value, 10, 32)
		wait = time.Duration(seconds) * time.Second
	} else {
		wait = time.Until(date)
	}
	return min(max(wait, 0), longestWait)
}

// Unreadable is the Cause of a refusal whose body is not in the service's dialect, such as a proxy's page. It is that refusal's status.
type Unreadable int

func (u Unreadable) Error() string { return fmt.Sprint(int(u), " ", http.StatusText(int(u))) }

// refusal reads an answer that is not a success.
func (s Spec) refusal(res *http.Response) *Error {
	refusal := &Error{Status: res.StatusCode}
	// A proxy's answer is not in the service's dialect.
	if err := s.decodeRefusal(res.Body, refusal); err != nil || refusal.Code == "" {
		refusal = s.refusalForStatus(res.StatusCode)
	}
	refusal.RetryAfter = RetryAfter(res.Header)
	return refusal
}

func (s Spec) decodeRefusal(body io.Reader, into *Error) error {
	data, err := io.ReadAll(io.LimitReader(body, maxError))
	if err != nil {
		return err
	}
	return s.Dialect.DecodeError(data, into)
}

func (s Spec) refusalForStatus(status int) *Error {
	switch status {
	case http.StatusTooManyRequests:
		return Errorf(status, "The %s service asks for a pause.", s.Dialect.Service)
	case http.StatusUnauthorized:
		return Errorf(status, "The %s service did not accept this sign-in.", s.Dialect.Service)
	default:
		return s.Unanswered(Unreadable(status))
	}
}

// OutcomeUnknown reports whether a write that failed so may have been done all the same.
// A 503 says that it was not begun, unless the database fell silent.
func (e *Error) OutcomeUnknown() bool {
	return e.Code == databaseAway || e.Status >= http.StatusInternalServerError && e.Status != http.StatusServiceUnavailable
}

// Unanswered tells a call that never left (503) from one whose outcome is unknown (504). A transport's own refusal stands.
func (s Spec) Unanswered(cause error) *Error {
	if refusal, ok := errors.AsType[*Error](cause); ok {
		return refusal
	}
	err := Errorf(http.StatusGatewayTimeout, "The %s service did not answer.", s.Dialect.Service)
	if failure, ok := errors.AsType[*net.OpError](cause); ok && failure.Op == "dial" {
		err = Errorf(http.StatusServiceUnavailable, "The %s service cannot be reached.", s.Dialect.Service)
	}
	err.Cause = cause
	return err
}
