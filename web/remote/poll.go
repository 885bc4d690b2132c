package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

const maxLogins = 32

// account is what is shared by all of one account's browsers.
type account struct {
	pause pause

	mu sync.Mutex
	// mirrors has one for each login, so that no browser is shown what only another's token could read.
	mirrors *lru.Cache[string, *mirror]
	// looks has the last sum of each project that a token is for, or under "" of all the account's.
	looks map[string]*cached[uint64]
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
	return &account{pause: pause{config: config}, mirrors: mirrors, looks: map[string]*cached[uint64]{}, wrote: make(chan struct{})}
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

func (a *account) lookAt(project string) *cached[uint64] {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.looks[project] == nil {
		a.looks[project] = &cached[uint64]{}
	}
	return a.looks[project]
}

// changed forgets what was read, but for the mirror that saw the change. With none it was a write, and the poll is brought forward.
func (a *account) changed(seenBy *mirror) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.mirrors.Values() {
		if m != seenBy {
			m.forgetReads()
		}
	}
	if seenBy == nil {
		for _, look := range a.looks {
			look.forget(true)
		}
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
	look := view.lookAtMessaging
	if stream.Dialect != messaging.Dialect {
		look = projectsLook()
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

// projectsLook returns one browser's way to look at projects. It asks once which project its token
// is for, and from then on shares each look with the account's other browsers that have the same.
func projectsLook() func(view, context.Context) (uint64, error) {
	var shared *cached[uint64]
	return func(v view, ctx context.Context) (uint64, error) {
		if shared == nil {
			own, err := v.listing(ctx, api.None{})
			if isTrouble(err) {
				return 0, err
			}
			shared = v.account.lookAt(own.ID)
		}
		sum, _, err := shared.get(ctx, v, projects.GetBoard.Spec, v.briefLife(), func(ctx context.Context, c api.Client) (uint64, error) {
			v.client = c
			return v.sumProjects(ctx)
		})
		return sum, err
	}
}
