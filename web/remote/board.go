package remote

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

const (
	boardPage = 200
	// maxCards is how many tickets are read to filter a board by what the service cannot.
	maxCards     = 2000
	overviewRows = 5
)

func placed(cards []projects.Card, project string) []projects.Card {
	for i := range cards {
		cards[i].ProjectID = project
	}
	return cards
}

// board passes on the documented filters, sprint and status, and applies the others itself.
func (v view) board(ctx context.Context, in projects.BoardRequest) (out projects.Board, err error) {
	// The nearest that such a service has to the tickets in no sprint is its backlog.
	if in.Unplanned {
		in.Unplanned, in.Status = false, projects.Backlog
	}
	documented := projects.Filter{SprintID: in.SprintID, Status: in.Status}
	if in.Filter == documented {
		out, err = projects.GetBoard.Do(ctx, v.client, in)
		placed(out.Tickets, v.projectID())
		return out, err
	}
	all, err := v.cards(ctx, documented)
	if err == nil && all.HasMore {
		err = api.Invalid("q", "This service filters by sprint and status alone, and the dashboard can do the rest for %d tickets at most.", maxCards)
	}
	if err != nil {
		return out, err
	}
	words := fold.Words(in.Query)
	found := keep(all.Tickets, func(c projects.Card) bool {
		return cmp.Or(in.Type, c.Type) == c.Type && cmp.Or(in.Priority, c.Priority) == c.Priority && cmp.Or(in.AssigneeID, c.Assignee) == c.Assignee && holds(words, c.Key, c.Title)
	})
	out.Counts = map[projects.Status]int{}
	for _, c := range found {
		out.Counts[c.Status]++
	}
	page, paged, err := pageOf(found, in.Paging)
	out.Tickets, out.Total, out.Returned, out.More = page, paged.Total, len(page), projects.More{HasMore: paged.NextCursor != "", NextCursor: paged.NextCursor}
	return out, err
}

// cards reads up to maxCards tickets, as one page.
func (v view) cards(ctx context.Context, filter projects.Filter) (all projects.Board, err error) {
	in := projects.BoardRequest{Filter: filter, Paging: api.Paging{Limit: boardPage}}
	for range maxCards / boardPage {
		before := all.Tickets
		all, err = v.board(ctx, in)
		if all.Tickets, in.Cursor = append(before, all.Tickets...), all.NextCursor; err != nil || !all.HasMore {
			break
		}
	}
	return all, err
}

func (v view) columns(ctx context.Context, in projects.BoardRequest) (out projects.Columns, err error) {
	if out.Project, err = v.listing(ctx, api.None{}); err != nil {
		return out, err
	}
	var all projects.Board
	if in.Filter == (projects.Filter{SprintID: in.SprintID}) {
		all, err = v.cards(ctx, in.Filter)
	} else {
		all, err = v.board(ctx, projects.BoardRequest{Filter: in.Filter, Paging: api.Paging{Limit: maxCards}})
	}
	if err != nil {
		return out, err
	}
	for _, c := range all.Tickets {
		if !slices.Contains(out.Project.Statuses(), c.Status) {
			out.Project.Columns = append(out.Project.Columns, c.Status)
		}
		if agent := (projects.Named{ID: c.Assignee, Name: c.Assignee}); c.Assignee != "" && !slices.Contains(out.Agents, agent) {
			out.Agents = append(out.Agents, agent)
		}
	}
	for _, status := range out.Project.Statuses() {
		cards := keep(all.Tickets, func(c projects.Card) bool { return c.Status == status })
		column := projects.Column{Status: status, Count: max(len(cards), all.Counts[status]), Tickets: cards[:min(len(cards), cmp.Or(in.Limit, defaultLimit))]}
		column.HasMore = column.Count > len(column.Tickets)
		out.Columns = append(out.Columns, column)
	}
	sprints, err := v.sprints(ctx, api.None{})
	for _, s := range sprints.Sprints {
		out.Sprints = append(out.Sprints, projects.Named{ID: s.ID, Name: s.Name})
	}
	return out, err
}

func (v view) overview(ctx context.Context, _ api.None) (out projects.Overview, err error) {
	c, err := v.context(ctx, projects.ContextRequest{})
	if err != nil {
		return out, err
	}
	column := func(status projects.Status) []projects.Card {
		list, failure := v.board(ctx, projects.BoardRequest{Filter: projects.Filter{Status: status}, Paging: api.Paging{Limit: overviewRows}})
		err = cmp.Or(err, failure)
		return list.Tickets
	}
	// The sign-in is itself an agent there, and no others can be listed.
	out = projects.Overview{Project: listingOf(c), Counts: c.WorkSurface.Counts, Agents: 1, Review: column(projects.InReview), Blocked: column(projects.Blocked)}
	return out, err
}

func (v view) ticket(ctx context.Context, in projects.TicketRequest) (projects.TicketDetail, error) {
	t, err := projects.GetTicket.Do(ctx, v.client, in)
	t.Evidence = append(t.Evidence, make([]*projects.Proof, max(0, len(t.AcceptanceCriteria)-len(t.Evidence)))...)
	return t, err
}

// updateTicket looks the ticket up first, for its id and to see that it is as the person saw it.
func (v view) updateTicket(ctx context.Context, in projects.TicketUpdate) (out projects.SavedTicket, err error) {
	t, err := v.ticket(ctx, projects.TicketRequest{Key: in.TicketID, IncludeLedger: new(false)})
	switch {
	case err != nil:
		return out, err
	case t.Status == in.Status:
		return projects.SavedTicket{Ticket: t.Ticket, Effect: api.Effect{Unchanged: true}}, nil
	case cmp.Or(in.ExpectedStatus, t.Status) != t.Status:
		return out, projects.ErrConflict.New("%s has moved to %s since you saw it, so nothing was done.",
			t.Key, projects.Project{}.Words(t.Status))
	case in.HandoffID != "" && t.Handoff != nil && t.Handoff.ID != in.HandoffID:
		return out, projects.ErrConflict.New("%s was handed in again since you saw it, so nothing was done.", t.Key)
	}
	in.TicketID, in.ExpectedStatus, in.HandoffID = t.ID, "", ""
	return write(ctx, v, projects.UpdateTicket, in)
}

// assignSprint looks the ticket up first, to see whether there is anything to do.
func (v view) assignSprint(ctx context.Context, in projects.AssignRequest) (out projects.Assigned, err error) {
	t, err := v.ticket(ctx, projects.TicketRequest{Key: in.TicketID, IncludeLedger: new(false)})
	if err != nil {
		return out, err
	}
	if now := t.Fields()["sprintId"]; now != "" && (now == in.SprintID.Value || cmp.Or(in.OnlyFrom, now) != now) {
		return projects.Assigned{Ticket: projects.Standing{Key: t.Key}, Effect: api.Effect{Unchanged: true}}, nil
	}
	in.OnlyFrom = ""
	return write(ctx, v, projects.AssignSprint, in)
}

func (v view) createTicket(ctx context.Context, in projects.CreateTicketRequest) (projects.Ticket, error) {
	in.Once = projects.Once{}
	return write(ctx, v, projects.CreateTicket, in)
}

func (v view) createSprint(ctx context.Context, in projects.SprintRequest) (projects.Sprint, error) {
	in.Once = projects.Once{}
	return write(ctx, v, projects.CreateSprint, in)
}

// sprints says of none when it started, by which a page knows that there is no burn-down.
func (v view) sprints(ctx context.Context, _ api.None) (projects.SprintList, error) {
	list, err := projects.Sprints.Do(ctx, v.client, api.None{})
	for i := range list.Sprints {
		list.Sprints[i].StartedAt = nil
	}
	return list, err
}
