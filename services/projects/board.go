package projects

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const cardColumns = `t.id, t.key, t.project_id, t.title, t.type, t.status, t.priority, t.points, t.sprint_id,
	coalesce((SELECT name FROM agents WHERE id = t.assignee_id), ''), t.updated_at, t.position,
	coalesce(CASE WHEN t.status = 'in_review'
		THEN (SELECT id::text FROM handoffs WHERE ticket_id = t.id ORDER BY position DESC LIMIT 1) END, '')`

func cardTargets(c *wire.Card) []any {
	return []any{&c.ID, &c.Key, &c.ProjectID, &c.Title, &c.Type, &c.Status, &c.Priority, &c.Points, &c.SprintID,
		&c.Assignee, &c.UpdatedAt, &c.Position, &c.HandoffID}
}

func cardPosition(c wire.Card) (int64, string) { return c.Position, "" }

func (v *visit) board(ctx context.Context, in wire.BoardRequest) (out wire.Board, err error) {
	s, err := v.selectTickets(ctx, in.Filter)
	if err != nil {
		return out, err
	}
	if out.Counts, err = v.count(ctx, s); err != nil {
		return out, err
	}
	for _, n := range out.Counts {
		out.Total += n
	}
	out.Tickets, out.More, err = v.cards(ctx, s, in.Paging)
	out.Returned = len(out.Tickets)
	return out, err
}

// cards returns one page of a selection.
func (v *visit) cards(ctx context.Context, s selection, paging api.Paging) ([]wire.Card, wire.More, error) {
	page, err := postgres.NewPage[int64](paging, 0)
	if err != nil {
		return nil, wire.More{}, err
	}
	if s.status != "" {
		s.where += ` AND t.status = ` + s.arg(s.status)
	}
	sql := s.cardsSQL() + ` AND t.position > ` + s.arg(page.After.Key) + ` ORDER BY t.position LIMIT ` + s.arg(page.Fetch())
	rows, err := postgres.Collect(ctx, v.db, cardTargets, sql, s.args...)
	rows, next := postgres.Cut(page, rows, cardPosition)
	return rows, more(next), err
}

// heads lists the first cards of some columns, column by column.
func (v *visit) heads(ctx context.Context, s selection, each int, statuses ...wire.Status) ([]wire.Card, error) {
	sql := `SELECT card.* FROM unnest(` + s.arg(statuses) + `::text[]) WITH ORDINALITY c (status, n),
		LATERAL (` + s.cardsSQL() + ` AND t.status = c.status ORDER BY t.position LIMIT ` + fmt.Sprint(each) + `) card ORDER BY c.n, card.position`
	return postgres.Collect(ctx, v.db, cardTargets, sql, s.args...)
}

func within(cards []wire.Card, status wire.Status) []wire.Card {
	return slices.DeleteFunc(slices.Clone(cards), func(c wire.Card) bool { return c.Status != status })
}

func (v *visit) columns(ctx context.Context, in wire.BoardRequest) (out wire.Columns, err error) {
	page, pageErr := postgres.NewPage[int64](api.Paging{Limit: in.Limit}, 0)
	s, err := v.selectTickets(ctx, in.Filter)
	if err = cmp.Or(err, pageErr); err != nil {
		return out, err
	}
	counts, err := v.count(ctx, s)
	if err != nil {
		return out, err
	}
	statuses := v.project.Statuses()
	cards, err := v.heads(ctx, s, page.Fetch(), slices.DeleteFunc(slices.Clone(statuses), func(status wire.Status) bool { return counts[status] == 0 })...)
	if err != nil {
		return out, err
	}
	for _, status := range statuses {
		rows, next := postgres.Cut(page, within(cards, status), cardPosition)
		out.Columns = append(out.Columns, wire.Column{Status: status, Count: counts[status], Tickets: rows, More: more(next)})
	}
	out.Project = v.project
	const named = `SELECT coalesce(json_agg(json_build_object('id', id, 'name', name) ORDER BY `
	err = v.db.QueryRow(ctx, `SELECT
		(`+named+`number DESC), '[]') FROM sprints WHERE project_id = $1 AND (status <> 'closed' OR id = $2)),
		(`+named+`lower(name)), '[]') FROM agents WHERE project_id = $1 AND NOT ended)`, v.project.ID, asID(in.SprintID)).Scan(&out.Sprints, &out.Agents)
	return out, err
}
