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
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	maxSprintName = 200
	maxCapacity   = 9999
	maxSprintDays = 366
	maxPlanned    = 50
	// listedSprints takes in every open one, and the latest closed.
	listedSprints = 100
)

// sprintsWhere lists the active sprint first, then the planned ones. An open one is counted as it stands, and a closed one as it stood.
func (v *visit) sprintsWhere(ctx context.Context, condition string, args ...any) ([]wire.Sprint, error) {
	return postgres.Collect(ctx, v.db, func(s *wire.Sprint) []any {
		return []any{&s.ID, &s.Name, &s.Goal, &s.StartDate, &s.EndDate, &s.CapacityPoints, &s.Status, &s.StartedAt,
			&s.ClosedAt, &s.CarriedTo,
			&s.Tickets, &s.Points, &s.TicketsDone, &s.PointsDone}
	}, `SELECT id, name, goal, start_date, end_date, capacity, status, started_at, closed_at, coalesce(carried_to::text, ''), n.*
		FROM sprints s, LATERAL (
			SELECT carried_tickets + done_tickets + coalesce(sum(tickets), 0), carried_points + done_points + coalesce(sum(points), 0),
				done_tickets + coalesce(sum(tickets) FILTER (WHERE t.status = 'done'), 0),
				done_points + coalesce(sum(points) FILTER (WHERE t.status = 'done'), 0)
			FROM tallies t WHERE scope_id = s.id AND t.status <> 'cancelled' AND s.status <> 'closed') n
		WHERE project_id = $1 AND `+condition+` ORDER BY status <> 'active', closed_at DESC NULLS FIRST, number LIMIT $2`,
		append([]any{v.project.ID, listedSprints}, args...)...)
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
	parsed, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return api.Invalid(field, "Write the date as year, month and day, such as 2030-01-31.")
	}
	if parsed.Before(check.Earliest) || !parsed.Before(check.Latest) {
		return api.Invalid(field, "The year must be from %d to %d.", check.Earliest.Year(), check.Latest.Year()-1)
	}
	*date = day
	return nil
}

// daysBetween counts the days from one checked date to another.
func daysBetween(from, to string) int {
	const day = 24 * 60 * 60
	first, _ := time.Parse(time.DateOnly, from)
	last, _ := time.Parse(time.DateOnly, to)
	return int((last.Unix() - first.Unix()) / day)
}

func checkPlan(p *wire.Plan) error {
	for _, err := range []error{
		check.Line("name", &p.Name, maxSprintName),
		check.Paragraphs("goal", &p.Goal, maxText),
		checkDate("startDate", &p.StartDate),
		checkDate("endDate", &p.EndDate),
		between("capacityPoints", "The capacity", p.CapacityPoints, 0, maxCapacity),
	} {
		if err != nil {
			return err
		}
	}
	switch {
	case p.StartDate == "" || p.EndDate == "":
	case p.EndDate < p.StartDate:
		return api.Invalid("endDate", "A sprint cannot end before it starts.")
	case daysBetween(p.StartDate, p.EndDate) >= maxSprintDays:
		return api.Invalid("endDate", "A sprint lasts %d days at most.", maxSprintDays)
	}
	return nil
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

func (v *visit) editSprint(ctx context.Context, in wire.SprintEdit) (out wire.EditedSprint, err error) {
	if out.Sprint, err = v.openSprint(ctx, in.ID); err != nil {
		return out, err
	}
	before := out.Plan
	in.Name.Apply(&out.Name)
	in.Goal.Apply(&out.Goal)
	in.StartDate.Apply(&out.StartDate)
	in.EndDate.Apply(&out.EndDate)
	in.CapacityPoints.Apply(&out.CapacityPoints)
	if err := checkPlan(&out.Plan); err != nil {
		return out, err
	}
	out.Name = cmp.Or(out.Name, before.Name)
	if out.Edited, err = in.Expected.Check(wire.ErrConflict, before.Fields(), out.Fields()); err != nil || out.Unchanged {
		return out, err
	}
	v.note(ctx, "Edited a sprint", out.Name)
	return out, v.exec(ctx, `UPDATE sprints SET name = $2, goal = $3, start_date = $4, end_date = $5, capacity = $6 WHERE id = $1`,
		out.ID, out.Name, out.Goal, out.StartDate, out.EndDate, out.CapacityPoints)
}

func (v *visit) startSprint(ctx context.Context, in wire.Ref) (out wire.SavedSprint, err error) {
	if out.Sprint, err = v.openSprint(ctx, in.ID); err != nil {
		return out, err
	}
	if out.Unchanged = out.Status == wire.Active; out.Unchanged {
		return out, nil
	}
	err = v.db.QueryRow(ctx, `UPDATE sprints SET status = 'active', started_at = now() WHERE id = $1 RETURNING status, started_at`,
		out.ID).Scan(&out.Status, &out.StartedAt)
	if postgres.Violates(err, "sprints_active") {
		return out, wire.ErrConflict.New("Another sprint is active. Close it before you start %s.", out.Name)
	}
	v.note(ctx, "Started a sprint", out.Name)
	return out, err
}
