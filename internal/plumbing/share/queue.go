package share

import (
	"context"
	"slices"
	"sync"
)

// Queue hands out a few places, such as a pool's connections. No share gets them all: each has at most twice as many as are
// still free, and the last is for one that has none. A place that comes free goes to the waiting share that has fewest.
type Queue struct {
	mu   sync.Mutex
	free int
	held map[*Share]int
	// lines has the shares that wait, in the order in which they were last served.
	lines []*line
}

// line is one share's waiting requests, oldest first. Each is told of its place by the closing of its channel.
type line struct {
	share   *Share
	waiters []chan struct{}
}

// NewQueue returns a queue for so many places.
func NewQueue(places int) *Queue { return &Queue{free: places, held: map[*Share]int{}} }

// Take waits for a place, or fails when ctx ends. The caller gives it back with release.
func (q *Queue) Take(ctx context.Context, share *Share) (release func(), err error) {
	release = func() { q.release(share) }
	granted := q.join(share)
	if granted == nil {
		return release, nil
	}
	share.waiting.Add(1)
	defer share.waiting.Add(-1)
	select {
	case <-granted:
		return release, nil
	case <-ctx.Done():
		if !q.leave(share, granted) {
			release()
		}
		return nil, ctx.Err()
	}
}

func (q *Queue) mayTake(share *Share) bool {
	held := q.held[share]
	if held == 0 {
		return q.free > 0
	}
	return q.free > 1 && held < 2*q.free
}

// join takes a place and returns nil, or else joins the share's line. A share that may take one has no line.
func (q *Queue) join(share *Share) chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.mayTake(share) {
		q.free--
		q.held[share]++
		return nil
	}
	granted := make(chan struct{})
	if at := q.lineOf(share); at >= 0 {
		q.lines[at].waiters = append(q.lines[at].waiters, granted)
	} else {
		q.lines = append(q.lines, &line{share: share, waiters: []chan struct{}{granted}})
	}
	return granted
}

func (q *Queue) lineOf(share *Share) int {
	return slices.IndexFunc(q.lines, func(l *line) bool { return l.share == share })
}

// leave takes a waiter out of its line. It reports false if that has just been given a place.
func (q *Queue) leave(share *Share, granted chan struct{}) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := q.lineOf(share)
	if at < 0 {
		return false
	}
	waiting := q.lines[at]
	position := slices.Index(waiting.waiters, granted)
	if position < 0 {
		return false
	}
	waiting.waiters = slices.Delete(waiting.waiters, position, position+1)
	if len(waiting.waiters) == 0 {
		q.lines = slices.Delete(q.lines, at, at+1)
	}
	return true
}

func (q *Queue) release(share *Share) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free++
	q.held[share]--
	if q.held[share] == 0 {
		delete(q.held, share)
	}
	for len(q.lines) > 0 {
		next := slices.MinFunc(q.lines, func(a, b *line) int { return q.held[a.share] - q.held[b.share] })
		if !q.mayTake(next.share) {
			return
		}
		q.serve(next)
	}
}

// serve gives a line's oldest waiter a place, and sends the line to the back.
func (q *Queue) serve(waiting *line) {
	q.free--
	q.held[waiting.share]++
	close(waiting.waiters[0])
	waiting.waiters = waiting.waiters[1:]
	at := q.lineOf(waiting.share)
	q.lines = slices.Delete(q.lines, at, at+1)
	if len(waiting.waiters) > 0 {
		q.lines = append(q.lines, waiting)
	}
}
