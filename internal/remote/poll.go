package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

const maxLogins = 32

// account is what is shared by all of one account's browsers.
type account struct {
	pause pause

	mu sync.Mutex
	// mirrors has one for each login, so that no browser is shown what only another's token could read.
	mirrors *lru.Cache[string, *mirror]
	// wrote is closed by the next write.
	wrote chan struct{}
}

// mirror is what one login last read.
type mirror struct {
	roster cached[messaging.ParticipantList]
	policy cached[messaging.Policy]
	export cached[*archive]
	// rosterSum is that of the last roster.
	rosterSum atomic.Uint64
}

func newAccount(config Config) *account {
	mirrors, _ := lru.New[string, *mirror](maxLogins)
	return &account{pause: pause{config: config}, mirrors: mirrors, wrote: make(chan struct{})}
}

func (a *account) mirrorOf(login string) *mirror {
	a.mu.Lock()
	defer a.mu.Unlock()
	m, ok := a.mirrors.Get(login)
	if !ok {
		m = &mirror{}
		a.mirrors.Add(login, m)
	}
	return m
}

// changed forgets what was read, but for the mirror that saw the change. With none it was a write, and the poll is brought forward.
func (a *account) changed(seenBy *mirror) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.mirrors.Values() {
		if m != seenBy {
			m.roster.forget(true)
			m.policy.forget(true)
			m.export.forget(true)
		}
	}
	if seenBy == nil {
		close(a.wrote)
		a.wrote = make(chan struct{})
	}
}

func (a *account) nextWrite() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.wrote
}

// Follow implements api.Adapter. A poll cannot say what changed, so its one event is a sync.
func (a adapter) Follow(ctx context.Context, c api.Client, stream api.Stream, each func(api.Event)) error {
	if err := a.Learn(ctx, c, a.person); err != nil {
		return err
	}
	if !a.DocumentedOnly(a.person) {
		return stream.Follow(ctx, c, each)
	}
	look := view.lookAtProjects
	if stream.Dialect == messaging.Dialect {
		look = view.lookAtMessaging
	}
	var last uint64
	for first, written := true, false; ; first = false {
		v, wrote := a.view(c), a.account.nextWrite()
		sum, err := look(v, ctx)
		if err != nil {
			// Asking again before the next poll is due only adds to a service's trouble.
			failure := *api.AsError(err)
			failure.RetryAfter = max(failure.RetryAfter, a.config.Every)
			return &failure
		}
		if !first && sum != last {
			a.account.changed(v.mirror)
		}
		if first || written || sum != last {
			each(api.Event{Kind: api.EventSync})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-wrote:
			last, written = sum, true
		case <-time.After(a.config.Every):
			last, written = sum, false
		}
	}
}

// lookAtMessaging sums up what pages show. An export that fails is a state like any other, since most pages need none.
func (v view) lookAtMessaging(ctx context.Context) (uint64, error) {
	_, roster, err := v.readRoster(ctx)
	if err != nil {
		return 0, err
	}
	_, policy, _ := v.readPolicy(ctx)
	_, export, _ := v.readExport(ctx)
	return roster + policy + export, nil
}
