package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// Ledger shows a project's whole ledger.
func Ledger(ctx context.Context, r *Request) (views.Page, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return views.Page{}, err
	}
	data := views.LedgerData{Project: project, Query: r.Query}
	list, err := projects.Ledger.Do(ctx, r.projectClient(), projects.LedgerRequest{
		Type:     r.Query.Get("type"),
		TicketID: r.Query.Get("ticket"),
		Query:    r.Query.Get("q"),
		Paging:   r.paging(),
		// A search is not counted, since that would read the whole ledger.
		Uncounted: r.Query.Get("q") != "",
	})
	if isBadFilter(err) {
		// The list is empty, and the page says why.
		data.Problem = err.Error()
	} else if err != nil {
		return views.Page{}, err
	}
	data.Entries = list.Entries
	data.Pager = r.projectPager(list.Total, list.More, len(list.Entries), "type", "ticket", "q")
	return projectWorkPage(project.Project, "Ledger", views.LedgerPage(data)), nil
}
