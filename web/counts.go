package web

import (
	"github.com/meshdeck/meshdeck/views"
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
	u.patchRegions(u.patcher(), views.Navigation(u.frame(r, page), page.Section))
}
