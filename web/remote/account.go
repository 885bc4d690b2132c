package remote

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

const maxLogins = 32

// account is what is shared by all of one account's browsers.
type account struct {
	transport retryAfterTransport

	mu sync.Mutex
	// caches has one for each login, so that no browser is shown what only another's token could read.
	caches *lru.Cache[string, *loginCache]
	// projectPolls has the last checksum of each project that a token is for, or under "" of all the account's.
	projectPolls map[string]*cached[uint64]
	// written is closed by the next write.
	written chan struct{}
}

func newAccount(config Config) *account {
	caches, _ := lru.New[string, *loginCache](maxLogins) // It fails only for a size below one.
	return &account{
		transport:    retryAfterTransport{config: config},
		caches:       caches,
		projectPolls: map[string]*cached[uint64]{},
		written:      make(chan struct{}),
	}
}

func (a *account) cacheOf(login string) *loginCache {
	a.mu.Lock()
	defer a.mu.Unlock()
	cache, ok := a.caches.Get(login)
	if !ok {
		cache = &loginCache{}
		a.caches.Add(login, cache)
	}
	return cache
}

func (a *account) projectPoll(project string) *cached[uint64] {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.projectPolls[project] == nil {
		a.projectPolls[project] = &cached[uint64]{}
	}
	return a.projectPolls[project]
}

// afterWrite forgets everything that was read, and brings the next poll forward.
func (a *account) afterWrite() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, cache := range a.caches.Values() {
		cache.forget()
	}
	for _, poll := range a.projectPolls {
		poll.forget()
	}
	close(a.written)
	a.written = make(chan struct{})
}

// forgetOtherCaches forgets what every login has read, but for the one whose poll has just seen a change.
func (a *account) forgetOtherCaches(fresh *loginCache) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, cache := range a.caches.Values() {
		if cache != fresh {
			cache.forget()
		}
	}
}

func (a *account) nextWrite() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.written
}
