package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/views"
)

// OverviewOrRest is Overview, or while the messaging service is in trouble the part of it that comes from projects.
func OverviewOrRest(ctx context.Context, r *Request) (views.Page, error) {
	page, err := Overview(ctx, r)
	down, err := spare(err)
	if down == "" {
		return page, err
	}
	needs, err := r.projectNeeds(ctx)
	trouble, err := spare(err)
	page.Count, page.Partial = len(needs), true
	page.Body = views.OverviewRest(views.OverviewData{Needs: needs, Trouble: strings.TrimSpace(down + " " + trouble)})
	return page, err
}
