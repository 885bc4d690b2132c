// Package limit refuses callers that go far beyond real use.
package limit

import (
	"math"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// maxCallers bounds memory: the least recently seen caller is forgotten first.
const maxCallers = 50_000

const secondsADay = 24 * 60 * 60

// Rate is a steady rate and the burst allowed above it. The zero Rate allows everything.
type Rate struct {
	PerSecond float64
	Burst     int
}

// Rates are all of a server's limits. The zero value turns them off.
type Rates struct {
	// Credential limits the calls of one grant, key or signed-in browser.
	Credential Rate
	// Address limits what one network address does before it has signed in.
	Address Rate
	// Guest limits new guests from one address, and GuestOfAgent those of one agent, from however many.
	Guest, GuestOfAgent Rate
	// GuestBytes limits the bytes that one address sends as guests, and AccountBytes those that one account sends.
	// The second keeps what waits to be indexed well within the disk's reserve.
	GuestBytes, AccountBytes Rate
	// GuestSend limits one guest's messages.
	GuestSend Rate
	// Registration limits the OAuth clients that one address registers.
	Registration Rate
	// AlertTest limits the tests that one account sends to its browsers and webhooks.
	AlertTest Rate
	// Share limits what one account has under way at once.
	Share share.Limits
	// Loops says that agents who answer each other without end are paused.
	Loops bool
}

// Defaults are far above what a person or a busy agent does.
var Defaults = Rates{
	Credential:   Rate{PerSecond: 1000, Burst: 5000},
	Address:      Rate{PerSecond: 20, Burst: 300},
	Guest:        Rate{PerSecond: 1.0 / 60, Burst: 30},
	GuestOfAgent: Rate{PerSecond: 1, Burst: 1000},
	GuestBytes:   Rate{PerSecond: float64(1<<20) / secondsADay, Burst: 1 << 20},
	AccountBytes: Rate{PerSecond: 2 << 20, Burst: 128 << 20},
	GuestSend:    Rate{PerSecond: 0.5, Burst: 60},
	Registration: Rate{PerSecond: 1.0 / 10, Burst: 100},
	AlertTest:    Rate{PerSecond: 1.0 / 5, Burst: 20},
	Share:        share.Limits{Waiting: 1000, Unsent: 32 << 20},
	Loops:        true,
}

// Limiter keeps one allowance for each caller, in this process.
type Limiter struct {
	rate    Rate
	callers *lru.Cache[string, *rate.Limiter]
}

// New returns a limiter for one rate.
func New(allowed Rate) *Limiter {
	callers, _ := lru.New[string, *rate.Limiter](maxCallers) // It fails only for a size below one.
	return &Limiter{rate: allowed, callers: callers}
}

// Take spends one call of the caller's allowance, or refuses and says when to come back.
func (l *Limiter) Take(caller string) error {
	if l.allows(caller, 1) {
		return nil
	}
	return l.refusal(1, "Too many requests: the limit is %.0f a minute. Wait, then try again.", l.rate.PerSecond*60)
}

// TakeBytes is Take for a rate of bytes.
func (l *Limiter) TakeBytes(caller string, bytes int) error {
	if l.allows(caller, bytes) {
		return nil
	}
	amount, period := l.rate.PerSecond, "second"
	if amount < 1<<10 {
		amount, period = amount*secondsADay, "day"
	}
	size := api.Size(int64(math.Round(amount)))
	return l.refusal(bytes, "Too much text: the limit is %s a %s. Write less, or wait and try again.", size, period)
}

func (l *Limiter) allows(caller string, amount int) bool {
	if l.rate == (Rate{}) {
		return true
	}
	allowance, ok := l.callers.Get(caller)
	if !ok {
		allowance = rate.NewLimiter(rate.Limit(l.rate.PerSecond), l.rate.Burst)
		l.callers.Add(caller, allowance)
	}
	return allowance.AllowN(time.Now(), amount)
}

func (l *Limiter) refusal(amount int, format string, args ...any) *api.Error {
	refusal := api.Errorf(http.StatusTooManyRequests, format, args...)
	refusal.RetryAfter = time.Duration(math.Ceil(float64(amount)/l.rate.PerSecond)) * time.Second
	return refusal
}
