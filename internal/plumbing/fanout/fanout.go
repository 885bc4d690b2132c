// Package fanout hands events to many subscribers without ever waiting for one.
package fanout

import (
	"slices"
	"sync"

	"github.com/meshdeck/meshdeck/api"
)

// maxPending bounds what a slow subscriber holds. Past it, the backlog becomes one sync event.
const maxPending = 32

// Inbox collects a subscriber's events, each distinct one once.
type Inbox struct {
	ready   chan struct{}
	mu      sync.Mutex
	pending []api.Event
}

// NewInbox returns an empty inbox.
func NewInbox() *Inbox { return &Inbox{ready: make(chan struct{}, 1)} }

// Ready receives when there may be something to Take.
func (in *Inbox) Ready() <-chan struct{} { return in.ready }

// Put adds an event and never blocks.
func (in *Inbox) Put(event api.Event) {
	in.mu.Lock()
	switch {
	case slices.Contains(in.pending, event):
	case len(in.pending) == maxPending:
		in.pending = []api.Event{{Kind: api.EventSync}}
	default:
		in.pending = append(in.pending, event)
	}
	in.mu.Unlock()
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

// Take empties the inbox.
func (in *Inbox) Take() []api.Event {
	in.mu.Lock()
	defer in.mu.Unlock()
	events := in.pending
	in.pending = nil
	return events
}

// Hub routes events to inboxes by topic. Its zero value is ready to use.
type Hub struct {
	mu     sync.RWMutex
	topics map[string]map[*Inbox]struct{}
}

// Subscribe sends the topics' events to inbox until cancel is called.
func (h *Hub) Subscribe(inbox *Inbox, topics ...string) (cancel func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.topics == nil {
		h.topics = map[string]map[*Inbox]struct{}{}
	}
	for _, topic := range topics {
		if h.topics[topic] == nil {
			h.topics[topic] = map[*Inbox]struct{}{}
		}
		h.topics[topic][inbox] = struct{}{}
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, topic := range topics {
			delete(h.topics[topic], inbox)
			if len(h.topics[topic]) == 0 {
				delete(h.topics, topic)
			}
		}
	}
}

// Publish delivers an event to one topic's subscribers.
func (h *Hub) Publish(topic string, event api.Event) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for inbox := range h.topics[topic] {
		inbox.Put(event)
	}
}

// Broadcast delivers an event to every subscriber.
func (h *Hub) Broadcast(event api.Event) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, inboxes := range h.topics {
		for inbox := range inboxes {
			inbox.Put(event)
		}
	}
}
