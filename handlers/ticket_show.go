package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// TicketShow shows a ticket, and all that a review needs. In a tab that shows its board, it opens over that.
func TicketShow(ctx context.Context, r *Request) (views.Page, error) {
	if query, ok := r.boardQueryOf(r.ListBehind); ok {
		query.Set(peekParam, r.Param("ticket"))
		board := *r
		board.Path, board.Query = r.projectPath("board"), query
		return Board(ctx, &board)
	}
	project, err := r.loadProject(ctx)
	if err != nil {
		return views.Page{}, err
	}
	query, ok := r.boardQueryOf(r.ShownList)
	if !ok {
		return r.loadTicketPage(ctx, project, r.Param("ticket"))
	}
	page, err := r.loadPeek(ctx, project, r.Param("ticket"), query)
	page.PaneOnly = true
	return page, err
}

// boardQueryOf gives the query of an address, if that is this project's board.
func (r *Request) boardQueryOf(address string) (url.Values, bool) {
	board, err := url.Parse(address)
	if err != nil || board.EscapedPath() != r.projectPath("board") {
		return nil, false
	}
	return board.Query(), true
}

// loadPeek loads a ticket as a pane over the board that has this query. Its stream keeps both live.
func (r *Request) loadPeek(ctx context.Context, project projects.Listing, key string, boardQuery url.Values) (views.Page, error) {
	page, err := r.loadTicketPage(ctx, project, key)
	if err != nil {
		return views.Page{}, err
	}
	page.Body = views.TicketPeek(r.boardAddress(boardQuery, ""), r.projectPath("tickets", key), page.Body)
	page.Stream = r.boardAddress(boardQuery, key)
	return page, nil
}

func (r *Request) loadTicketPage(ctx context.Context, project projects.Listing, key string) (views.Page, error) {
	ticket, err := projects.GetTicket.Do(ctx, r.projectClient(), projects.TicketRequest{Key: key, IncludeComments: true})
	if err != nil {
		return views.Page{}, err
	}
	var teammates views.Teammates
	if ticket.AssigneePerson != "" {
		if err := r.loadProjectTeammates(ctx, &teammates); err != nil {
			return views.Page{}, err
		}
	}
	comment := r.form(newClientID())
	comment.Action = r.projectPath("tickets", key)
	body := views.TicketShowPage(project, ticket, comment, teammates)
	return projectTeamPage(project.Project, ticket.Key+" "+ticket.Title, teammates, body), nil
}

// TicketComment adds a comment.
func TicketComment(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.CommentRequest{TicketID: r.Param("ticket"), Text: r.Posted.Get("text"), Once: r.idempotencyKey()}
	comment, err := projects.AddComment.Do(ctx, r.projectClient(), in)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.Path, Toast: comment.Toast("Comment added")}, nil
}
