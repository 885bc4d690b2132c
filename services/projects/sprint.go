package projects

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const (
	maxSprintName = 200
	maxCapacity   = 9999
	maxPlanned    = 50
	// listedSprints takes in every open one, and the latest closed.
	listedSprints = 100
)

func (v *visit) sprintsWhere(ctx context.Context, condition string, args ...any) ([]wire.Sprint, error) {
	return postgres.Collect(ctx, v.db, func(s *wire.Sprint) []any {
		return []any{&s.ID, &s.Name, &s.Goal, &s.StartDate, &s.EndDate, &s.CapacityPoints, &s.Status, &s.StartedAt, &s.ClosedAt, &s.Tickets, &s.Points, &s.TicketsDone, &s.PointsDone}
	}, `SELECT id, name, goal, start_date, end_date, capacity, status, started_at, closed_at, n.* FROM sprints s, LATERAL (
			SELECT carried_tickets + coalesce(sum(tickets), 0), carried_points + coalesce(sum(points), 0),
				coalesce(sum(tickets) FILTER (WHERE t.status = 'done'), 0), coalesce(sum(points) FILTER (WHERE t.status = 'done'), 0)
			FROM tallies t WHERE scope_id = s.id AND t.status <> 'cancelled') n
		WHERE project_id = $1 AND `+condition+` ORDER BY status <> 'active', closed_at DESC NULLS FIRST, number LIMIT $2`, append([]any{v.project.ID, listedSprints}, args...)...)
}

func (v *visit) sprints(ctx context.Context, _ api.None) (out wire.SprintList, err error) {
	out.Sprints, err = v.sprintsWhere(ctx, `true`)
	return out, err
}

func (v *visit) sprint(ctx context.Context, id string) (wire.Sprint, error) {
	found, err := v.sprintsWhere(ctx, `id = $3`, asID(id))
	if len(found) == 0 {
		return wire.Sprint{}, cmp.Or[error](err, api.Errorf(http.StatusNotFound, "%s has no sprint with that id.", v.project.Name).At("sprintId"))
	}
	return found[0], err
}

func (v *visit) openSprint(ctx context.Context, id string) (wire.Sprint, error) {
	sprint, err := v.sprint(ctx, id)
	if sprint.Status == wire.Closed {
		err = wire.ErrConflict.New("%s is closed.", sprint.Name).At("sprintId")
	}
	return sprint, err
}

var isoDate = regexp.MustCompile(`(?i)^(\d{4})[-/]?(\d\d)[-/]?(\d\d)([T ]\d\d:?\d\d[\d:.,]*(Z|[-+][\d:]+)?)?$`)

// checkDate keeps the day of an ISO 8601 date, or date and time, as it was written.
func checkDate(field string, date *string) error {
	if *date = strings.TrimSpace(*date); *date == "" {
		return nil
	}
	day := isoDate.ReplaceAllString(*date, "$1-$2-$3")
	if _, err := time.Parse(time.DateOnly, day); err != nil {
		return api.Invalid(field, "Write the date as year, month and day, such as 2030-01-31.")
	}
	*date = day
	return nil
}

func checkPlan(p *wire.Plan) error {
	err := cmp.Or(check.Line("name", &p.Name, maxSprintName), check.Paragraphs("goal", &p.Goal, maxText),
		checkDate("startDate", &p.StartDate), checkDate("endDate", &p.EndDate), between("capacityPoints", "The capacity", p.CapacityPoints, 0, maxCapacity))
	if err == nil && p.EndDate != "" && p.EndDate < p.StartDate {
		return api.Invalid("endDate", "A sprint cannot end before it starts.")
	}
	return err
}

func (v *visit) createSprint(ctx context.Context, in wire.SprintRequest) (out wire.Sprint, err error) {
	err = cmp.Or(checkPlan(&in.Plan), below(ctx, v.db, maxPlanned, "A project plans %d sprints ahead at most.", `sprints WHERE project_id = $1 AND status = 'planning'`, v.project.ID))
	if err != nil {
		return out, err
	}
	out = wire.Sprint{Plan: in.Plan, Status: wire.Planning}
	err = v.db.QueryRow(ctx, `
		INSERT INTO sprints (project_id, number, name, goal, start_date, end_date, capacity)
		SELECT $1, n, coalesce(nullif($2, ''), 'Sprint ' || n), $3, $4, $5, $6 FROM (SELECT coalesce(max(number), 0) + 1 n FROM sprints WHERE project_id = $1) next
		RETURNING id, name`, v.project.ID, in.Name, in.Goal, in.StartDate, in.EndDate, in.CapacityPoints).Scan(&out.ID, &out.Name)
	v.note(ctx, "Planned a sprint", out.Name)
	return out, err
}

func (v *visit) editSprint(ctx context.Context, in wire.SprintEdit) (wire.Sprint, error) {
	sprint, err := v.openSprint(ctx, in.ID)
	plan := sprint.Plan
	in.Name.Apply(&plan.Name)
	in.Goal.Apply(&plan.Goal)
	in.StartDate.Apply(&plan.StartDate)
	in.EndDate.Apply(&plan.EndDate)
	in.CapacityPoints.Apply(&plan.CapacityPoints)
	if err = cmp.Or(err, checkPlan(&plan)); err != nil {
		return sprint, err
	}
	plan.Name = cmp.Or(plan.Name, sprint.Name)
	sprint.Plan = plan
	v.note(ctx, "Edited a sprint", plan.Name)
	return sprint, v.exec(ctx, `UPDATE sprints SET name = $2, goal = $3, start_date = $4, end_date = $5, capacity = $6 WHERE id = $1`,
		sprint.ID, plan.Name, plan.Goal, plan.StartDate, plan.EndDate, plan.CapacityPoints)
}

func (v *visit) startSprint(ctx context.Context, in wire.Ref) (wire.Sprint, error) {
	sprint, err := v.openSprint(ctx, in.ID)
	if err != nil || sprint.Status == wire.Active {
		return sprint, err
	}
	err = v.db.QueryRow(ctx, `UPDATE sprints SET status = 'active', started_at = now() WHERE id = $1 RETURNING status, started_at`, sprint.ID).Scan(&sprint.Status, &sprint.StartedAt)
	if postgres.Violates(err, "sprints_active") {
		err = wire.ErrConflict.New("Another sprint is active. Close it before you start %s.", sprint.Name)
	}
	v.note(ctx, "Started a sprint", sprint.Name)
	return sprint, err
}

func (v *visit) closeSprint(ctx context.Context, in wire.CloseRequest) (wire.Sprint, error) {
	sprint, err := v.openSprint(ctx, in.ID)
	var next wire.Sprint
	if err == nil && in.CarryTo != "" {
		next, err = v.openSprint(ctx, in.CarryTo)
	}
	switch {
	case err != nil:
		return sprint, err
	case sprint.Status != wire.Active:
		return sprint, wire.ErrConflict.New("%s has not started.", sprint.Name)
	case next.ID == sprint.ID:
		return sprint, api.Invalid("carryTo", "Unfinished tickets must go to another sprint.")
	}
	v.note(ctx, "Closed a sprint", sprint.Name)
	err = v.db.QueryRow(ctx, `
		WITH carried AS (
			UPDATE tickets SET sprint_id = $2, status = CASE WHEN $2::uuid IS NULL AND status = 'sprint_backlog' THEN 'backlog' ELSE status END
			WHERE sprint_id = $1 AND closed_at IS NULL RETURNING points)
		UPDATE sprints SET status = 'closed', closed_at = now(), (carried_tickets, carried_points) = (SELECT count(*), coalesce(sum(points), 0) FROM carried)
		WHERE id = $1 RETURNING status, closed_at`, sprint.ID, asID(next.ID)).Scan(&sprint.Status, &sprint.ClosedAt)
	return sprint, err
}

// placeInSprint puts a ticket in a sprint, or with "" in none. One that waits moves between the two backlogs to match.
func (v *visit) placeInSprint(ctx context.Context, t *ticket, id string) (changed bool, err error) {
	id = strings.ToLower(strings.TrimSpace(id))
	// One that was moved back to the backlog keeps its sprint, and can be planned into it again.
	if id == *cmp.Or(t.SprintID, new("")) && (id == "" || t.Status != wire.Backlog) {
		return false, nil
	}
	waiting := wire.Backlog
	if t.SprintID = nil; id != "" {
		sprint, err := v.openSprint(ctx, id)
		if err != nil {
			return false, err
		}
		t.SprintID, waiting = &sprint.ID, wire.SprintBacklog
	}
	if t.Status.Waiting() {
		t.Status = waiting
	}
	return true, nil
}

func (v *visit) assignSprint(ctx context.Context, in wire.AssignRequest) (out wire.Assigned, err error) {
	if !in.SprintID.Sent {
		return out, api.Invalid("sprintId", "Send a sprint's id, or null to take the ticket out of its sprint.")
	}
	t, err := v.ticket(ctx, in.TicketID)
	if err != nil {
		return out, err
	}
	if out.Changed, err = v.placeInSprint(ctx, t, in.SprintID.Value); out.Changed {
		_, err = v.saved(ctx, t, "Changed a ticket's sprint")
	}
	out.Ticket, out.SprintID = t.standing(), t.SprintID
	return out, err
}
