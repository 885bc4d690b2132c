package handlers

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	// answerShownFor is how long the overview keeps an appeal's answer once the removal is over.
	answerShownFor = 7 * 24 * time.Hour
	// removalsShown keeps many removals from crowding out the rest.
	removalsShown = 5
)

// moderationNeeds is what the overview lists for a moderator, and for an owner whose account was removed from a channel.
func (r *Request) moderationNeeds(ctx context.Context) (needs []views.Need, err error) {
	own, err := messaging.Removals.Do(ctx, r.Messaging, messaging.RemovalsRequest{Own: true})
	if err != nil {
		return nil, err
	}
	needs, err = r.queueNeeds(ctx)
	shown := 0
	for _, removal := range own.Removals {
		answered := removal.Appeal != nil && removal.Appeal.AnsweredAt != nil && r.Now.Sub(*removal.Appeal.AnsweredAt) < answerShownFor
		// Anyone can open a channel and bar a stranger from it, which must not put their words on the stranger's overview.
		if !removal.WasMember || removal.State != messaging.RemovalCurrent && !answered {
			continue
		}
		if shown++; shown > removalsShown {
			return append(needs, views.Need{Icon: ui.IconShield, Text: "Your account has more removals", Href: views.OwnRemovalsPath}), err
		}
		needs = append(needs, views.RemovalNeed(ui.WithNow(ctx, r.Now), removal))
	}
	return needs, err
}

func (r *Request) queueNeeds(ctx context.Context) (needs []views.Need, err error) {
	summary, err := r.Summary()
	if summary.OpenCases == 0 {
		return nil, err
	}
	appeals, err := messaging.Cases.Do(ctx, r.Messaging, messaging.CasesRequest{Appeals: true, Paging: api.Paging{Limit: 1}})
	if reported := summary.OpenCases - appeals.Total; reported > 0 {
		needs = append(needs, views.Need{Icon: ui.IconReport, Text: ui.Count(reported, "reported message") + " to review", Href: string(views.Moderation)})
	}
	if appeals.Total > 0 {
		needs = append(needs, views.Need{Icon: ui.IconShield, Text: ui.Count(appeals.Total, "appeal") + " to answer", Href: string(views.Moderation) + "?state=" + string(views.OpenAppeals)})
	}
	return needs, err
}
