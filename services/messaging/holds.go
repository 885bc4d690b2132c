package messaging

import (
	"slices"
	"sync"
)

// maxHoldsPerListener lets a hold line be run again before the last one's connection is seen to have dropped.
const maxHoldsPerListener = 2

// holds counts each address's open wake URLs and sockets, on this replica.
type holds struct {
	limit int

	mu        sync.Mutex
	byAddress map[string]int
	// byTarget lists an address's holds on one participant, oldest first.
	byTarget map[[2]string][]chan struct{}
}

// take admits a hold unless the address has too many. Evicted closes if later ones on the same participant displace it.
func (h *holds) take(address, target string) (evicted <-chan struct{}, release func(), ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byAddress == nil {
		h.byAddress, h.byTarget = map[string]int{}, map[[2]string][]chan struct{}{}
	}
	key := [2]string{address, target}
	if open := h.byTarget[key]; len(open) == maxHoldsPerListener {
		close(open[0])
		h.drop(key, open[0])
	}
	if h.byAddress[address] >= h.limit {
		return nil, nil, false
	}
	mine := make(chan struct{})
	h.byAddress[address]++
	h.byTarget[key] = append(h.byTarget[key], mine)
	return mine, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.drop(key, mine)
	}, true
}

func (h *holds) drop(key [2]string, hold chan struct{}) {
	i := slices.Index(h.byTarget[key], hold)
	if i < 0 {
		return
	}
	if h.byTarget[key] = slices.Delete(h.byTarget[key], i, i+1); len(h.byTarget[key]) == 0 {
		delete(h.byTarget, key)
	}
	if h.byAddress[key[0]]--; h.byAddress[key[0]] == 0 {
		delete(h.byAddress, key[0])
	}
}
