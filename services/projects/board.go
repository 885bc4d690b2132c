package projects

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// cardRow is a row of the SQL function matching_cards.
type cardRow struct {
	wire.Card
	// These are there for statements to start from their indexes.
	AssigneeID          pgtype.UUID
	Unplanned, NotDraft bool
}

func (r cardRow) toWire() wire.Card { return r.Card }

func cardPosition(card wire.Card) (int64, string) { return card.Position, "" }

func (c *projectCall) checkBoardRequest(ctx context.Context, in wire.BoardRequest) (ticketFilter, error) {
	if in.CountUpTo < 0 {
		return ticketFilter{}, api.Invalid("countUpTo", "`countUpTo` is a number above zero. Leave it out to count every ticket.")
	}
	filter, err := c.checkFilter(ctx, in.Filter, manyCandidates)
	if err != nil {
		return ticketFilter{}, err
	}
	filter.countUpTo = in.CountUpTo
	return filter, nil
}

func (c *projectCall) getBoard(ctx context.Context, in wire.BoardRequest) (wire.Board, error) {
	filter, err := c.checkBoardRequest(ctx, in)
	if err != nil {
		return wire.Board{}, err
	}
	cards, more, err := c.pageOfCards(ctx, filter, in.Paging)
	if err != nil {
		return wire.Board{}, err
	}
	board := wire.Board{Tickets: cards, Returned: len(cards), More: more}
	if in.Uncounted {
		return board, nil
	}
	board.Counts, err = c.countMatching(ctx, filter)
	if err != nil {
		return wire.Board{}, err
	}
	for _, count := range board.Counts {
		board.Total += count
	}
	return board, nil
}

// pageOfCards returns one page of the tickets that pass a filter.
func (c *projectCall) pageOfCards(ctx context.Context, filter ticketFilter, paging api.Paging) ([]wire.Card, wire.More, error) {
	page, err := postgres.NewPage[int64](paging, 0)
	if err != nil {
		return nil, wire.More{}, err
	}
	sql, args := filter.statements().list, filter.args()
	args["after"], args["limit"] = page.After.Key, page.Fetch()
	if filter.status != "" {
		sql = filter.statements().listByColumn
		args["statuses"] = []wire.Status{filter.status}
	}
	rows, err := postgres.Rows[cardRow](ctx, c.db, "list tickets", sql, args)
	if err != nil {
		return nil, wire.More{}, err
	}
	cards, next := postgres.Cut(page, convert(rows, cardRow.toWire), cardPosition)
	return cards, moreAfter(next), nil
}

// firstCards lists the first cards of some columns, column by column.
func (c *projectCall) firstCards(ctx context.Context, filter ticketFilter, perColumn int, statuses ...wire.Status) ([]wire.Card, error) {
	args := filter.args()
	args["statuses"], args["after"], args["limit"] = statuses, 0, perColumn
	rows, err := postgres.Rows[cardRow](ctx, c.db, "list each column's first tickets", filter.statements().listByColumn, args)
	if err != nil {
		return nil, err
	}
	return convert(rows, cardRow.toWire), nil
}

// cardsIn picks the cards of one column.
func cardsIn(cards []wire.Card, status wire.Status) []wire.Card {
	return slices.DeleteFunc(slices.Clone(cards), func(card wire.Card) bool { return card.Status != status })
}

func (c *projectCall) getColumns(ctx context.Context, in wire.BoardRequest) (wire.Columns, error) {
	filter, err := c.checkBoardRequest(ctx, in)
	if err != nil {
		return wire.Columns{}, err
	}
	page, err := postgres.NewPage[int64](api.Paging{Limit: in.Limit}, 0)
	if err != nil {
		return wire.Columns{}, err
	}
	var counts map[wire.Status]int
	if filter.candidates == nil {
		counts, err = c.countMatching(ctx, filter)
	} else {
		counts, filter.candidates, err = c.countCandidates(ctx, filter, page.Fetch())
	}
	if err != nil {
		return wire.Columns{}, err
	}
	occupied := slices.DeleteFunc(c.project.Statuses(), func(status wire.Status) bool { return counts[status] == 0 })
	cards, err := c.firstCards(ctx, filter, page.Fetch(), occupied...)
	if err != nil {
		return wire.Columns{}, err
	}
	out, err := postgres.Row[wire.Columns](ctx, c.db, "list the sprints and agents to filter by", `
		SELECT (
			SELECT coalesce(json_agg(json_build_object('id', id, 'name', name) ORDER BY number DESC), '[]')
			FROM sprints WHERE project_id = @project AND (status <> 'closed' OR id = @chosen_sprint)
		) AS sprints, (
			SELECT coalesce(json_agg(json_build_object('id', id, 'name', name) ORDER BY lower(name)), '[]')
			FROM current_agents WHERE project_id = @project
		) AS agents`,
		postgres.Args{"project": c.project.ID, "chosen_sprint": asID(in.SprintID)})
	if err != nil {
		return wire.Columns{}, err
	}
	out.Project = c.project
	for _, status := range c.project.Statuses() {
		shown, next := postgres.Cut(page, cardsIn(cards, status), cardPosition)
		out.Columns = append(out.Columns, wire.Column{
			Status: status, Count: counts[status], AtLeast: filter.stopsCounting() && counts[status] == filter.countUpTo,
			Tickets: shown, More: moreAfter(next),
		})
	}
	return out, nil
}
