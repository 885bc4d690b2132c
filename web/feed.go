package web

import (
	"context"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
)

const (
	firstRedial   = 50 * time.Millisecond
	longestRedial = 2 * time.Second
)

// feedKey names one account's events from one service.
type feedKey struct{ account, path string }

// feeds follows each account's events once, however many tabs it has open.
type feeds struct {
	mu   sync.Mutex
	open map[feedKey]*feed
}

type feed struct {
	stop context.CancelFunc
	// tabs gives each follower's client, any of which can dial.
	tabs map[*fanout.Inbox]api.Client
	// dialled says that a first attempt has ended or connected.
	dialled, connected bool
}

// follow puts a stream's events in inbox, with a sync each time that it connects or is lost, until leave is called.
func (fs *feeds) follow(account string, stream api.Stream, client api.Client, inbox *fanout.Inbox) (connected func() bool, leave func()) {
	key, aside := feedKey{account, stream.Path}, false
	if l, ok := client.Credential.(*connection); ok && !l.connected() {
		inbox.Put(api.Event{Kind: api.EventSync})
		return func() bool { return true }, func() {}
	} else if ok && l.Elsewhere {
		key.account, aside = l.remote.Watcher(l.person()), l.aside
	}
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
		inbox.Put(api.Event{Kind: api.EventSync})
	}
	connected = func() bool {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		return f.connected || !f.dialled || aside
	}
	return connected, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if delete(f.tabs, inbox); len(f.tabs) == 0 {
			delete(fs.open, key)
			f.stop()
		}
	}
}

func (fs *feeds) run(ctx context.Context, f *feed, stream api.Stream) {
	for pause := firstRedial; ; pause = min(2*pause, longestRedial) {
		client, wanted := fs.anyClient(f)
		if !wanted {
			return
		}
		began, heard := time.Now(), false
		err := stream.Follow(ctx, client, func(event api.Event) {
			heard = true
			fs.deliver(f, true, event)
		})
		// A stream also ends when its token does. That is no outage unless the next attempt fails too.
		fs.deliver(f, heard, api.Event{Kind: api.EventSync})
		if heard && time.Since(began) > longestRedial {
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
