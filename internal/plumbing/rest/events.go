package rest

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
)

// Feed is what one caller's event stream carries.
type Feed struct {
	Principal auth.Principal
	// Topics are besides those of the account's credentials and audit log.
	Topics []string
	// NoAudit leaves out the audit log's, for a caller who is not to know when its person acts.
	NoAudit bool
}

// HandleStream serves a stream of events. It holds no database connection, and
// ends as soon as the caller's credential stops working or stopping is done.
func HandleStream[C Caller](stopping context.Context, rt *Router[C], stream api.Stream, feedOf func(C) Feed) {
	op := &Operation[C]{Spec: stream.Spec, Out: reflect.TypeFor[api.Event]()}
	rt.add(op, func(w http.ResponseWriter, r *http.Request, caller C) error {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		stopWatching := context.AfterFunc(stopping, cancel)
		defer stopWatching()
		feed := feedOf(caller)
		if expires := feed.Principal.Expires; !expires.IsZero() {
			expiry := time.AfterFunc(time.Until(expires), cancel)
			defer expiry.Stop()
		}

		inbox := fanout.NewInbox()
		account := feed.Principal.Account
		topics := append(slices.Clone(feed.Topics), auth.Topic(account))
		if !feed.NoAudit {
			topics = append(topics, audit.Topic(account))
		}
		unsubscribe := rt.Hub.Subscribe(inbox, topics...)
		defer unsubscribe()
		inbox.Put(syncEvent)

		w.Header().Set("Content-Type", "text/event-stream")
		Unbuffer(w)
		rt.sendEvents(ctx, w, r, inbox)
		return nil
	})
}

var syncEvent = api.Event{Kind: api.EventSync}

// sendEvents writes an inbox's events until ctx ends, the client goes or its credential is refused.
// The answer has begun, so it cannot say why it ended: the client's next call finds that out.
func (rt *Router[C]) sendEvents(ctx context.Context, w http.ResponseWriter, r *http.Request, inbox *fanout.Inbox) {
	heartbeat := time.NewTicker(api.Heartbeat)
	defer heartbeat.Stop()
	for {
		var events []api.Event
		select {
		case <-ctx.Done():
			return
		case <-heartbeat.C:
		case <-inbox.Ready():
			events = inbox.Take()
		}
		// Identity announces a revocation as a sync.
		if slices.Contains(events, syncEvent) {
			if _, err := rt.authenticateBearer(r); err != nil {
				return
			}
		}
		if err := writeEvents(w, events); err != nil {
			return
		}
	}
}

// Unbuffer asks nginx and its kin to pass a stream on as it is written.
func Unbuffer(w http.ResponseWriter) { w.Header().Set("X-Accel-Buffering", "no") }

// writeEvents with no events writes a comment, which keeps the connection open.
func writeEvents(w http.ResponseWriter, events []api.Event) error {
	if len(events) == 0 {
		_, _ = fmt.Fprint(w, ":\n\n")
	}
	for _, event := range events {
		data, err := api.Marshal(event)
		if err != nil {
			return fmt.Errorf("encode an event: %w", err)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	return http.NewResponseController(w).Flush()
}
