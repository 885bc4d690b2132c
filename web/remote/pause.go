package remote

import (
	"cmp"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// pause is a transport that sends nothing for as long as the service has asked.
type pause struct {
	config Config
	until  atomic.Pointer[time.Time]
}

func (p *pause) RoundTrip(r *http.Request) (*http.Response, error) {
	if until := p.until.Load(); until != nil && time.Now().Before(*until) {
		refusal := api.Errorf(http.StatusTooManyRequests, "The %s service asks for a pause.", p.config.Name)
		refusal.RetryAfter = time.Duration(math.Ceil(time.Until(*until).Seconds())) * time.Second
		return nil, refusal
	}
	res, err := p.config.Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	switch wait := api.RetryAfter(res.Header); {
	case res.StatusCode == http.StatusTooManyRequests, res.StatusCode == http.StatusServiceUnavailable && wait > 0:
		p.until.Store(new(time.Now().Add(cmp.Or(wait, p.config.Every))))
	}
	return res, nil
}
