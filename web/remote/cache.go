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
	// exportFactor is how many times as long as a page that an export may take, so that a large one is there when the page tries again.
	exportFactor = 6
	// failureLife is how long a failed read is not repeated, at most.
	failureLife = 2 * time.Second
	// restFactor is how many times as long as a read took that its answer is kept, which bounds the load on a slow service.
	restFactor = 5
)

// cached is the last answer to one read. Those who want it at once share one call.
type cached[T any] struct {
	mu      sync.Mutex
	current *reading[T]
}

type reading[T any] struct {
	done  chan struct{}
	value T
	// sum tells whether two answers are the same.
	sum uint64
	err error
	// rested is the soonest that the read may be repeated, and expiry when it is.
	rested time.Time
	expiry *time.Timer
}

// get returns the answer, having read it if there is none.
func (c *cached[T]) get(ctx context.Context, v view, spec api.Spec, life time.Duration, read func(context.Context, api.Client) (T, error)) (none T, sum uint64, _ error) {
	c.mu.Lock()
	r := c.current
	if r == nil {
		r = &reading[T]{done: make(chan struct{})}
		c.current = r
		go c.fill(r, v, life, read)
	}
	c.mu.Unlock()
	select {
	case <-r.done:
		return r.value, r.sum, r.err
	case <-ctx.Done():
		return none, 0, spec.Unanswered(ctx.Err())
	}
}

func (c *cached[T]) fill(r *reading[T], v view, life time.Duration, read func(context.Context, api.Client) (T, error)) {
	defer close(r.done)
	began, client := time.Now(), v.client
	client.Timeout = v.config.Timeout
	r.value, r.err = read(v.stopping, client)
	rest := restFactor * time.Since(began)
	if r.err != nil {
		// One that hung has rested already, and one that was too large is as costly as any.
		life, rest = min(life, failureLife), min(rest, v.config.Timeout)
	}
	sum := sumOf(r.value)
	c.mu.Lock()
	defer c.mu.Unlock()
	r.sum, r.rested = sum, time.Now().Add(rest)
	// A timer, so that nobody's messages stay in memory once they are no longer looked at.
	r.expiry = time.AfterFunc(max(life, rest), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.current == r {
			c.current = nil
		}
	})
}

// forget drops the answer: at once, or once the service has rested.
func (c *cached[T]) forget(atOnce bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch r := c.current; {
	case r == nil:
	case atOnce || r.expiry != nil && time.Now().After(r.rested):
		if c.current = nil; r.expiry != nil {
			r.expiry.Stop()
		}
	case r.expiry != nil:
		r.expiry.Reset(time.Until(r.rested))
	}
}

func sumOf(answer any) uint64 {
	sum := fnv.New64a()
	_ = json.NewEncoder(sum).Encode(answer)
	return sum.Sum64()
}
