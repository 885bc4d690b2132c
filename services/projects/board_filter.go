package projects

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// ticketFilter is a checked wire.Filter. A field that is zero filters nothing.
type ticketFilter struct {
	projectID  string
	sprintID   string
	unplanned  bool
	status     wire.Status
	ticketType string
	priority   string
	assigneeID pgtype.UUID
	query      string
	readiness  wire.Readiness
	// candidates, unless it is nil, is the few tickets that may hold the query's words.
	candidates []pgtype.UUID
	countUpTo  int
}

func (c *projectCall) allTickets() ticketFilter { return c.ticketsThatAre(wire.AnyReadiness) }

func (c *projectCall) ticketsThatAre(readiness wire.Readiness) ticketFilter {
	return ticketFilter{projectID: c.project.ID, readiness: readiness}
}

func (c *projectCall) checkFilter(ctx context.Context, in wire.Filter, mostCandidates int) (ticketFilter, error) {
	if err := c.checkStatus("status", &in.Status); err != nil {
		return ticketFilter{}, err
	}
	if err := optionalOneOf("type", &in.Type, wire.TicketTypes); err != nil {
		return ticketFilter{}, err
	}
	if err := optionalOneOf("priority", &in.Priority, wire.Priorities); err != nil {
		return ticketFilter{}, err
	}
	if err := check.OneOf("readiness", &in.Readiness, wire.Readinesses...); err != nil {
		return ticketFilter{}, err
	}
	filter := ticketFilter{
		projectID: c.project.ID, unplanned: in.Unplanned, status: in.Status, ticketType: in.Type, priority: in.Priority,
		query: strings.TrimSpace(in.Query), readiness: in.Readiness,
	}
	if filter.query != "" {
		if err := checkQuery(&filter.query); err != nil {
			return ticketFilter{}, err
		}
	}
	if in.AssigneeID != "" {
		// What is not a UUID becomes the zero one, which no agent has. NULL would filter nothing.
		filter.assigneeID = pgtype.UUID{Bytes: asID(in.AssigneeID).Bytes, Valid: true}
	}
	if in.SprintID != "" {
		sprint, err := c.findSprint(ctx, in.SprintID)
		if err != nil {
			return ticketFilter{}, err
		}
		filter.sprintID = sprint.ID
	}
	if filter.query != "" {
		candidates, err := findCandidates[pgtype.UUID](ctx, c.db, ticketIndex, []string{c.project.ID}, filter.query, mostCandidates)
		if err != nil {
			return ticketFilter{}, err
		}
		filter.candidates = candidates
	}
	return filter, nil
}

// args are those that each of the filter's statements takes.
func (f ticketFilter) args() postgres.Args {
	args := postgres.Args{
		"project": f.projectID, "words": fold.Patterns(f.query), "sprint": asID(f.sprintID), "unplanned": f.unplanned,
		"type": f.ticketType, "priority": f.priority, "assignee": f.assigneeID, "readiness": f.readiness,
	}
	if f.candidates != nil {
		args["candidates"] = f.candidates
	}
	return args
}

// statements picks those that start from the filter's narrowest index.
func (f ticketFilter) statements() filterStatements {
	switch {
	case f.candidates != nil:
		return fromCandidates
	case f.sprintID != "":
		return fromSprint
	case f.unplanned:
		return fromUnplanned
	case f.assigneeID.Valid:
		return fromAssignee
	case f.readiness == wire.OnlyDrafts:
		return fromDrafts
	case f.readiness == wire.OnlyReady:
		return fromNotDrafts
	default:
		return fromProject
	}
}

// filterStatements read the tickets that pass a filter. The SQL function matching_cards applies the whole filter in each.
// The sets differ only in the index that they start from, since a statement has one plan whatever its arguments.
type filterStatements struct {
	// list gives @limit cards from the position @after, and listByColumn does that for each of @statuses.
	list, listByColumn string
	// count gives the number in each column.
	count string
}

var fromProject = filterStatements{
	list: `
		SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND position > @after ORDER BY position LIMIT @limit`,
	listByColumn: `
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank), LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND status = wanted.status AND position > @after ORDER BY position LIMIT @limit
		) card ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets
		FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project GROUP BY status`,
}

var fromSprint = filterStatements{
	list: `
		SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND sprint_id = @sprint AND position > @after ORDER BY position LIMIT @limit`,
	listByColumn: `
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank), LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE sprint_id = @sprint AND status = wanted.status AND position > @after ORDER BY position LIMIT @limit
		) card ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets
		FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE sprint_id = @sprint GROUP BY status`,
}

var fromUnplanned = filterStatements{
	list: `
		SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND unplanned AND position > @after ORDER BY position LIMIT @limit`,
	listByColumn: `
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank), LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND unplanned AND status = wanted.status AND position > @after ORDER BY position LIMIT @limit
		) card ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets
		FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND unplanned GROUP BY status`,
}

var fromAssignee = filterStatements{
	list: `
		SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND assignee_id = @assignee AND position > @after ORDER BY position LIMIT @limit`,
	listByColumn: `
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank), LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND assignee_id = @assignee AND status = wanted.status AND position > @after
			ORDER BY position LIMIT @limit
		) card ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets
		FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND assignee_id = @assignee GROUP BY status`,
}

var fromCandidates = filterStatements{
	list: `
		SELECT * FROM (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE id = ANY (@candidates::uuid[]) OFFSET 0
		) found WHERE position > @after ORDER BY position LIMIT @limit`,
	listByColumn: `
		WITH found AS MATERIALIZED (
			SELECT id, status, position FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE id = ANY (@candidates::uuid[])
		)
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank),
			LATERAL (SELECT id FROM found WHERE status = wanted.status AND position > @after ORDER BY position LIMIT @limit) page,
			LATERAL (SELECT * FROM matching_cards(@project) WHERE id = page.id OFFSET 0) card
		ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets FROM (
			SELECT status FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE id = ANY (@candidates::uuid[]) OFFSET 0
		) found GROUP BY status`,
}

// These two have an index only by column, so their lists merge the columns that the table tallies names.
var fromDrafts = filterStatements{
	list: `
		SELECT card.* FROM tallies counted, LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND draft AND status = counted.status AND position > @after ORDER BY position LIMIT @limit
		) card WHERE counted.scope_id = @project ORDER BY card.position LIMIT @limit`,
	listByColumn: `
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank), LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND draft AND status = wanted.status AND position > @after ORDER BY position LIMIT @limit
		) card ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets
		FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND draft GROUP BY status`,
}

var fromNotDrafts = filterStatements{
	list: `
		SELECT card.* FROM tallies counted, LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND not_draft AND status = counted.status AND position > @after ORDER BY position LIMIT @limit
		) card WHERE counted.scope_id = @project ORDER BY card.position LIMIT @limit`,
	listByColumn: `
		SELECT card.* FROM unnest(@statuses::text[]) WITH ORDINALITY wanted (status, rank), LATERAL (
			SELECT * FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
			WHERE project_id = @project AND not_draft AND status = wanted.status AND position > @after ORDER BY position LIMIT @limit
		) card ORDER BY wanted.rank, card.position`,
	count: `
		SELECT status, count(*) AS tickets
		FROM matching_cards(@project, @words, @sprint, @unplanned, @type, @priority, @assignee, @readiness)
		WHERE project_id = @project AND not_draft GROUP BY status`,
}
