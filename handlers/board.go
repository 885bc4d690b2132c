package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

const (
	// columnSize is how many cards a column shows beside the others.
	columnSize = 15
	// columnCount is how far a filtered column is counted there.
	columnCount = 50
)

var boardFilters = []string{"q", "sprint", "type", "priority", "agent", "readiness"}

// Board shows every column of a project's board, or one of them page by page.
func Board(ctx context.Context, r *Request) (views.Page, error) {
	data := views.BoardData{Filter: r.queryWith(boardFilters...), Only: projects.Status(r.Query.Get("status"))}
	in := projects.BoardRequest{
		Paging:    api.Paging{Limit: columnSize},
		CountUpTo: columnCount,
		Filter: projects.Filter{
			Query:      r.Query.Get("q"),
			SprintID:   r.Query.Get("sprint"),
			Type:       r.Query.Get("type"),
			Priority:   r.Query.Get("priority"),
			AssigneeID: r.Query.Get("agent"),
			Readiness:  projects.Readiness(r.Query.Get("readiness")),
		},
	}
	columns, err := projects.GetColumns.Do(ctx, r.projectClient(), in)
	if isBadFilter(err) {
		data.Problem = err.Error() + " The whole board is shown."
		in.Filter = projects.Filter{}
		columns, err = projects.GetColumns.Do(ctx, r.projectClient(), in)
	}
	if err != nil {
		return views.Page{}, err
	}
	data.Columns = columns

	if data.Only != "" {
		if err := r.loadOneColumn(ctx, in, &data); err != nil {
			return views.Page{}, err
		}
	}
	return projectPage(data.Project.Project, "Board", views.BoardPage(data)), nil
}

// loadOneColumn adds a page of the column that the address names.
func (r *Request) loadOneColumn(ctx context.Context, in projects.BoardRequest, data *views.BoardData) error {
	in.Status, in.CountUpTo = data.Only, 0
	in.Paging = r.paging()
	list, err := projects.GetBoard.Do(ctx, r.projectClient(), in)
	if isBadFilter(err) {
		// The list is empty, and the page says why.
		data.Problem = err.Error()
	} else if err != nil {
		return err
	}
	data.Cards = list.Tickets
	data.Pager = r.projectPager(list.Total, list.More, list.Returned, slices.Concat(boardFilters, []string{"status"})...)
	return nil
}
