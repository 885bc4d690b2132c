package handlers

import (
	"cmp"
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
)

// loadTicketToChange loads the project and the ticket that the address names, for a form that a viewer may not send.
func (r *Request) loadTicketToChange(ctx context.Context) (projects.Listing, projects.TicketDetail, error) {
	project, err := r.loadProjectAs(ctx, projects.Member)
	if err != nil {
		return projects.Listing{}, projects.TicketDetail{}, err
	}
	ticket, err := projects.GetTicket.Do(ctx, r.projectClient(), projects.TicketRequest{Key: r.Param("ticket"), IncludeLedger: new(false)})
	if err != nil {
		return projects.Listing{}, projects.TicketDetail{}, err
	}
	return project, ticket, nil
}

// seenHandoff is the handoff that a form about a ticket in review decides. A refusal does not replace it with one that was never shown.
func (r *Request) seenHandoff(ticket projects.TicketDetail) string {
	if ticket.Status != projects.InReview || ticket.Handoff == nil {
		return r.Query.Get("handoff")
	}
	return cmp.Or(r.Query.Get("handoff"), ticket.Handoff.ID)
}
