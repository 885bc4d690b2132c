// Package wake lets a listener wait for a message with no credential: on its wake URL, or on its socket.
// Neither reveals more than that a message waits.
package wake

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// Clients match on these sentences.
const (
	saysWaiting    = wire.MessageWaiting
	saysNothing    = "No new messages."
	saysTooMany    = "Too many waits are open from this address: run this again in the background after a minute:"
	saysNoListener = "This wait serves no listener now: make one call under your secret, such as read, to learn why, " +
		"and run it again only if that call serves."
)

// defaultWaitsPerAddress is the protocol's limit.
const defaultWaitsPerAddress = 1000

var (
	listenerPath  = regexp.MustCompile(`^(\w+)/(l\d+)/?$`)
	errNoListener = api.Errorf(http.StatusNotFound, saysNoListener)
)

// Server answers wake URLs and sockets.
type Server struct {
	core  *core.Service
	holds *holds
}

// New returns a server that lets one address keep so many waits open, or with 0 the protocol's number.
func New(service *core.Service, waitsPerAddress int) *Server {
	return &Server{core: service, holds: newHolds(cmp.Or(waitsPerAddress, defaultWaitsPerAddress))}
}

// findListener returns the participant whose live listener a path names. Its refusal names no account and no reason.
// With evenStopped it also finds a session that is stopped.
func (s *Server) findListener(ctx context.Context, path string, evenStopped bool) (core.Participant, error) {
	match := listenerPath.FindStringSubmatch(path)
	if match == nil {
		return core.Participant{}, errNoListener
	}
	p, err := core.FindLiveListener(ctx, s.core.DB, match[1], core.ListenerNumber(match[2]))
	if err != nil {
		return core.Participant{}, postgres.IfMissing(err, errNoListener)
	}
	share.Attribute(ctx, p.Account, p.Who())
	err = s.core.MayServe(ctx, p)
	if evenStopped && p.Kind == wire.Session && wire.ErrAgentStopped.Is(err) {
		return p, nil
	}
	if _, refused := errors.AsType[*api.Error](err); refused {
		return core.Participant{}, errNoListener
	}
	return p, err
}

// hold prepares a wait on the listener that path names, within the address's limits.
func (s *Server) hold(ctx context.Context, p core.Participant, path string) (wait core.Wait, release func(), err error) {
	evicted, release, ok := s.holds.take(holdKey{address: guard.Address(ctx), listener: p.ListenerKey()})
	if !ok {
		refusal := api.Errorf(http.StatusTooManyRequests, "%s\n%s", saysTooMany, s.core.WakeOf(p).Hold)
		refusal.RetryAfter = time.Minute
		return core.Wait{}, nil, refusal
	}
	recheck := func() error {
		_, err := s.findListener(ctx, path, false)
		return err
	}
	return core.Wait{Participant: p, Listening: true, Evicted: evicted, Recheck: recheck}, release, nil
}

// wakes reports whether a listener is to be woken now, and counts that against its budget.
func wakes(ctx context.Context, db postgres.DB, p core.Participant) (bool, error) {
	waking, err := core.HasWakingMessage(ctx, db, p)
	if err != nil {
		return false, err
	}
	if !waking {
		return false, nil
	}
	return core.TakeWake(ctx, db, p)
}
