package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

const (
	wakePath       = "/wait-for-messages/"
	socketPath     = "/listen/"
	socketProtocol = "tzmesh.listen"
	maxHoldSeconds = 14_400
)

// Clients match on these sentences.
const (
	saysWaiting  = "tzMesh: a message is waiting."
	saysNothing  = "No new messages."
	saysTooMany  = "Too many waits are open from this address: run this again in the background after a minute:"
	saysNoServer = "This wait serves no listener now: make one call under your secret, such as read, to learn why, and run it again only if that call serves."
)

var (
	listenerPath = regexp.MustCompile(`^(\w+)/(l\d+)/?$`)
	wholeNumber  = regexp.MustCompile(`^\d+$`)

	errNoListener = api.Errorf(http.StatusNotFound, saysNoServer)
)

// wakeOf says how p's listener is woken. Nothing in it is a user's text, so the hold line is safe in a shell.
func (s *Service) wakeOf(p party) wire.Wake {
	listener := fmt.Sprintf("%s/l%d", p.id, p.listener.number)
	url := s.Site.Origin + wakePath + listener
	return wire.Wake{
		WakeURL: url,
		Hold:    fmt.Sprintf("curl -sS '%s?seconds=%d'", url, maxHoldSeconds),
		Stream:  &wire.Socket{URL: "ws" + strings.TrimPrefix(s.Site.Origin, "http") + socketPath + listener, Protocol: socketProtocol},
	}
}

func (s *Service) wakeURL(ctx context.Context, c caller, in wire.Acting) (wire.Wake, error) {
	p, err := s.actor(ctx, c, in)
	if err == nil && p.listener.number == 0 {
		err = wire.ErrNotServing.New("A wake URL is a listener's. Call this with its secret, or with `as` naming a session.")
	}
	return s.wakeOf(p), err
}

// findServer returns the live listener that a path names. Its refusal names no account and no reason.
func (s *Service) findServer(ctx context.Context, path string) (party, error) {
	match := listenerPath.FindStringSubmatch(path)
	if match == nil {
		return party{}, errNoListener
	}
	p, err := findListener(ctx, s.db, `p.id = $1 AND l.number = $2 AND l.ended_at IS NULL`, match[1], listenerNumber(match[2]))
	if err == nil {
		err = s.mayServe(ctx, p)
	}
	if _, refused := errors.AsType[*api.Error](err); refused {
		err = errNoListener
	}
	return p, postgres.IfMissing(err, errNoListener)
}

// hold prepares a wait on the listener that path names, within the address's limits.
func (s *Service) hold(ctx context.Context, p party, path string) (w wait, release func(), err error) {
	evicted, release, ok := s.holds.take(guard.Address(ctx), fmt.Sprint(p.id, "/", p.listener.number))
	if !ok {
		refusal := api.Errorf(http.StatusTooManyRequests, "%s\n%s", saysTooMany, s.wakeOf(p).Hold)
		refusal.RetryAfter = time.Minute
		return w, nil, refusal
	}
	return wait{party: p, listening: true, evicted: evicted, recheck: func() error {
		_, err := s.findServer(ctx, path)
		return err
	}}, release, nil
}

// serveWake answers the wake URL, which takes no credential and reveals only whether a message waits.
func (s *Service) serveWake(w http.ResponseWriter, r *http.Request) {
	text, pending, err := s.wake(r)
	asJSON := strings.Contains(r.Header.Get("Accept"), "application/json")
	if api.HasStatus(err, http.StatusMethodNotAllowed) {
		w.Header().Set("Allow", http.MethodGet)
	}
	switch {
	case err != nil && (asJSON || api.HasStatus(err, http.StatusBadRequest) || api.HasStatus(err, http.StatusMethodNotAllowed)):
		s.Refuse(w, r, "", err)
	case err != nil:
		refusal := s.Explain(r.Context(), err)
		refusal.SetRetryAfter(w.Header())
		http.Error(w, refusal.Message, refusal.Status)
	case asJSON:
		_ = rest.WriteJSON(w, http.StatusOK, map[string]bool{"pending": pending})
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = fmt.Fprint(w, text)
	}
}

func holdSeconds(r *http.Request) (int, error) {
	query := r.URL.Query()
	if r.Method != http.MethodGet {
		return 0, api.Errorf(http.StatusMethodNotAllowed, "A wake URL takes GET.")
	}
	if query.Has("turn") || (query.Has("seconds") && !wholeNumber.MatchString(query.Get("seconds"))) {
		return 0, api.Errorf(http.StatusBadRequest, "A wake URL takes only `seconds`, a whole number. Run the hold line as it was given.")
	}
	// A number too large to parse comes back as the largest.
	seconds, _ := strconv.Atoi(cmp.Or(query.Get("seconds"), strconv.Itoa(maxHoldSeconds)))
	return min(seconds, maxHoldSeconds), nil
}

func (s *Service) wake(r *http.Request) (text string, pending bool, err error) {
	ctx, path := r.Context(), strings.TrimPrefix(r.URL.Path, wakePath)
	seconds, err := holdSeconds(r)
	if err != nil {
		return "", false, err
	}
	p, err := s.findServer(ctx, path)
	if err != nil {
		return "", false, err
	}
	why := timedOut
	if seconds > 0 {
		w, release, err := s.hold(ctx, p, path)
		if err != nil {
			return "", false, err
		}
		defer release()
		w.patience, w.look = time.Duration(seconds)*time.Second, func() (bool, error) { return s.waking(ctx, p) }
		if why, err = s.await(ctx, w); err != nil {
			return "", false, err
		}
	}
	if pending = why == found; !pending {
		unread, err := s.unread(ctx, p)
		if err != nil {
			return "", false, err
		}
		pending = unread > 0
	}
	return s.wakeText(p, seconds, pending, why), pending, nil
}

func (s *Service) wakeText(p party, seconds int, pending bool, why ending) string {
	verdict, command := saysNothing, s.wakeOf(p).Hold
	if pending {
		verdict = saysWaiting
	}
	if why == serviceStopped {
		command = "sleep 10; " + command
	}
	switch {
	case seconds > 0:
		return verdict + "\n" + command + "\n"
	case pending:
		return saysWaiting + "\n"
	}
	return ""
}
