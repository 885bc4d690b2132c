package web

import (
	"context"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
)

// The wait before a lost feed is dialled again doubles between these.
const (
	firstRedial   = 50 * time.Millisecond
	longestRedial = 2 * time.Second
)

// syncEvent says that anything may have changed.
var syncEvent = api.Event{Kind: api.EventSync}

// feedKey names one account's events from one service.
type feedKey struct{ account, path string }

// feeds follows each account's events once, however many tabs it has open.
type feeds struct {
	// mu guards each feed's fields too.
	mu   sync.Mutex
	open map[feedKey]*feed
}

type feed struct {
	stop context.CancelFunc
	// tabs gives each subscriber's client, any of which can dial.
	tabs map[*fanout.Inbox]api.Client
	// dialled says that a first attempt has ended or connected.
	dialled   bool
	connected bool
}

// subscription is one tab's share of a feed.
type subscription struct {
	// lost reports whether the tab's page must say that it is not live.
	lost   func() bool
	cancel func()
}

// subscribe puts a stream's events in inbox, with a sync each time that it connects or is lost.
func (fs *feeds) subscribe(account string, stream api.Stream, client api.Client, inbox *fanout.Inbox) subscription {
	conn := client.Credential.(*connection)
	if !conn.connected() {
		inbox.Put(syncEvent)
		return subscription{lost: func() bool { return false }, cancel: func() {}}
	}
	key := feedKey{account: account, path: stream.Path}
	if conn.Elsewhere {
		key.account = conn.remote.Watcher(conn.person())
	}
	// A page stays live without a service elsewhere that it is not about.
	optional := conn.Elsewhere && conn.secondary

	f := fs.join(key, stream, client, inbox)
	return subscription{
		lost:   func() bool { return !optional && fs.isLost(f) },
		cancel: func() { fs.leave(key, f, inbox) },
	}
}

// join adds a tab to a feed, and starts the feed if it is the first.
func (fs *feeds) join(key feedKey, stream api.Stream, client api.Client, inbox *fanout.Inbox) *feed {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.open[key]
	if f == nil {
		ctx, stop := context.WithCancel(context.Background())
		f = &feed{stop: stop, tabs: map[*fanout.Inbox]api.Client{}}
		fs.open[key] = f
		go fs.run(ctx, f, stream)
	}
	f.tabs[inbox] = client
	if f.dialled {
		inbox.Put(syncEvent)
	}
	return f
}

// leave takes a tab from a feed, and stops the feed if it was the last.
func (fs *feeds) leave(key feedKey, f *feed, inbox *fanout.Inbox) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(f.tabs, inbox)
	if len(f.tabs) == 0 {
		delete(fs.open, key)
		f.stop()
	}
}

func (fs *feeds) isLost(f *feed) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return f.dialled && !f.connected
}

// run follows a stream, and dials it again whenever it ends, for as long as the feed has a tab.
func (fs *feeds) run(ctx context.Context, f *feed, stream api.Stream) {
	for pause := firstRedial; ; pause = min(2*pause, longestRedial) {
		client, ok := fs.anyClient(f)
		if !ok {
			return
		}
		began, gotEvent := time.Now(), false
		err := stream.Follow(ctx, client, func(event api.Event) {
			gotEvent = true
			fs.deliver(f, true, event)
		})
		// A stream also ends when its token does. That is no outage unless the next attempt fails too.
		fs.deliver(f, gotEvent, syncEvent)
		if gotEvent && time.Since(began) > longestRedial {
			pause = firstRedial
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(pause, api.AsError(err).RetryAfter)):
		}
	}
}

func (fs *feeds) anyClient(f *feed) (api.Client, bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, client := range f.tabs {
		return client, true
	}
	return api.Client{}, false
}

func (fs *feeds) deliver(f *feed, connected bool, event api.Event) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.dialled, f.connected = true, connected
	for inbox := range f.tabs {
		inbox.Put(event)
	}
}
