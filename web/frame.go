package web

import (
	"cmp"
	"context"
	"net/url"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/views"
)

// frame is what stands around a page: the sidebar, and the address of its stream.
func (u *userRequest) frame(r *handlers.Request, page views.Page) views.Frame {
	frame := views.Frame{
		Account:     u.account,
		Theme:       r.Theme,
		BrowserZone: u.config.Site.ReadCookie(u.r, zoneCookie),
		SignIn:      signInPath(u.address()),
		Stream:      streamAddress(cmp.Or(page.Stream, u.address()), page.Shape),
		Note:        u.limitationNote(page.Section),
	}
	if !page.PaneOnly {
		frame.Summary = u.sidebarSummary(r)
	}
	if page.Dialog {
		frame.Stream = livePrefix + sidebarAddress(page.Section)
	}
	return frame
}

// sidebarSummary is nil when the totals are unknown, so that they are not shown as zeros.
func (u *userRequest) sidebarSummary(r *handlers.Request) *messaging.Summary {
	summary, err := r.Summary()
	if err != nil {
		return nil
	}
	if !u.messagingConn.connected() {
		return nil
	}
	return &summary
}

// sidebarOnly is what is live on a page that has nothing else to follow.
func sidebarOnly(_ context.Context, r *handlers.Request) (views.Page, error) {
	if _, err := r.Summary(); err != nil {
		return views.Page{}, err
	}
	return views.Page{Section: views.Section(r.Query.Get("section")), Body: templ.NopComponent}, nil
}

// sidebarAddress, after livePrefix, is the stream of sidebarOnly.
func sidebarAddress(section views.Section) string {
	return views.WithQuery("/", url.Values{"section": {string(section)}})
}
