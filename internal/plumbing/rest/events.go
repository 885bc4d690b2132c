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
	// Topic is the caller's own, and Shared, if there is one, every caller's.
	Topic, Shared string
}

// HandleStream serves a stream of events. It holds no database connection, and
// ends as soon as the caller's credential stops working or stopping is done.
func HandleStream[C Caller](stopping context.Context, rt *Router[C], stream api.Stream, feedOf func(C) Feed) {
	rt.add(&Operation[C]{Spec: stream.Spec, Out: reflect.TypeFor[api.Event]()}, func(w http.ResponseWriter, r *http.Request, caller C) error {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(stopping, cancel)()
		feed := feedOf(caller)
		if expires := feed.Principal.Expires; !expires.IsZero() {
			defer time.AfterFunc(time.Until(expires), cancel).Stop()
		}
		inbox := fanout.NewInbox()
		defer rt.Hub.Subscribe(inbox, feed.Topic, feed.Shared, auth.Topic(feed.Principal.Account), audit.Topic(feed.Principal.Account))()
		sync := api.Event{Kind: api.EventSync}
		inbox.Put(sync)

		w.Header().Set("Content-Type", "text/event-stream")
		Unbuffer(w)
		heartbeat := time.NewTicker(api.Heartbeat)
		defer heartbeat.Stop()
		for {
			var events []api.Event
			select {
			case <-ctx.Done():
				return nil
			case <-heartbeat.C:
			case <-inbox.Ready():
				events = inbox.Take()
			}
			// Identity announces a revocation as a sync.
			if slices.Contains(events, sync) {
				if _, err := rt.identify(r, stream.Spec); err != nil {
					return nil // The answer has begun. The next call tells the client why it ended.
				}
			}
			if writeEvents(w, events) != nil {
				return nil
			}
		}
	})
}

// Unbuffer asks nginx and its kin to pass a stream on as it is written.
func Unbuffer(w http.ResponseWriter) { w.Header().Set("X-Accel-Buffering", "no") }

// ExpectReader drops a stream's client if it does not take the next write in time.
func ExpectReader(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * api.Heartbeat))
}

func writeEvents(w http.ResponseWriter, events []api.Event) error {
	ExpectReader(w)
	if len(events) == 0 {
		_, _ = fmt.Fprint(w, ":\n\n")
	}
	for _, event := range events {
		data, err := api.Marshal(event)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	return http.NewResponseController(w).Flush()
}
