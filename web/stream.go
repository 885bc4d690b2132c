package web

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
	"github.com/meshdeck/meshdeck/web/delta"
)

const (
	// updateGap is the time between updates while changes keep coming, so that a flood of them costs few.
	updateGap = 100 * time.Millisecond
	// updateBurst is how many updates go at once after a lull, since one action is often announced as several changes.
	updateBurst = 3
	// retryGap is how soon a page that failed to load is tried again.
	retryGap = 2 * time.Second
)

// shapeParam, in a stream's address, is the shape of the page that the tab has.
const shapeParam = "shape"

func streamAddress(page, shape string) string {
	if shape == "" {
		return livePrefix + page
	}
	address, err := url.Parse(livePrefix + page)
	if err != nil {
		return livePrefix + page
	}
	query := address.Query()
	query.Set(shapeParam, shape)
	return views.WithQuery(address.EscapedPath(), query)
}

// pageStream is one tab's live updates.
type pageStream struct {
	*userRequest
	out     patcher
	handler handlers.Page
	inbox   *fanout.Inbox
	// required are the feeds without which the page is stale.
	required []subscription

	// page is the last that loaded.
	page views.Page
	// has is what the tab has of each region. Until it has caught up, that is its own word.
	has      map[string]delta.Memory
	caughtUp bool
	// takesChanges is false for a reader that did not say what it has, and is sent whole regions.
	takesChanges bool
	// state is what the tab was last told of the stream.
	state string
	// shape is that of the page that the tab has.
	shape      string
	highlights ui.Highlights
}

// stream renders the page again after each change that it shows, and sends what differs.
// Its first update is against what the tab says that it has, which is how a tab catches up after any gap.
func (u *userRequest) stream(handler handlers.Page) {
	end := u.compress()
	defer end()
	s := &pageStream{
		userRequest:  u,
		out:          u.patcher(),
		handler:      handler,
		inbox:        fanout.NewInbox(),
		takesChanges: u.r.Header.Get(hasHeader) != "",
		has:          delta.Claims(u.r.Header.Get(hasHeader)),
		shape:        u.r.URL.Query().Get(shapeParam),
	}
	// An idle stream would keep these kilobytes.
	u.r.Header.Del(hasHeader)
	unsubscribe := u.config.Hub.Subscribe(s.inbox, store.LoginTopic(u.login))
	defer unsubscribe()

	r := u.handlerRequest(u.r.Context())
	messagingFeed := u.feeds.subscribe(u.account, messaging.Events, r.Messaging, s.inbox)
	defer messagingFeed.cancel()
	s.required = append(s.required, messagingFeed)

	// These have a panel of projects, which says by itself when they cannot be reached.
	hasProjectsPanel := r.Path == string(views.Overview) || r.Path == string(views.Search) ||
		r.Path == views.Agents.Path(r.Param("agent")) || r.Param("item") != ""
	if isProjectsPage(r.Path) || hasProjectsPanel {
		projectsFeed := u.feeds.subscribe(u.account, projects.Events, r.Projects, s.inbox)
		defer projectsFeed.cancel()
		if !hasProjectsPanel {
			s.required = append(s.required, projectsFeed)
		}
	}
	s.run(u.r.Context())
}

// run updates the tab until it closes, its login ends or the server stops.
func (s *pageStream) run(ctx context.Context) {
	// A feed that is slow to connect must not leave the tab waiting.
	retry := time.After(retryGap)
	pace := rate.NewLimiter(rate.Every(updateGap), updateBurst)
	heartbeat := time.NewTicker(api.Heartbeat)
	defer heartbeat.Stop()
	for {
		var events []api.Event
		select {
		case <-ctx.Done():
			return
		case <-s.stopping:
			return
		case <-heartbeat.C:
			if err := s.out.signal(signals{State: s.state}); err != nil {
				return
			}
			continue
		case <-retry:
			events = []api.Event{syncEvent}
		case <-s.inbox.Ready():
			events = s.inbox.Take()
			if !slices.ContainsFunc(events, s.page.Shows) {
				continue
			}
		}

		time.Sleep(pace.Reserve().Delay())
		events = append(events, s.inbox.Take()...)
		// The end of the login is announced as a sync.
		checkLogin := slices.Contains(events, syncEvent)
		if !onOwnStack(func() bool { return s.update(ctx, checkLogin) }) {
			return
		}
		switch {
		case s.state == stateStale || s.page.Partial:
			retry = time.After(retryGap)
		case s.page.Refresh > 0:
			retry = time.After(s.page.Refresh)
		default:
			retry = nil
		}
	}
}

// update brings the tab up to date, and reports whether the stream goes on.
func (s *pageStream) update(ctx context.Context, checkLogin bool) bool {
	regions, err := s.renderIfSignedIn(ctx, checkLogin)
	if errors.Is(err, store.ErrSignedOut) {
		_ = s.out.signal(signals{State: stateSignedOut})
		return false
	}
	if err != nil {
		if cause := api.AsError(err).Cause; cause != nil && s.state != stateStale && ctx.Err() == nil {
			s.config.Log.WarnContext(ctx, "a page stopped following its data", "route", s.r.Pattern, "error", cause)
		}
		return s.send(nil, stateStale) == nil
	}
	if s.outdated() {
		_ = s.out.signal(signals{Navigate: s.address()})
		return false
	}
	state := stateLive
	if slices.ContainsFunc(s.required, func(feed subscription) bool { return feed.lost() }) {
		state = stateStale
	}
	return s.send(regions, state) == nil
}

// onOwnStack works in another goroutine, so that an idle stream does not keep a stack that rendering or compressing grew.
// It reports whether the stream goes on.
func onOwnStack(work func() bool) bool {
	goesOn := false
	done := make(chan error)
	go func() {
		done <- guard.Contain(func() error {
			goesOn = work()
			return nil
		})
	}()
	if err := <-done; err != nil {
		panic(err) // Here the server's guard logs it.
	}
	return goesOn
}

// outdated reports whether the page was loaded before Config.ReloadBefore.
func (s *pageStream) outdated() bool {
	loaded, err := strconv.ParseInt(s.r.Header.Get("Meshdeck-Loaded"), 10, 64)
	if err != nil {
		return false
	}
	return loaded < s.config.ReloadBefore.UnixMilli()
}
