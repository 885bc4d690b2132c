package projects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

// selection is a checked filter as SQL. It names only the conditions in use, so that each mix gets a plan of its own.
type selection struct {
	// from, if set, is the few tickets that may match.
	from, where string
	args        []any
	// tallied is the project or sprint whose tallies count it, if any do.
	tallied string
	// unplanned leaves out of those tallies what is closed or in a sprint.
	unplanned bool
	status    wire.Status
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

func (v *visit) wholeProject() selection {
	return selection{where: `t.project_id = $1`, args: []any{v.project.ID}}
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
	if s.unplanned = f.Unplanned; f.Unplanned {
		s.where += ` AND t.sprint_id IS NULL AND t.closed_at IS NULL`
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
	switch {
	case s.unplanned && s.tallied == v.project.ID:
		counts, err = v.countBy(ctx, `
			SELECT status, sum(sign * tickets)
			FROM (SELECT $1::uuid, 1 UNION ALL SELECT id, -1 FROM sprints WHERE project_id = $1 AND status <> 'closed')
				scopes (scope_id, sign)
			JOIN tallies USING (scope_id)
			WHERE status NOT IN ('done', 'cancelled') GROUP BY 1 HAVING sum(sign * tickets) > 0`, v.project.ID)
	case !s.unplanned && s.tallied != "":
		counts, err = v.tally(ctx, s.tallied)
	default:
		counts, err = v.countBy(ctx, `SELECT status, count(*)`+s.matchingSQL()+` GROUP BY 1`, s.args...)
	}
	for status := range counts {
		if s.status != "" && status != s.status {
			delete(counts, status)
		}
	}
	return counts, err
}
