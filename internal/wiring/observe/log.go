// Package observe is what an operator sees of a running server: its log and its metrics.
//
// Both name a request by its route's pattern and never by its address, which may hold a secret.
package observe

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"sync"

	"github.com/zitadel/oidc/v3/pkg/oidc"
)

// IDHeader carries a request's id, both ways.
const IDHeader = "X-Request-Id"

// plainID has no underscore, so none of our tokens can pass as one.
var plainID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9-]{8,64}$`) })

// idOf keeps the id that a proxy gave a request, so that the two logs can be joined.
func idOf(r *http.Request) string {
	if id := r.Header.Get(IDHeader); plainID().MatchString(id) {
		return id
	}
	return rand.Text()
}

// RequestID is the id of the request that ctx belongs to, or "".
func RequestID(ctx context.Context) string {
	if rec, ok := ctx.Value(recorderKey{}).(*recorder); ok {
		return rec.id
	}
	return ""
}

// NewLog returns a log, in JSON or in key=value text, that adds the request's id to each line logged with a context.
func NewLog(to io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if asJSON {
		return slog.New(withID{slog.NewJSONHandler(to, options)})
	}
	return slog.New(withID{slog.NewTextHandler(to, options)})
}

// withID adds the request's id to each line.
type withID struct{ slog.Handler }

func (h withID) Handle(ctx context.Context, record slog.Record) error {
	if record.Level == slog.LevelWarn && refusesEndedGrant(record) {
		record.Level = slog.LevelInfo
		if !h.Enabled(ctx, record.Level) {
			return nil
		}
	}
	id := RequestID(ctx)
	if id == "" {
		return h.Handler.Handle(ctx, record)
	}
	// Work that is cut short because its caller left fails in many ways, and libraries log them as errors.
	if ctx.Err() != nil && record.Level >= slog.LevelWarn && holdsCancellation(record) {
		return nil
	}
	record = record.Clone()
	record.AddAttrs(slog.String("request_id", id))
	return h.Handler.Handle(ctx, record)
}

func holdsCancellation(record slog.Record) bool {
	holds := false
	record.Attrs(func(attr slog.Attr) bool {
		err, _ := attr.Value.Any().(error)
		holds = errors.Is(err, context.Canceled)
		return !holds
	})
	return holds
}

// refusesEndedGrant knows the OAuth library's warning of invalid_grant, which is only how a client learns that its sign-in is over.
func refusesEndedGrant(record slog.Record) bool {
	refuses := false
	record.Attrs(func(attr slog.Attr) bool {
		refusal, ok := attr.Value.Any().(*oidc.Error)
		refuses = ok && refusal.ErrorType == oidc.InvalidGrant
		return !refuses
	})
	return refuses
}

func (h withID) WithAttrs(attrs []slog.Attr) slog.Handler { return withID{h.Handler.WithAttrs(attrs)} }
func (h withID) WithGroup(name string) slog.Handler       { return withID{h.Handler.WithGroup(name)} }
