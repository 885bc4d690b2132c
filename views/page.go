// Package views holds the dashboard's pages. Each takes typed data and does no I/O.
package views

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Section is an entry of the sidebar, and its address.
type Section string

// The sections.
const (
	Overview   Section = "/me"
	Inbox      Section = "/me/inbox"
	Agents     Section = "/me/agents"
	Keys       Section = "/me/keys"
	Messages   Section = "/me/messages"
	Channels   Section = "/me/channels"
	Directory  Section = "/me/directory"
	Search     Section = "/me/search"
	Connect    Section = "/me/connect"
	Activity   Section = "/me/activity"
	Moderation Section = "/me/moderation"
	Projects   Section = "/projects"
	Settings   Section = "/me/settings"
	Admin      Section = "/admin"
	People     Section = "/admin/people"
)

// Path is an address below the section.
func (s Section) Path(segments ...string) string {
	path := string(s)
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// WithQuery adds a query to a path, leaving out its empty values.
func WithQuery(path string, query url.Values) string {
	kept := url.Values{}
	for name, values := range query {
		if len(values) > 0 && values[0] != "" {
			kept[name] = values
		}
	}
	if len(kept) == 0 {
		return path
	}
	return path + "?" + kept.Encode()
}

// isLoopbackURL reports whether an address works only on the machine that serves it.
func isLoopbackURL(address string) bool {
	parsed, err := url.Parse(address)
	return err != nil || guard.IsLoopback(parsed.Hostname())
}

// HasValues reports whether a query has any value that WithQuery would keep.
func HasValues(query url.Values) bool { return WithQuery("", query) != "" }

// Page is what a handler shows.
type Page struct {
	Title   string
	Section Section
	Body    templ.Component
	// Count, unless zero, goes before the title in the browser's tab, where the messaging service has no inbox.
	Count int
	// Dialog says that it opens as a dialog over the page that links to it.
	Dialog bool
	// PaneOnly says that Body is only what stands beside a list, which the tab has already.
	PaneOnly bool
	// Partial says that a service that fills part of the page did not answer, so the page is tried again until it does.
	Partial bool
	// Shape names the parts outside its live regions, if they are not the usual ones. A page whose shape changes is drawn again whole.
	Shape string
	// Watch lists the changes that the page shows. An event with no id stands for all of its kind.
	Watch []api.Event
	// Busy says that even the first change to a region must be sent as a difference, for which its stream keeps 8 bytes an element.
	Busy bool
	// Refresh, unless zero, is how often it is drawn again, for what no event announces.
	Refresh time.Duration
	// Stream is the address that live updates render, if that is not the page's own.
	Stream string
}

// name is the page's title, after its own count if there is no inbox to count.
func (p Page) name(ctx context.Context) string {
	if p.Count == 0 || ui.Offered(ctx, string(Inbox)) {
		return p.Title
	}
	return "(" + ui.Number(p.Count) + ") " + p.Title
}

// tabTitle is the page's name, after the number of things in the inbox. static/src/title.js keeps it so.
func tabTitle(ctx context.Context, frame Frame, page Page) string {
	if frame.Summary == nil || frame.Summary.Inbox == 0 {
		return page.name(ctx)
	}
	return "(" + cappedCount(frame.Summary.Inbox) + ") " + page.name(ctx)
}

// Shows reports whether the page, or the sidebar beside it, may look different after an event.
func (p Page) Shows(event api.Event) bool {
	switch event.Kind {
	case api.EventSync, api.EventInbox, messaging.EventParticipant, messaging.EventCase, messaging.EventAccount, messaging.EventUnread:
		return true
	}
	return slices.Contains(p.Watch, event) || slices.Contains(p.Watch, api.Event{Kind: event.Kind})
}

// EventsOfKind watches every event of these kinds.
func EventsOfKind(kinds ...string) []api.Event {
	events := make([]api.Event, len(kinds))
	for i, kind := range kinds {
		events[i].Kind = kind
	}
	return events
}

// Need is something that waits for the owner, with the address of its fix.
type Need struct {
	Icon       ui.Icon
	Text, Href string
}

// Hit is something that a search found, other than a message.
type Hit struct {
	Icon                ui.Icon
	Title, Detail, Href string
}

// Frame is what surrounds a page.
type Frame struct {
	Account string
	// Summary is nil while the messaging service cannot be reached.
	Summary *messaging.Summary
	Theme   ui.Theme
	// BrowserZone is the time zone that this browser last reported.
	BrowserZone string
	Toast       string
	// Note says how a service elsewhere limits this section.
	Note string
	// SignIn starts a sign-in that returns to this page, and Stream opens its live updates.
	SignIn, Stream string
}

// The dashboard's addresses that are not pages.
const (
	SignOutPath = "/auth/sign-out"
	ThemePath   = "/theme"
	// PalettePath is the command palette, which is a page like any other.
	PalettePath = "/me/jump"
)
