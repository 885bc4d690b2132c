package projects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const cardColumns = `t.id, t.key, t.project_id, t.title, t.type, t.status, t.priority, t.points, t.sprint_id,
	coalesce((SELECT name FROM agents WHERE id = t.assignee_id), ''), t.updated_at, t.position`

func cardTargets(c *wire.Card) []any {
	return []any{&c.ID, &c.Key, &c.ProjectID, &c.Title, &c.Type, &c.Status, &c.Priority, &c.Points, &c.SprintID, &c.Assignee, &c.UpdatedAt, &c.Position}
}

func cardPosition(c wire.Card) (int64, string) { return c.Position, "" }

// selection is a checked filter as SQL. It names only the conditions in use, so that each mix gets a plan of its own.
type selection struct {
	// from, if set, is the few tickets that may match.
	from, where string
	args        []any
	// tallied is the project or sprint whose tallies count it, if any do.
	tallied string
	status  wire.Status
}

func (s selection) matchingSQL() string {
	return ` FROM ` + cmp.Or(s.from, "tickets") + ` t WHERE ` + s.where
}
func (s selection) cardsSQL() string { return `SELECT ` + cardColumns + s.matchingSQL() }

// arg adds an argument, and returns its placeholder.
func (s *selection) arg(value any) string {
	s.args = append(slices.Clip(s.args), value)
	return fmt.Sprint("$", len(s.args))
}

// narrow adds a condition on a value, if one was typed.
func (s *selection) narrow(typed, condition string, value any) {
	if typed != "" {
		s.where, s.tallied = s.where+` AND `+fmt.Sprintf(condition, s.arg(value)), ""
	}
}

func (v *visit) selectTickets(ctx context.Context, f wire.Filter) (s selection, err error) {
	err = cmp.Or(v.checkStatus("status", &f.Status), optional("type", &f.Type, wire.TicketTypes), optional("priority", &f.Priority, wire.Priorities))
	if f.Query = strings.TrimSpace(f.Query); f.Query != "" {
		err = cmp.Or(err, checkQuery(&f.Query))
	}
	s.where, s.tallied, s.status = `t.project_id = `+s.arg(v.project.ID), v.project.ID, f.Status
	if err == nil && f.SprintID != "" {
		var sprint wire.Sprint
		sprint, err = v.sprint(ctx, f.SprintID)
		s.where, s.tallied = s.where+` AND t.sprint_id = `+s.arg(sprint.ID), sprint.ID
	}
	s.narrow(f.Type, `t.type = %s`, f.Type)
	s.narrow(f.Priority, `t.priority = %s`, f.Priority)
	s.narrow(f.AssigneeID, `t.assignee_id = %s`, asID(f.AssigneeID))
	if err == nil && f.Query != "" {
		err = s.holding(ctx, v.db, f.Query, v.project.ID)
	}
	return s, err
}

func (v *visit) countBy(ctx context.Context, sql string, args ...any) (map[wire.Status]int, error) {
	rows, _ := v.db.Query(ctx, sql, args...)
	counts := map[wire.Status]int{}
	var status wire.Status
	var n int
	_, err := pgx.ForEachRow(rows, []any{&status, &n}, func() error {
		counts[status] = n
		return nil
	})
	return counts, err
}

// tally counts the tickets of a project or a sprint, leaving out empty columns.
func (v *visit) tally(ctx context.Context, scope string) (map[wire.Status]int, error) {
	return v.countBy(ctx, `SELECT status, tickets FROM tallies WHERE scope_id = $1 AND tickets > 0`, scope)
}

func (v *visit) count(ctx context.Context, s selection) (counts map[wire.Status]int, err error) {
	if s.tallied != "" {
		counts, err = v.tally(ctx, s.tallied)
	} else {
		counts, err = v.countBy(ctx, `SELECT status, count(*)`+s.matchingSQL()+` GROUP BY 1`, s.args...)
	}
	for status := range counts {
		if s.status != "" && status != s.status {
			delete(counts, status)
		}
	}
	return counts, err
}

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

func (v *visit) wholeProject() selection {
	return selection{where: `t.project_id = $1`, args: []any{v.project.ID}}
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
