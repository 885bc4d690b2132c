package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectLedger shows the whole ledger.
func ProjectLedger(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	if err != nil {
		return views.Page{}, err
	}
	list, err := projects.Ledger.Do(ctx, r.project(), projects.LedgerRequest{
		Type: r.Query.Get("type"), TicketID: r.Query.Get("ticket"), Query: r.Query.Get("q"), Paging: r.paging(),
	})
	problem := filterProblem(err)
	if err != nil && problem == "" {
		return views.Page{}, err
	}
	pager := r.pagerOf(list.Total, list.More, len(list.Entries), "type", "ticket", "q")
	return projectPage(p.Project, "Ledger", views.LedgerPage(p, r.Query, list.Entries, pager, problem)), nil
}
