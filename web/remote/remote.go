// Package remote is the dashboard's adapter for a service on another host.
//
// A service that has our additions is called as it is. For one that has only its vendor's
// documented calls, the adapter answers ours from those, and makes its events by polling.
// Either way it keeps away for as long as Retry-After asks, and bounds what it reads.
package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/store"
)

const (
	// DefaultEvery is how often a service is polled.
	DefaultEvery   = 5 * time.Second
	defaultTimeout = 10 * time.Second
	maxAnswer      = 16 << 20
	maxAccounts    = 10_000
	// maxSentence bounds a service's own words on a page.
	maxSentence = 600
	// probeLife is how long it is believed that a service has our additions, or lacks them.
	probeLife = time.Minute
)

// Config describes one service.
type Config struct {
	// Name is its dialect's.
	Name, URL string
	Transport http.RoundTripper
	// Every is how often the service is polled, and Timeout how long a call waits for it.
	Every, Timeout time.Duration
	Store          *store.Store
}

// Service is what is known of one service, and of each account there.
type Service struct {
	config   Config
	stopping context.Context
	probed   atomic.Pointer[probe]

	mu       sync.Mutex
	accounts *lru.Cache[string, *account]
}

type probe struct {
	documentedOnly bool
	at             time.Time
}

// Person is whose calls a client makes.
type Person struct {
	Account, Login string
	// Limited says that the dashboard registered itself, and so has an AI tool's powers.
	Limited bool
	// CountsCases says that the page would be untrue without the number of open cases, which other pages do not wait for.
	CountsCases bool
}

// New returns the adapter. Its reads in the background end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	config.Every, config.Timeout = cmp.Or(config.Every, DefaultEvery), cmp.Or(config.Timeout, defaultTimeout)
	accounts, _ := lru.New[string, *account](maxAccounts)
	return &Service{config: config, stopping: stopping, accounts: accounts}
}

func (s *Service) account(name string) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, ok := s.accounts.Get(name)
	if !ok {
		a = newAccount(s.config)
		s.accounts.Add(name, a)
	}
	return a
}

// Anonymous returns a client for calls that need no sign-in, which no documented call can stand in for.
func (s *Service) Anonymous(c api.Client) api.Client {
	c.Transport, c.MaxAnswer = &s.account("").pause, maxAnswer
	return c
}

// Adapt returns a client that calls the service as a person.
func (s *Service) Adapt(c api.Client, p Person) api.Client {
	a := s.account(p.Account)
	c.Transport, c.MaxAnswer, c.Timeout, c.Adapter = &a.pause, maxAnswer, s.config.Timeout, adapter{s, p, a}
	return c
}

// DocumentedOnly reports whether the person has only the documented calls, as far as is known.
func (s *Service) DocumentedOnly(p Person) bool {
	known := s.probed.Load()
	return p.Limited || known != nil && known.documentedOnly
}

// Lacks reports whether a call is beyond the service, or this person's token, as far as is known.
func (s *Service) Lacks(p Person, spec api.Spec) bool {
	return spec.Ours && s.DocumentedOnly(p) && answers[keyOf(spec)] == nil || p.Limited && needsOwner[keyOf(spec)]
}

// Watcher names those who can share one stream of changes. Without our additions a token may see only one project,
// so each browser follows by itself, and those that see the same share their polls.
func (s *Service) Watcher(p Person) string {
	if s.config.Name == projects.Dialect.Service && s.DocumentedOnly(p) {
		return p.Login
	}
	return p.Account
}

// Learn finds out whether the service has our additions, by making one such call. C is a client from Adapt.
func (s *Service) Learn(ctx context.Context, c api.Client, p Person) error {
	known := s.probed.Load()
	if p.Limited || known != nil && time.Since(known.at) < probeLife {
		return nil
	}
	// One request asks again, and the others go by what is known.
	if known != nil && !s.probed.CompareAndSwap(known, &probe{known.documentedOnly, time.Now()}) {
		return nil
	}
	c.URL, c.Adapter = s.config.URL, nil
	ours, documented := probing(messaging.Summarise), probing(messaging.InterruptPolicy)
	if s.config.Name == projects.Dialect.Service {
		ours, documented = probing(projects.List), probing(projects.Sprints)
	}
	err := ours(ctx, c)
	lacks := IsMissing(err) || api.HasStatus(err, http.StatusForbidden) || api.HasStatus(err, http.StatusBadRequest)
	if err != nil && !lacks {
		return err
	}
	// A proxy that has lost its service also says 404, but to the documented calls too.
	if lacks && (known == nil || !known.documentedOnly) {
		if err := documented(ctx, c); isTrouble(err) {
			return err
		}
	}
	s.probed.Store(&probe{lacks, time.Now()})
	return nil
}

// probing makes a call with no arguments, only to see whether it is answered.
func probing[In, Out any](call api.Call[In, Out]) func(context.Context, api.Client) error {
	return func(ctx context.Context, c api.Client) error {
		_, err := call.Do(ctx, c, *new(In))
		return err
	}
}

// IsMissing reports whether a service, or a proxy before it, said that there is no such thing.
func IsMissing(err error) bool {
	if err == nil {
		return false
	}
	status := api.AsError(err).Status
	if unreadable, ok := errors.AsType[api.Unreadable](err); ok {
		status = int(unreadable)
	}
	return status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented
}
