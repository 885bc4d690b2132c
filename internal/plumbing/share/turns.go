package share

import (
	"context"
	"sync"
	"time"
)

const (
	// placesAtLock lets one share have a second request ready at the lock, and still leaves a place for another's.
	placesAtLock = 3
	turnPatience = 5 * time.Second
)

// Turns is where requests wait for a lock in the database before they take a connection. It keeps no order of its own between
// replicas, so the lock is still needed. The zero value is ready to use.
type Turns struct {
	mu    sync.Mutex
	locks map[string]*lockQueue
}

type lockQueue struct {
	*Queue
	users int
}

// InTurn does work that takes the named lock. If it has to wait too long, it is refused with nothing done.
// The caller must hold no connection.
func InTurn[T any](ctx context.Context, turns *Turns, lock string, work func() (T, error)) (T, error) {
	var none T
	share := Of(ctx)
	if share == nil {
		return work()
	}
	queue := turns.enter(lock)
	defer turns.exit(lock)
	waiting, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	release, err := queue.Take(waiting, share)
	if ctx.Err() != nil && err != nil {
		return none, err
	}
	if err != nil {
		return none, overShare("Too many changes are waiting in the same place, so this one was not made. Wait, then try again.")
	}
	defer release()
	return work()
}

func (t *Turns) enter(lock string) *Queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.locks == nil {
		t.locks = map[string]*lockQueue{}
	}
	if t.locks[lock] == nil {
		t.locks[lock] = &lockQueue{Queue: NewQueue(placesAtLock)}
	}
	t.locks[lock].users++
	return t.locks[lock].Queue
}

func (t *Turns) exit(lock string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.locks[lock].users--
	if t.locks[lock].users == 0 {
		delete(t.locks, lock)
	}
}
