package limit

import (
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

func takeAll(t *testing.T, limiter *Limiter, caller string, calls int) {
	t.Helper()
	for i := range calls {
		if err := limiter.Take(caller); err != nil {
			t.Fatalf("call %d of %s: %v", i+1, caller, err)
		}
	}
}

func wantLimited(t *testing.T, limiter *Limiter, caller string) *api.Error {
	t.Helper()
	err := limiter.Take(caller)
	if !api.HasStatus(err, http.StatusTooManyRequests) {
		t.Fatalf("got %v, want a 429", err)
	}
	return api.AsError(err)
}

func TestPastItsBurstACallerIsToldTheLimitAndWhenToComeBack(t *testing.T) {
	for _, c := range []struct {
		name      string
		rate      Rate
		perMinute string
		wait      time.Duration
	}{
		{"credential", Defaults.Credential, "60000", time.Second},
		{"address", Defaults.Address, "1200", time.Second},
		{"guest", Defaults.Guest, "1", time.Minute},
		{"guest send", Defaults.GuestSend, "30", 2 * time.Second},
		{"registration", Defaults.Registration, "6", 10 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				limiter := New(c.rate)
				takeAll(t, limiter, "busy", c.rate.Burst)
				refusal := wantLimited(t, limiter, "busy")
				if want := "Too many requests: the limit is " + c.perMinute + " a minute. Wait, then try again."; refusal.Message != want {
					t.Errorf("got %q, want %q", refusal.Message, want)
				}
				if refusal.RetryAfter != c.wait {
					t.Errorf("got a wait of %v, want %v", refusal.RetryAfter, c.wait)
				}
				takeAll(t, limiter, "another", c.rate.Burst)
				time.Sleep(refusal.RetryAfter)
				takeAll(t, limiter, "busy", 1)
			})
		})
	}
}

func TestALongPauseEarnsNoMoreThanTheBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := New(Rate{PerSecond: 1, Burst: 3})
		takeAll(t, limiter, "caller", 1)
		time.Sleep(time.Hour)
		takeAll(t, limiter, "caller", 3)
		_ = wantLimited(t, limiter, "caller")
	})
}

func TestTheZeroRateAllowsEverything(t *testing.T) { takeAll(t, New(Rate{}), "caller", 10_000) }

func TestTheCallerSeenLongestAgoIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := New(Rate{PerSecond: 1, Burst: 1})
		for i := range maxCallers + 1 {
			takeAll(t, limiter, strconv.Itoa(i), 1)
		}
		_ = wantLimited(t, limiter, "1")
		takeAll(t, limiter, "0", 1)
	})
}
