package wake

import (
	"slices"
	"sync"
)

// maxHoldsPerListener lets a hold line be run again before the last one's connection is seen to have dropped.
const maxHoldsPerListener = 2

// holdKey is one address's holds on one listener.
type holdKey struct{ address, listener string }

// holds counts each address's open wake URLs and sockets, on this replica.
type holds struct {
	perAddress int

	mu        sync.Mutex
	byAddress map[string]int
	// byKey lists the holds, oldest first, each as the channel that evicts it.
	byKey map[holdKey][]chan struct{}
}

func newHolds(perAddress int) *holds {
	return &holds{perAddress: perAddress, byAddress: map[string]int{}, byKey: map[holdKey][]chan struct{}{}}
}

// take admits a hold unless the address has too many. Evicted closes if later ones on the same listener displace it.
func (h *holds) take(key holdKey) (evicted <-chan struct{}, release func(), ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if open := h.byKey[key]; len(open) == maxHoldsPerListener {
		close(open[0])
		h.drop(key, open[0])
	}
	if h.byAddress[key.address] >= h.perAddress {
		return nil, nil, false
	}
	hold := make(chan struct{})
	h.byAddress[key.address]++
	h.byKey[key] = append(h.byKey[key], hold)
	release = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.drop(key, hold)
	}
	return hold, release, true
}

func (h *holds) drop(key holdKey, hold chan struct{}) {
	i := slices.Index(h.byKey[key], hold)
	if i < 0 {
		return
	}
	h.byKey[key] = slices.Delete(h.byKey[key], i, i+1)
	if len(h.byKey[key]) == 0 {
		delete(h.byKey, key)
	}
	h.byAddress[key.address]--
	if h.byAddress[key.address] == 0 {
		delete(h.byAddress, key.address)
	}
}
