package messaging

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// The owner's brakes.
var (
	AgentStop = ours[PauseRequest, Paused]("agent_stop",
		"Stops agents and AI sessions: their calls are refused and their messages wait. With all, also project agents and whatever is new.")
	AgentStart = ours[PauseRequest, Paused]("agent_start",
		"Starts stopped agents and AI sessions again. With all, it undoes every stop.")
	GetUsage = ours[UsageRequest, Usage]("usage",
		"Gives an agent's or a session's budget, and its messages and wakes on each of the last two weeks' days.")
	BudgetSet = ours[BudgetRequest, BudgetAnswer]("budget_set",
		"Sets how many messages an agent or a session may send in a day, and how often it may be woken.")
)

// ErrBudgetSpent refuses a send until the day turns in UTC.
var ErrBudgetSpent = api.Code{Name: "budget_spent", Status: http.StatusTooManyRequests}

// The most characters in a stop's reason, and the largest budget.
const (
	MaxStopReason = 200
	MaxBudget     = 1_000_000
)

// PauseRequest names some agents and sessions, or all of the account's.
type PauseRequest struct {
	Participants []string `json:"participants,omitempty" jsonschema:"Up to 200 handles or ids."`
	All          bool     `json:"all,omitempty"`
	Reason       string   `json:"reason,omitempty" jsonschema:"For a stop. Each is told this when it is refused."`
}

// Limits is for schemas.
func (PauseRequest) Limits() api.Limits { return api.Limits{"reason": {Max: MaxStopReason}} }

// Paused counts the agents and sessions that changed.
type Paused struct {
	Changed int `json:"changed"`
	// Sessions are among Changed, and ProjectAgents are besides.
	Sessions      int `json:"sessions,omitempty"`
	ProjectAgents int `json:"project_agents,omitempty"`
	api.Effect
}

// A socket that is opened with the query FollowStops stays open while its participant is stopped.
// It says one of the two lines at once, and again whenever the stop changes.
const (
	FollowStops = "stops"
	SaysStopped = "tzMesh: stopped."
	SaysStarted = "tzMesh: started."
)

// Budget is the most in one day in UTC. Zero is no limit.
type Budget struct {
	Messages int `json:"messages"`
	Wakes    int `json:"wakes"`
}

func (b Budget) String() string {
	fields := b.Fields()
	return "messages " + cmp.Or(fields["messages"], "unlimited") + ", wakes " + cmp.Or(fields["wakes"], "unlimited")
}

// Fields is what budget_set can expect a version of.
func (b Budget) Fields() api.Fields {
	text := func(limit int) string {
		if limit == 0 {
			return ""
		}
		return strconv.Itoa(limit)
	}
	return api.Fields{"messages": text(b.Messages), "wakes": text(b.Wakes)}
}

// BudgetRequest changes the budgets that it sends.
type BudgetRequest struct {
	Participant string         `json:"participant"`
	Messages    api.Field[int] `json:"messages,omitzero" jsonschema:"The most that it sends in a day in UTC. 0 or null is no limit."`
	Wakes       api.Field[int] `json:"wakes,omitzero" jsonschema:"The most times that it is woken in a day in UTC. 0 or null is no limit."`
	Expected    api.Versions   `json:"expected_versions,omitempty" jsonschema:"From an earlier answer. Replacing another version is refused."`
}

// Limits is for schemas.
func (BudgetRequest) Limits() api.Limits {
	return api.Limits{"messages": {Max: MaxBudget}, "wakes": {Max: MaxBudget}}
}

// BudgetAnswer is a budget after a change.
type BudgetAnswer struct {
	Budget Budget `json:"budget"`
	api.Edited
}

// UsageRequest names one of the account's agents or sessions.
type UsageRequest struct {
	Participant string `json:"participant"`
}

// Usage is what an agent or a session has used, and may.
type Usage struct {
	Budget Budget `json:"budget"`
	// Days are the last ActivityDays days in UTC, oldest first. ResetsAt is when the last of them ends.
	Days     []UsageDay `json:"days"`
	ResetsAt time.Time  `json:"resets_at"`
}

// UsageDay is the messages that it sent on one day, and how often it was woken.
type UsageDay struct {
	Date     string `json:"date"`
	Messages int    `json:"messages"`
	Wakes    int    `json:"wakes"`
}
