package web

import (
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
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
)

const (
	// updateGap is the time between updates while changes keep coming, so that a flood of them costs few.
	updateGap = 100 * time.Millisecond
	// promptUpdates go at once after a lull, since one act is often announced as several changes.
	promptUpdates = 3
	// retryGap is how soon a page that failed to load is tried again.
	retryGap = 2 * time.Second
)

// shapeParam, in a stream's address, is the shape of the page that the tab has.
const shapeParam = "shape"

func streamAddress(page, shape string) string {
	address, err := url.Parse(livePrefix + page)
	if err != nil || shape == "" {
		return livePrefix + page
	}
	query := address.Query()
	query.Set(shapeParam, shape)
	return views.WithQuery(address.EscapedPath(), query)
}

// stream is one tab's live updates.
type stream struct {
	*userRequest
	patcher
	handler handlers.Page
	// connected reports, for each feed, whether changes are arriving.
	connected []func() bool
	// page is the last that loaded, and sent what the tab was last sent of each region.
	page  views.Page
	sent  map[string]uint64
	seed  maphash.Seed
	state string
	// shape is that of the page that the tab has.
	shape string
}

// stream renders the page again after each change that it shows, and sends the regions that differ.
// Its first update sends them all, which is how a tab catches up after any gap.
func (u *userRequest) stream(handler handlers.Page) {
	ctx := u.r.Context()
	s := &stream{userRequest: u, patcher: u.patcher(), handler: handler, sent: map[string]uint64{}, seed: maphash.MakeSeed()}
	s.shape = u.r.URL.Query().Get(shapeParam)
	inbox := fanout.NewInbox()
	defer u.config.Hub.Subscribe(inbox, store.LoginTopic(u.grant.login))()
	r := u.request(ctx)
	defer s.follow(messaging.Events, r.Messaging, inbox)()
	if strings.HasPrefix(r.Path, string(views.Projects)) {
		defer s.follow(projects.Events, r.Projects, inbox)()
	} else if r.Path == string(views.Overview) || r.Path == string(views.Search) {
		// These have a panel of projects, which says by itself when they cannot be reached.
		_, leave := u.feeds.follow(u.account, projects.Events, r.Projects, inbox)
		defer leave()
	}

	// A feed that is slow to connect must not leave the tab waiting.
	retry := time.After(retryGap)
	pace := rate.NewLimiter(rate.Every(updateGap), promptUpdates)
	heartbeat := time.NewTicker(api.Heartbeat)
	defer heartbeat.Stop()
	for {
		events := []api.Event{{Kind: api.EventSync}}
		select {
		case <-ctx.Done():
			return
		case <-u.stopping:
			return
		case <-heartbeat.C:
			if s.signal(signals{State: s.state}) != nil {
				return
			}
			continue
		case <-retry:
		case <-inbox.Ready():
			if events = inbox.Take(); !slices.ContainsFunc(events, s.page.Shows) {
				continue
			}
		}
		time.Sleep(pace.Reserve().Delay())
		events = append(events, inbox.Take()...)
		if retry = nil; !s.update(ctx, slices.Contains(events, api.Event{Kind: api.EventSync})) {
			return
		}
		if s.state == stateStale || s.page.Partial {
			retry = time.After(retryGap)
		}
	}
}

func (s *stream) follow(events api.Stream, client api.Client, inbox *fanout.Inbox) (leave func()) {
	connected, leave := s.feeds.follow(s.account, events, client, inbox)
	s.connected = append(s.connected, connected)
	return leave
}

// update brings the tab up to date, and reports whether the stream goes on.
func (s *stream) update(ctx context.Context, checkLogin bool) bool {
	var regions []ui.Region
	err := apart(func() (err error) {
		if checkLogin {
			_, err = s.config.Store.Login(ctx, s.grant.login)
		}
		if err == nil {
			regions, err = s.render(ctx)
		}
		return err
	})
	state := stateLive
	switch {
	case errors.Is(err, store.ErrSignedOut):
		_ = s.signal(signals{State: stateSignedOut})
		return false
	case err == nil && s.outdated():
		_ = s.signal(signals{Navigate: s.address()})
		return false
	case err != nil:
		refusal := api.AsError(err)
		if refusal.Cause != nil && s.state != stateStale && ctx.Err() == nil {
			s.config.Log.WarnContext(ctx, "a page stopped following its data", "route", s.r.Pattern, "error", refusal.Cause)
		}
		regions, state = nil, stateStale
	}
	if slices.ContainsFunc(s.connected, func(connected func() bool) bool { return !connected() }) {
		state = stateStale
	}
	return s.send(regions, state) == nil
}

// apart runs work on a stack of its own, so that an idle stream does not keep one that rendering grew.
func apart(work func() error) error {
	done := make(chan error)
	go func() { done <- guard.Contain(work) }()
	return <-done
}

// outdated reports whether the page was loaded before Config.ReloadBefore.
func (s *stream) outdated() bool {
	loaded, err := strconv.ParseInt(s.r.Header.Get("Meshdeck-Loaded"), 10, 64)
	return err == nil && loaded < s.config.ReloadBefore.UnixMilli()
}

// render returns the page's regions. They begin with its whole content if its shape has changed.
func (s *stream) render(ctx context.Context) ([]ui.Region, error) {
	r := s.request(ctx)
	page, err := s.load(ctx, s.handler, r)
	if err != nil {
		refusal := api.AsError(err)
		if refusal.Status >= http.StatusTooManyRequests || errors.Is(err, store.ErrSignedOut) {
			return nil, err
		}
		page = s.lostPage(ui.ForPeople(refusal))
	}
	// An idle stream keeps only what decides whether to wake.
	s.page = views.Page{Watch: page.Watch, Partial: page.Partial}
	// An outage takes no form away from someone who is typing into it.
	if page.Partial {
		page.Shape = s.shape
	}
	frame := s.frame(r, page)
	regions, err := ui.Regions(s.rendering(), views.Shell(frame, page))
	if err != nil || page.Shape == s.shape {
		return regions, err
	}
	s.shape = page.Shape
	clear(s.sent)
	content, err := s.region("content", views.Content(frame, page))
	return append([]ui.Region{content}, regions...), err
}

func (s *stream) send(regions []ui.Region, state string) error {
	for _, region := range regions {
		if sum := maphash.String(s.seed, region.HTML); sum != s.sent[region.ID] {
			s.sent[region.ID] = sum
			if err := s.patch(region); err != nil {
				return err
			}
		}
	}
	if state == s.state {
		return nil
	}
	s.state = state
	return s.signal(signals{State: state})
}
