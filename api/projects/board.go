package projects

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls that list tickets.
var (
	GetBoard = call[BoardRequest, Board]("GET /board",
		"Lists tickets, the most urgent first and closed ones last, with the true count of each status.")
	Search      = call[SearchRequest, SearchResult]("GET /search", "Finds tickets or ledger entries that hold every word.")
	GetColumns  = ours[BoardRequest, Columns]("GET /board/columns", "Lists the first page of every column.")
	GetOverview = ours[api.None, Overview]("GET /overview",
		"Reads what needs a person: reviews, blocked tickets, alerts, claims and the latest of the ledger.")
)

// Card is a ticket in a list.
type Card struct {
	ID        string    `json:"id"`
	Key       string    `json:"key"`
	ProjectID string    `json:"projectId"`
	Title     string    `json:"title"`
	Type      string    `json:"type"`
	Status    Status    `json:"status"`
	Priority  string    `json:"priority"`
	Points    int       `json:"points,omitempty"`
	SprintID  *string   `json:"sprintId"`
	Assignee  string    `json:"assignee,omitempty"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Draft says that it is open, and must be completed before it can be begun.
	Draft bool `json:"draft,omitempty"`
	// WaitsFor is the keys of the open tickets that it waits for.
	WaitsFor []string `json:"waitsFor,omitempty"`
	// HandoffID is what waits for review, while it is in review.
	HandoffID string `json:"handoffId,omitempty"`
	// Column is the heading of its status, where cards of several projects are listed together.
	Column string `json:"column,omitempty"`
	// Position orders the board.
	Position int64 `json:"-"`
}

// Filter narrows a list of tickets.
type Filter struct {
	SprintID   string    `json:"sprintId,omitempty" jsonschema:"Only tickets in this sprint."`
	Status     Status    `json:"status,omitempty" jsonschema:"Only this column, such as in_progress."`
	Type       string    `json:"type,omitempty" jsonschema:"Only this type, such as bug."`
	Priority   string    `json:"priority,omitempty"`
	AssigneeID string    `json:"assigneeId,omitempty"`
	Unplanned  bool      `json:"unplanned,omitempty" jsonschema:"Only open tickets that are in no sprint."`
	Readiness  Readiness `json:"readiness,omitempty" jsonschema:"Only open drafts, only those waiting for an open ticket, or with ready neither."`
	Query      string    `json:"q,omitempty" jsonschema:"Words that a ticket must hold, 2 to 200 characters."`
}

// BoardRequest asks for a page of tickets.
type BoardRequest struct {
	Filter
	api.Paging
	// CountUpTo, unless zero, lets a column's count stop there, which is much quicker under a filter that many tickets pass.
	CountUpTo int `json:"countUpTo,omitempty"`
	// Uncounted spares the service's own tools the counts.
	Uncounted bool `json:"-"`
}

// Board is a page of tickets. Its counts are of all that match.
type Board struct {
	Tickets  []Card         `json:"tickets"`
	Counts   map[Status]int `json:"counts"`
	Total    int            `json:"total"`
	Returned int            `json:"returned"`
	More
}

// Column is the start of one column. GET /board takes its cursor.
type Column struct {
	Status Status `json:"status"`
	Count  int    `json:"count"`
	// AtLeast says that the count stopped at the request's CountUpTo.
	AtLeast bool   `json:"atLeast,omitempty"`
	Tickets []Card `json:"tickets"`
	More
}

// Columns is the whole board, with the sprints and agents that can filter it.
type Columns struct {
	Project Listing  `json:"project"`
	Columns []Column `json:"columns"`
	Sprints []Named  `json:"sprints"`
	Agents  []Named  `json:"agents"`
}

// Named is something to pick from a list.
type Named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// SearchRequest searches one project. Only q applies to the ledger.
type SearchRequest struct {
	Scope string `json:"scope,omitempty" jsonschema:"tickets, which is the default, or ledger."`
	BoardRequest
}

// SearchResult is a page of what matched.
type SearchResult struct {
	Tickets []Card  `json:"tickets,omitzero"`
	Ledger  []Entry `json:"ledger,omitzero"`
	More
}

// Overview is a project at a glance. Each list is the start of a longer one.
type Overview struct {
	Project Listing        `json:"project"`
	Counts  map[Status]int `json:"counts"`
	Review  []Card         `json:"review"`
	Blocked []Card         `json:"blocked"`
	Alerts  []Entry        `json:"alerts"`
	Claims  ClaimList      `json:"claims"`
	Ledger  []Entry        `json:"ledger"`
	Agents  int            `json:"agents"`
}
