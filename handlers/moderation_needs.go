package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// moderationNeeds is what the overview lists for a moderator.
func (r *Request) moderationNeeds(context.Context) ([]views.Need, error) {
	summary, err := r.Summary()
	if summary.OpenCases == 0 {
		return nil, err
	}
	return []views.Need{{Icon: ui.IconReport, Text: ui.Count(summary.OpenCases, "reported message") + " to review", Href: string(views.Moderation)}}, nil
}
