package daemon

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// claimMirror is a copy of the person's projects and their claims, fetched again whenever the server says that they have changed.
// It is empty while the server cannot be reached, so that an outage refuses no edit.
type claimMirror struct {
	server api.Client
	wanted signal

	mu       sync.Mutex
	projects []projects.ProjectClaims
	// problem is why there is no copy.
	problem error
	// following says that the server's events arrive, without which a copy would go stale unnoticed.
	following bool
	// changes counts what has made the copy stale. Settled is closed while no fetch is due.
	changes int
	settled chan struct{}
}

var mirroredEvents = []string{api.EventSync, projects.EventClaim, projects.EventProject, projects.EventNote}

var errNotFollowing = api.Errorf(http.StatusServiceUnavailable, "The projects service cannot be reached.")

func newClaimMirror(server api.Client) *claimMirror {
	return &claimMirror{server: server, wanted: newSignal(), problem: errNotFollowing, settled: make(chan struct{})}
}

// follow listens to the server's events until ctx ends.
func (m *claimMirror) follow(ctx context.Context) {
	retry := newRetry("follow the projects' claims")
	for {
		err := projects.Events.Follow(ctx, m.server, func(event api.Event) {
			if slices.Contains(mirroredEvents, event.Kind) {
				m.setFollowing(true)
				m.refresh()
			}
		})
		m.setFollowing(false)
		if !retry.after(ctx, err) {
			return
		}
	}
}

func (m *claimMirror) setFollowing(following bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.following = following
	if !following {
		m.projects, m.problem = nil, errNotFollowing
		m.settle()
	}
}

// refresh marks the copy as stale, and asks for another.
func (m *claimMirror) refresh() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.following {
		return
	}
	m.changes++
	if m.isSettled() {
		m.settled = make(chan struct{})
	}
	m.wanted.send()
}

// keepFresh does the fetching until ctx ends, and calls fetched after each. Changes that come during one fetch share the next.
func (m *claimMirror) keepFresh(ctx context.Context, fetched func()) {
	retry := newRetry("fetch the projects' claims")
	for m.wanted.wait(ctx) {
		if retry.after(ctx, m.fetch(ctx)) {
			m.wanted.send()
		}
		fetched()
	}
}

func (m *claimMirror) fetch(ctx context.Context) error {
	m.mu.Lock()
	changesBefore := m.changes
	m.mu.Unlock()
	fetched, err := projects.AllClaims.Do(ctx, m.server, api.None{})

	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.following {
		return nil
	}
	m.projects, m.problem = fetched.Projects, err
	if err != nil || m.changes == changesBefore {
		m.settle()
	}
	return err
}

// isSettled and settle need m.mu.
func (m *claimMirror) isSettled() bool {
	select {
	case <-m.settled:
		return true
	default:
		return false
	}
}

func (m *claimMirror) settle() {
	if !m.isSettled() {
		close(m.settled)
	}
}

// latest returns the copy once no fetch is due, or as it is when ctx ends. It must not be changed.
func (m *claimMirror) latest(ctx context.Context) ([]projects.ProjectClaims, error) {
	m.mu.Lock()
	settled := m.settled
	m.mu.Unlock()
	select {
	case <-settled:
	case <-ctx.Done():
	}
	return m.current()
}

// catchUp waits a while for a copy that is newer than this call.
func (m *claimMirror) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	m.refresh()
	_, _ = m.latest(ctx)
}

// current returns the copy as it is.
func (m *claimMirror) current() ([]projects.ProjectClaims, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.projects, m.problem
}

func (m *claimMirror) anyHeldBy(session string) bool {
	all, _ := m.current()
	return session != "" && anyClaim(all, func(claim projects.Claim) bool { return claim.Session == session })
}

func anyClaim(all []projects.ProjectClaims, matches func(projects.Claim) bool) bool {
	return slices.ContainsFunc(all, func(project projects.ProjectClaims) bool { return slices.ContainsFunc(project.Claims, matches) })
}
