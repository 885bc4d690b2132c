package remote

import (
	"context"
	"hash/fnv"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
)

const (
	// failureLife is how long a failed read is not repeated, at most.
	failureLife = 2 * time.Second
	// cooldownFactor is how many times as long as a read took that its answer is kept, which bounds the load on a slow service.
	cooldownFactor = 5
)

// cached is the last answer to one read. Those who want it at once share one call.
type cached[T any] struct {
	mu      sync.Mutex
	current *cacheEntry[T]
}

type cacheEntry[T any] struct {
	// done is closed once the fields below are set.
	done  chan struct{}
	value T
	// checksum tells whether two answers are the same.
	checksum uint64
	err      error
	// cooldownEnd is the soonest that the read may be repeated.
	cooldownEnd time.Time
	// expiry drops the entry. It is nil while the read is under way.
	expiry *time.Timer
}

// cachedRead says how to fill a cache.
type cachedRead[T any] struct {
	// spec names the call in the error for a caller that gives up waiting.
	spec api.Spec
	// life is how long the answer is kept.
	life  time.Duration
	fetch func(context.Context, api.Client) (T, error)
}

// get returns the answer and its checksum, having read it if there is none.
func (c *cached[T]) get(ctx context.Context, e emulator, read cachedRead[T]) (T, uint64, error) {
	c.mu.Lock()
	entry := c.current
	if entry == nil {
		entry = &cacheEntry[T]{done: make(chan struct{})}
		c.current = entry
		go c.fill(entry, e, read)
	}
	c.mu.Unlock()

	select {
	case <-entry.done:
		return entry.value, entry.checksum, entry.err
	case <-ctx.Done():
		var none T
		return none, 0, read.spec.Unanswered(ctx.Err())
	}
}

// fill outlives the request that began it, so that a slow answer is there when the page tries again.
func (c *cached[T]) fill(entry *cacheEntry[T], e emulator, read cachedRead[T]) {
	defer close(entry.done)
	client := e.client
	client.Timeout = e.config.Timeout
	began := time.Now()
	entry.value, entry.err = read.fetch(e.stopping, client)
	life, cooldown := read.life, cooldownFactor*time.Since(began)
	if entry.err != nil {
		// A read that hung has left the service alone already, and one that was too large is as costly as any.
		life = min(life, failureLife)
		cooldown = min(cooldown, e.config.Timeout)
	}
	entry.checksum = checksumOf(entry.value)

	c.mu.Lock()
	defer c.mu.Unlock()
	entry.cooldownEnd = time.Now().Add(cooldown)
	// A timer, so that nobody's messages stay in memory once they are no longer looked at.
	entry.expiry = time.AfterFunc(max(life, cooldown), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.current == entry {
			c.current = nil
		}
	})
}

// forget drops the answer at once.
func (c *cached[T]) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && c.current.expiry != nil {
		c.current.expiry.Stop()
	}
	c.current = nil
}

// forgetAfterCooldown drops the answer as soon as the read may be repeated. A read that is under way is kept.
func (c *cached[T]) forgetAfterCooldown() {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.current
	if entry == nil || entry.expiry == nil {
		return
	}
	if left := time.Until(entry.cooldownEnd); left >= 0 {
		entry.expiry.Reset(left)
		return
	}
	entry.expiry.Stop()
	c.current = nil
}

func checksumOf(answer any) uint64 {
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(answer) // What was decoded from JSON can be encoded.
	return hash.Sum64()
}
