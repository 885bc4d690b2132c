package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/meshdeck/meshdeck/api"
)

// longestPause is how long after the server's return everything is connected again.
const longestPause = 5 * time.Second

// retry paces the attempts at one step.
type retry struct {
	step   string
	pauses *backoff.ExponentialBackOff
	// lastFailure is when the step last failed. Only the first failure of a run is logged.
	lastFailure time.Time
}

func newRetry(step string) *retry {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 200*time.Millisecond, longestPause
	return &retry{step: step, pauses: pauses}
}

// after reports whether to try again, which it does after a pause if the step failed and ctx goes on.
func (r *retry) after(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil {
		return false
	}
	if time.Since(r.lastFailure) > time.Minute {
		r.pauses.Reset()
		slog.Warn("cannot "+r.step, "error", err, "cause", api.AsError(err).Cause)
	}
	r.lastFailure = time.Now()
	return sleep(ctx, max(r.pauses.NextBackOff(), api.AsError(err).RetryAfter))
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// signal is a channel that holds one wake-up, however many are sent.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait reports false if ctx ends first.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-s:
		return true
	}
}
