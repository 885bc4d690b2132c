package projects_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api/projects"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// The trigger place_ticket ranks the priorities that the API accepts, so a new one needs a migration too.
func TestEveryPriorityHasItsPlaceOnTheBoard(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 0)
	for _, priority := range projects.Priorities {
		lead.OK(createTicket, Ticket(J{"priority": priority}))
	}
	listed := stringsOf(lead.OK("GET /api/mesh/board", nil).Get("data.tickets.#.priority"))
	Equal(t, listed, []string{"critical", "high", "normal", "low"})
}

// Each set of statements in board_filter.go is reached by some pair.
func TestEachPairOfFiltersListsAndCountsWhatBothPass(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	sprint := lead.OK(planSprint, nil).Get("data.id").Str
	for _, fields := range []J{
		{"type": "bug", "title": "Quagga"}, {"priority": "high"}, {"title": "Quagga", "sprintId": sprint},
		{"type": "bug", "priority": "high", "sprintId": sprint}, {"title": "Quagga", "priority": "high"}, {"type": "bug"},
	} {
		lead.OK(createTicket, Ticket(fields))
	}
	agent.OK(begin, beginRequest("PAY-1", "a"))
	agent.OK(begin, beginRequest("PAY-4", "b"))
	lead.OK(updateTicket, J{"ticketId": "PAY-6", "status": "cancelled"})
	all := lead.OK("GET /api/mesh/board", nil).Get("data.tickets").Array()

	type filter struct {
		name, query string
		passes      func(card gjson.Result) bool
	}
	is := func(field, value string) func(gjson.Result) bool {
		return func(card gjson.Result) bool { return card.Get(field).Str == value }
	}
	isUnplanned := func(card gjson.Result) bool {
		return card.Get("sprintId").Str == "" && card.Get("status").Str != "cancelled"
	}
	filters := []filter{
		{"sprint", "sprintId=" + sprint, is("sprintId", sprint)},
		{"unplanned", "unplanned=true", isUnplanned},
		{"assignee", "assigneeId=" + agent.ID, is("assignee", "builder")},
		{"status", "status=in_progress", is("status", "in_progress")},
		{"type", "type=bug", is("type", "bug")},
		{"priority", "priority=high", is("priority", "high")},
		{"words", "q=quagga", is("title", "Quagga")},
	}
	for i, first := range filters {
		for _, second := range filters[i:] {
			t.Run(first.name+" and "+second.name, func(t *testing.T) {
				lead := lead.For(t)
				var want []string
				wantByColumn := map[string][]string{}
				for _, card := range all {
					if first.passes(card) && second.passes(card) {
						key, status := card.Get("key").Str, card.Get("status").Str
						want = append(want, key)
						wantByColumn[status] = append(wantByColumn[status], key)
					}
				}
				query := strings.Join(slices.Compact([]string{first.query, second.query}), "&")
				board := lead.OK("GET /api/mesh/board?"+query, nil).Get("data")
				Equal(t, stringsOf(board.Get("tickets.#.key")), want)
				Equal(t, board.Get("total").Int(), int64(len(want)))
				for _, column := range lead.OK("GET /api/mesh/board/columns?"+query, nil).Get("data.columns").Array() {
					Equal(t, stringsOf(column.Get("tickets.#.key")), wantByColumn[column.Get("status").Str])
				}
			})
		}
	}
	Equal(t, lead.OK("GET /api/mesh/board?assigneeId=nobody", nil).Get("data.tickets").Raw, "[]")
}
