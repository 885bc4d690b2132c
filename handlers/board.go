package handlers

import (
	"context"
	"net/url"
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

// peekParam, in a board's address, is the key of the ticket that is open over it.
const peekParam = "peek"

// boardAddress is the board's, with the parts of a query that choose its tickets, and the ticket that is open, if any.
func (r *Request) boardAddress(query url.Values, peek string) string {
	kept := url.Values{"status": query["status"], "page": query["page"], peekParam: {peek}}
	for _, name := range boardFilters {
		kept[name] = query[name]
	}
	return views.WithQuery(r.projectPath("board"), kept)
}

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
	data.Address = r.boardAddress(r.Query, "")
	data.PeekKey = r.Query.Get(peekParam)
	if data.PeekKey == "" {
		return projectPage(data.Project.Project, "Board", views.BoardPage(data)), nil
	}
	page, err := r.loadPeek(ctx, data.Project, data.PeekKey, r.Query)
	if err != nil {
		return views.Page{}, err
	}
	data.Peek = page.Body
	page.Body = views.BoardPage(data)
	return page, nil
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
