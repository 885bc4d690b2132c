// Package remote is the dashboard's adapter for a service on another host.
//
// A service that has our additions is called as it is. For one that has only its vendor's
// documented calls, the adapter emulates ours with those, and produces its events by polling.
// Either way it keeps away for as long as Retry-After asks, and bounds what it reads.
//
// Start at adapter.Answer, which decides for each call whether it is passed on, emulated or refused.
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
	maxAnswerBytes = 16 << 20
	maxAccounts    = 10_000
	// probeLife is how long it is believed that a service has our additions, or lacks them.
	probeLife = time.Minute
)

// Config describes one service.
type Config struct {
	// Name is "messaging" or "projects", as in the service's api.Dialect.
	Name      string
	URL       string
	Transport http.RoundTripper
	// Every is how often the service is polled.
	Every time.Duration
	// Timeout is how long a call waits for the service.
	Timeout time.Duration
	Store   *store.Store
}

// Service is what is known of one service, and of each account there.
type Service struct {
	config    Config
	stopping  context.Context
	lastProbe atomic.Pointer[probe]

	mu       sync.Mutex
	accounts *lru.Cache[string, *account]
}

// probe is the outcome of asking a service whether it has our additions.
type probe struct {
	documentedOnly bool
	at             time.Time
}

// Person is whose calls a client makes.
type Person struct {
	Account, Login string
	// Limited says that the dashboard registered itself, and so has an AI tool's powers.
	Limited bool
	// NeedsCaseCount says that the page would be untrue without the number of open cases, which other pages do not wait for.
	NeedsCaseCount bool
}

// New returns the adapter. Its reads in the background end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	config.Every = cmp.Or(config.Every, DefaultEvery)
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	accounts, _ := lru.New[string, *account](maxAccounts) // It fails only for a size below one.
	return &Service{config: config, stopping: stopping, accounts: accounts}
}

func (s *Service) isProjects() bool { return s.config.Name == projects.Dialect.Service }

func (s *Service) account(name string) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.accounts.Get(name)
	if !ok {
		found = newAccount(s.config)
		s.accounts.Add(name, found)
	}
	return found
}

// Anonymous returns a client for calls that need no sign-in, which no documented call can stand in for.
func (s *Service) Anonymous(c api.Client) api.Client {
	c.Transport = &s.account("").transport
	c.MaxAnswer = maxAnswerBytes
	return c
}

// Adapt returns a client that calls the service as a person.
func (s *Service) Adapt(c api.Client, person Person) api.Client {
	account := s.account(person.Account)
	c.Transport = &account.transport
	c.MaxAnswer = maxAnswerBytes
	c.Timeout = s.config.Timeout
	c.Adapter = adapter{Service: s, person: person, account: account}
	return c
}

// DocumentedOnly reports whether the person has only the documented calls, as far as is known.
func (s *Service) DocumentedOnly(person Person) bool {
	known := s.lastProbe.Load()
	return person.Limited || known != nil && known.documentedOnly
}

// Lacks reports whether a call is beyond the service, or this person's token, as far as is known.
func (s *Service) Lacks(person Person, spec api.Spec) bool {
	if person.Limited && ownerOnlyCalls.has(spec) {
		return true
	}
	return spec.Ours && s.DocumentedOnly(person) && emulations[callKey(spec)] == nil
}

// Watcher names those who can share one stream of changes. Without our additions a token may see only one project,
// so each browser follows by itself, and those that see the same share their polls.
func (s *Service) Watcher(person Person) string {
	if s.isProjects() && s.DocumentedOnly(person) {
		return person.Login
	}
	return person.Account
}

// Learn finds out whether the service has our additions, by making one such call. C is a client from Adapt.
func (s *Service) Learn(ctx context.Context, c api.Client, person Person) error {
	known := s.lastProbe.Load()
	if person.Limited || known != nil && time.Since(known.at) < probeLife {
		return nil
	}
	// One request asks again, and the others go by what is known.
	if known != nil && !s.lastProbe.CompareAndSwap(known, &probe{documentedOnly: known.documentedOnly, at: time.Now()}) {
		return nil
	}

	c.URL, c.Adapter = s.config.URL, nil
	tryAddition, tryDocumented := probeWith(messaging.Summarise), probeWith(messaging.InterruptPolicy)
	if s.isProjects() {
		tryAddition, tryDocumented = probeWith(projects.List), probeWith(projects.Sprints)
	}
	err := tryAddition(ctx, c)
	documentedOnly := IsMissing(err) || api.HasStatus(err, http.StatusForbidden) || api.HasStatus(err, http.StatusBadRequest)
	if err != nil && !documentedOnly {
		return err
	}
	// A proxy that has lost its service also says 404, but to the documented calls too.
	if documentedOnly && (known == nil || !known.documentedOnly) {
		if err := tryDocumented(ctx, c); isOutage(err) {
			return err
		}
	}
	s.lastProbe.Store(&probe{documentedOnly: documentedOnly, at: time.Now()})
	return nil
}

// probeWith makes a call with no arguments, only to see whether it is answered.
func probeWith[In, Out any](call api.Call[In, Out]) func(context.Context, api.Client) error {
	return func(ctx context.Context, c api.Client) error {
		var noArguments In
		_, err := call.Do(ctx, c, noArguments)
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

// isOutage reports whether a call failed for a reason that says nothing of what was asked.
func isOutage(err error) bool {
	return api.IsOutage(err) || api.HasStatus(err, http.StatusUnauthorized)
}
