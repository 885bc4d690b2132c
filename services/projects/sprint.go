package projects

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	maxSprintDays     = 366
	maxPlannedSprints = 50
	// listedSprints takes in every open one, and the latest closed.
	listedSprints = 100
)

// sprintRow is a row of the view sprint_listings.
type sprintRow struct {
	wire.Sprint
	ProjectID string
	Number    int
}

// listSprints lists the active sprint first, then the planned ones, then the latest closed.
func (c *projectCall) listSprints(ctx context.Context, _ api.None) (wire.SprintList, error) {
	rows, err := postgres.Rows[sprintRow](ctx, c.db, "list the sprints", `
		SELECT * FROM sprint_listings WHERE project_id = @project
		ORDER BY status <> 'active', closed_at DESC NULLS FIRST, number LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "limit": listedSprints})
	if err != nil {
		return wire.SprintList{}, err
	}
	return wire.SprintList{Sprints: convert(rows, func(row sprintRow) wire.Sprint { return row.Sprint })}, nil
}

func (c *projectCall) findSprint(ctx context.Context, id string) (wire.Sprint, error) {
	row, err := postgres.Row[sprintRow](ctx, c.db, "find a sprint", `
		SELECT * FROM sprint_listings WHERE project_id = @project AND id = @id`,
		postgres.Args{"project": c.project.ID, "id": asID(id)})
	if postgres.Missing(err) {
		return wire.Sprint{}, api.Errorf(http.StatusNotFound, "%s has no sprint with that id.", c.project.Name).At("sprintId")
	}
	if err != nil {
		return wire.Sprint{}, err
	}
	return row.Sprint, nil
}

// findOpenSprint refuses one that is closed.
func (c *projectCall) findOpenSprint(ctx context.Context, id string) (wire.Sprint, error) {
	sprint, err := c.findSprint(ctx, id)
	if err != nil {
		return wire.Sprint{}, err
	}
	if sprint.Status == wire.Closed {
		return wire.Sprint{}, wire.ErrConflict.New("%s is closed.", sprint.Name).At("sprintId")
	}
	return sprint, nil
}

var isoDate = lazyRegexp(`(?i)^(\d{4})[-/]?(\d\d)[-/]?(\d\d)([T ]\d\d:?\d\d[\d:.,]*(Z|[-+][\d:]+)?)?$`)

// checkDate keeps the day of an ISO 8601 date, or date and time, as it was written.
func checkDate(field string, date *string) error {
	*date = strings.TrimSpace(*date)
	if *date == "" {
		return nil
	}
	day := isoDate().ReplaceAllString(*date, "$1-$2-$3")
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

// parseDay reads a date that has been checked, and so cannot fail.
func parseDay(day string) time.Time {
	parsed, _ := time.Parse(time.DateOnly, day)
	return parsed
}

// daysBetween counts the days from one checked date to another, which may be further apart than a time.Duration holds.
func daysBetween(from, to string) int {
	const secondsPerDay = 24 * 60 * 60
	return int((parseDay(to).Unix() - parseDay(from).Unix()) / secondsPerDay)
}

func checkPlan(plan *wire.Plan) error {
	if err := check.Line("name", &plan.Name, wire.MaxSprintName); err != nil {
		return err
	}
	if err := check.Paragraphs("goal", &plan.Goal, wire.MaxText); err != nil {
		return err
	}
	if err := checkDate("startDate", &plan.StartDate); err != nil {
		return err
	}
	if err := checkDate("endDate", &plan.EndDate); err != nil {
		return err
	}
	if err := checkRange("capacityPoints", "The capacity", plan.CapacityPoints, 0, wire.MaxCapacity); err != nil {
		return err
	}
	switch {
	case plan.StartDate == "" || plan.EndDate == "":
		return nil
	case plan.EndDate < plan.StartDate:
		return api.Invalid("endDate", "A sprint cannot end before it starts.")
	case daysBetween(plan.StartDate, plan.EndDate) >= maxSprintDays:
		return api.Invalid("endDate", "A sprint lasts %d days at most.", maxSprintDays)
	}
	return nil
}

func (c *projectCall) createSprint(ctx context.Context, in wire.SprintRequest) (wire.Sprint, error) {
	if err := checkPlan(&in.Plan); err != nil {
		return wire.Sprint{}, err
	}
	planned, err := postgres.Value[int](ctx, c.db, "count the planned sprints", `
		SELECT count(*) FROM sprints WHERE project_id = @project AND status = 'planning'`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return wire.Sprint{}, err
	}
	if planned >= maxPlannedSprints {
		return wire.Sprint{}, api.Errorf(http.StatusBadRequest, "A project plans %d sprints ahead at most.", maxPlannedSprints)
	}
	sprint, err := postgres.Row[wire.Sprint](ctx, c.db, "create a sprint", `
		INSERT INTO sprints (project_id, number, name, goal, start_date, end_date, capacity)
		SELECT @project, number, coalesce(nullif(@name, ''), 'Sprint ' || number), @goal, @start_date, @end_date, @capacity
		FROM (SELECT coalesce(max(number), 0) + 1 AS number FROM sprints WHERE project_id = @project) next
		RETURNING id, name, goal, start_date, end_date, capacity AS capacity_points, status`,
		postgres.Args{
			"project": c.project.ID, "name": in.Name, "goal": in.Goal,
			"start_date": in.StartDate, "end_date": in.EndDate, "capacity": in.CapacityPoints,
		})
	if err != nil {
		return wire.Sprint{}, err
	}
	c.audit(ctx, "Planned a sprint", sprint.Name)
	return sprint, nil
}

func (c *projectCall) editSprint(ctx context.Context, in wire.SprintEdit) (wire.EditedSprint, error) {
	sprint, err := c.findOpenSprint(ctx, in.ID)
	if err != nil {
		return wire.EditedSprint{}, err
	}
	before := sprint.Plan
	in.Name.Apply(&sprint.Name)
	in.Goal.Apply(&sprint.Goal)
	in.StartDate.Apply(&sprint.StartDate)
	in.EndDate.Apply(&sprint.EndDate)
	in.CapacityPoints.Apply(&sprint.CapacityPoints)
	if err := checkPlan(&sprint.Plan); err != nil {
		return wire.EditedSprint{}, err
	}
	sprint.Name = cmp.Or(sprint.Name, before.Name)
	edited, err := in.Expected.Check(wire.ErrConflict, before.Fields(), sprint.Fields())
	if err != nil {
		return wire.EditedSprint{}, err
	}
	out := wire.EditedSprint{Sprint: sprint, Edited: edited}
	if edited.Unchanged {
		return out, nil
	}
	c.audit(ctx, "Edited a sprint", sprint.Name)
	return out, postgres.Exec(ctx, c.db, "save a sprint", `
		UPDATE sprints SET name = @name, goal = @goal, start_date = @start_date, end_date = @end_date, capacity = @capacity WHERE id = @id`,
		postgres.Args{
			"id": sprint.ID, "name": sprint.Name, "goal": sprint.Goal,
			"start_date": sprint.StartDate, "end_date": sprint.EndDate, "capacity": sprint.CapacityPoints,
		})
}

func (c *projectCall) startSprint(ctx context.Context, in wire.Ref) (wire.SavedSprint, error) {
	sprint, err := c.findOpenSprint(ctx, in.ID)
	if err != nil {
		return wire.SavedSprint{}, err
	}
	if sprint.Status == wire.Active {
		return wire.SavedSprint{Sprint: sprint, Effect: api.Effect{Unchanged: true}}, nil
	}
	startedAt, err := postgres.Value[time.Time](ctx, c.db, "start a sprint", `
		UPDATE sprints SET status = 'active', started_at = now() WHERE id = @id RETURNING started_at`,
		postgres.Args{"id": sprint.ID})
	if postgres.Violates(err, "sprints_active") {
		return wire.SavedSprint{}, wire.ErrConflict.New("Another sprint is active. Close it before you start %s.", sprint.Name)
	}
	if err != nil {
		return wire.SavedSprint{}, err
	}
	sprint.Status, sprint.StartedAt = wire.Active, &startedAt
	c.audit(ctx, "Started a sprint", sprint.Name)
	return wire.SavedSprint{Sprint: sprint}, nil
}
