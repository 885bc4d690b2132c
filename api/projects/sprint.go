package projects

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on sprints.
var (
	Sprints      = call[api.None, SprintList]("GET /sprint", "Lists the active sprint, the planned ones and the latest closed ones.")
	CreateSprint = call[SprintRequest, Sprint]("POST /sprint", "Plans a sprint. Every field is optional.")
	AssignSprint = call[AssignRequest, Assigned]("POST /sprint/assign", "Moves a ticket into a sprint, or with null out of its sprint.")
	EditSprint   = ours[SprintEdit, Sprint]("PATCH /sprint", "Changes the fields sent, in the plan of a sprint that is not closed.")
	StartSprint  = ours[Ref, Sprint]("POST /sprint/start", "Starts a planned sprint. One is active at a time.")
	CloseSprint  = ours[CloseRequest, Sprint]("POST /sprint/close", "Closes the active sprint. Unfinished tickets leave it.")
	GetBurndown  = ours[BurndownRequest, Burndown]("GET /sprint/burndown", "Reads how much of a started sprint was left at the end of each day.")
)

// The states of a sprint.
const (
	Planning = "planning"
	Active   = "active"
	Closed   = "closed"
)

// Plan is what a sprint sets out to do.
type Plan struct {
	Name           string `json:"name,omitempty" jsonschema:"Up to 200 characters. Sprint N by default."`
	Goal           string `json:"goal,omitempty" jsonschema:"Up to 2,000 characters."`
	StartDate      string `json:"startDate,omitempty" jsonschema:"An ISO 8601 date."`
	EndDate        string `json:"endDate,omitempty" jsonschema:"An ISO 8601 date."`
	CapacityPoints int    `json:"capacityPoints,omitempty" jsonschema:"Story points, 0 to 9,999."`
}

// Sprint is a plan and its progress. The totals leave out cancelled tickets, and keep those that were unfinished at its close.
type Sprint struct {
	ID string `json:"id"`
	Plan
	Status      string     `json:"status"`
	StartedAt   *time.Time `json:"startedAt,omitempty"`
	ClosedAt    *time.Time `json:"closedAt,omitempty"`
	Tickets     int        `json:"tickets"`
	TicketsDone int        `json:"ticketsDone"`
	Points      int        `json:"points"`
	PointsDone  int        `json:"pointsDone"`
}

// SprintList is a project's sprints.
type SprintList struct {
	Sprints []Sprint `json:"sprints"`
}

// SprintRequest plans a sprint.
type SprintRequest struct {
	Plan
	Once
}

// SprintEdit changes part of a plan.
type SprintEdit struct {
	ID             string            `json:"id"`
	Name           api.Field[string] `json:"name,omitzero"`
	Goal           api.Field[string] `json:"goal,omitzero"`
	StartDate      api.Field[string] `json:"startDate,omitzero"`
	EndDate        api.Field[string] `json:"endDate,omitzero"`
	CapacityPoints api.Field[int]    `json:"capacityPoints,omitzero"`
}

// AssignRequest moves a ticket between sprints.
type AssignRequest struct {
	TicketID string            `json:"ticketId" jsonschema:"The ticket's UUID or key."`
	SprintID api.Field[string] `json:"sprintId" jsonschema:"The sprint's UUID, or null."`
	Once
}

// Assigned is where a ticket now is.
type Assigned struct {
	Ticket   Standing `json:"ticket"`
	SprintID *string  `json:"sprintId"`
	Changed  bool     `json:"changed"`
}

// CloseRequest closes a sprint.
type CloseRequest struct {
	ID      string `json:"id"`
	CarryTo string `json:"carryTo,omitempty" jsonschema:"The planned sprint that takes the unfinished tickets."`
}

// BurndownRequest asks for a sprint's days.
type BurndownRequest struct {
	ID   string `json:"id"`
	Zone string `json:"zone,omitempty" jsonschema:"The IANA time zone in which days end. UTC by default."`
}

// Burndown counts points, or tickets if none has any.
type Burndown struct {
	Unit  string   `json:"unit"`
	Total int      `json:"total"`
	Days  []string `json:"days"`
	// Remaining stops at today.
	Remaining []int `json:"remaining"`
}
