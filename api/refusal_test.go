package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

func TestRetryAfterIsReadInEitherFormAndBounded(t *testing.T) {
	date := func(in time.Duration) string { return time.Now().Add(in).UTC().Format(http.TimeFormat) }
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "99999999999999999999": time.Hour,
		date(-time.Hour): 0, date(10 * time.Minute): 10 * time.Minute, date(48 * time.Hour): time.Hour,
	} {
		t.Run(value, func(t *testing.T) {
			if got := api.RetryAfter(http.Header{"Retry-After": {value}}).Round(time.Minute); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
