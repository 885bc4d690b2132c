package alerts

import (
	"sync"
)

// slotKey is one account's alerts, or its agents' notices.
type slotKey struct {
	account string
	notices bool
}

// slots counts running jobs in this process, so that endpoints which hang hold up no other account.
type slots struct {
	mu    sync.Mutex
	taken map[slotKey]int
}

func (s *slots) take(key slotKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = map[slotKey]int{}
	}
	if s.taken[key] == maxPerAccount {
		return false
	}
	s.taken[key]++
	return true
}

func (s *slots) release(key slotKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[key]--
	if s.taken[key] == 0 {
		delete(s.taken, key)
	}
}
