package remote

import (
	"cmp"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// retryAfterTransport sends nothing for as long as the service has asked.
type retryAfterTransport struct {
	config      Config
	pausedUntil atomic.Pointer[time.Time]
}

func (t *retryAfterTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if until := t.pausedUntil.Load(); until != nil && time.Now().Before(*until) {
		refusal := api.Errorf(http.StatusTooManyRequests, "The %s service asks for a pause.", t.config.Name)
		refusal.RetryAfter = time.Duration(math.Ceil(time.Until(*until).Seconds())) * time.Second
		return nil, refusal
	}
	res, err := t.config.Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	wait := api.RetryAfter(res.Header)
	if res.StatusCode == http.StatusTooManyRequests || res.StatusCode == http.StatusServiceUnavailable && wait > 0 {
		t.pausedUntil.Store(new(time.Now().Add(cmp.Or(wait, t.config.Every))))
	}
	return res, nil
}
