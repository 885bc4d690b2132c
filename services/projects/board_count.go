package projects

import (
	"cmp"
	"context"
	"maps"

	"github.com/jackc/pgx/v5/pgtype"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// countMatching counts the tickets that pass a filter, leaving out empty columns.
func (c *projectCall) countMatching(ctx context.Context, filter ticketFilter) (map[wire.Status]int, error) {
	counts, err := c.countEveryColumn(ctx, filter)
	if err != nil {
		return nil, err
	}
	if filter.status != "" {
		maps.DeleteFunc(counts, func(status wire.Status, _ int) bool { return status != filter.status })
	}
	return counts, nil
}

// countEveryColumn reads the table tallies where that has the answer, and otherwise the tickets themselves.
func (c *projectCall) countEveryColumn(ctx context.Context, filter ticketFilter) (map[wire.Status]int, error) {
	switch {
	case filter.stopsCounting():
		args := filter.args()
		args["statuses"], args["after"], args["limit"] = c.project.Statuses(), 0, filter.countUpTo
		return c.countByStatus(ctx, "count each column's first tickets",
			`SELECT status, count(*) AS tickets FROM (`+filter.statements().listByColumn+`) listed GROUP BY status`, args)
	case filter.byContent(), filter.unplanned && filter.sprintID != "":
		return c.countByStatus(ctx, "count the matching tickets", filter.statements().count, filter.args())
	case filter.unplanned:
		return c.countUnplanned(ctx)
	default:
		return c.ticketCounts(ctx, cmp.Or(filter.sprintID, c.project.ID))
	}
}

// countCandidates is countMatching for a filter that has candidates. It also names each column's first, so that only those are read again.
func (c *projectCall) countCandidates(ctx context.Context, filter ticketFilter, perColumn int) (map[wire.Status]int, []pgtype.UUID, error) {
	type column struct {
		Status  wire.Status
		Tickets int
		First   []pgtype.UUID
	}
	columns, err := postgres.Rows[column](ctx, c.db, "count the candidate tickets", `
		SELECT status, count(*) AS tickets, (array_agg(id ORDER BY position))[:@limit] AS first FROM (
			SELECT id, status, position FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE id = ANY (@candidates::uuid[]) OFFSET 0
		) found WHERE @status IN ('', status) GROUP BY status`,
		postgres.With(filter.args(), postgres.Args{"status": filter.status, "limit": perColumn}))
	if err != nil {
		return nil, nil, err
	}
	counts, first := map[wire.Status]int{}, []pgtype.UUID{}
	for _, column := range columns {
		counts[column.Status] = column.Tickets
		first = append(first, column.First...)
	}
	return counts, first, nil
}

func (f ticketFilter) byContent() bool {
	return f.ticketType != "" || f.priority != "" || f.assigneeID.Valid || f.query != "" || f.readiness != wire.AnyReadiness
}

// stopsCounting reports whether a column's count ends at countUpTo. Counts that cost little are always whole.
func (f ticketFilter) stopsCounting() bool {
	return f.countUpTo > 0 && f.byContent() && f.candidates == nil
}

// ticketCounts counts all the tickets of a project or a sprint, leaving out empty columns.
func (c *projectCall) ticketCounts(ctx context.Context, projectOrSprintID string) (map[wire.Status]int, error) {
	return c.countByStatus(ctx, "read the tickets' counts", `SELECT status, tickets FROM tallies WHERE scope_id = @scope AND tickets > 0`,
		postgres.Args{"scope": projectOrSprintID})
}

// countUnplanned takes the open sprints' counts from the project's.
func (c *projectCall) countUnplanned(ctx context.Context) (map[wire.Status]int, error) {
	return c.countByStatus(ctx, "count the tickets in no sprint", `
		SELECT status, sum(sign * tickets) AS tickets
		FROM (
			SELECT @project::uuid, 1
			UNION ALL SELECT id, -1 FROM sprints WHERE project_id = @project AND status <> 'closed'
		) scopes (scope_id, sign)
		JOIN tallies USING (scope_id)
		WHERE status NOT IN ('done', 'cancelled')
		GROUP BY status HAVING sum(sign * tickets) > 0`,
		postgres.Args{"project": c.project.ID})
}

// countByStatus runs a query whose columns are status and tickets.
func (c *projectCall) countByStatus(ctx context.Context, step, sql string, args postgres.Args) (map[wire.Status]int, error) {
	type statusCount struct {
		Status  wire.Status
		Tickets int
	}
	rows, err := postgres.Rows[statusCount](ctx, c.db, step, sql, args)
	if err != nil {
		return nil, err
	}
	counts := map[wire.Status]int{}
	for _, row := range rows {
		counts[row.Status] = row.Tickets
	}
	return counts, nil
}
