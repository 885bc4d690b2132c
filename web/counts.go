package web

import (
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// countsPath patches the sidebar's counts once. A hidden tab holds no stream, and asks here to keep its title true.
const countsPath = livePrefix + "/counts"

func (u *userRequest) writeCounts() {
	r := u.handlerRequest(u.r.Context())
	page, err := sidebarOnly(u.r.Context(), r)
	if err != nil {
		u.writeError(err)
		return
	}
	// The next request makes up for a failure.
	regions, _ := ui.Regions(u.renderContext(), views.Navigation(u.frame(r, page), page.Section))
	patcher := u.patcher()
	for _, region := range regions {
		_ = patcher.patch(region)
	}
}
