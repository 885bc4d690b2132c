package projects_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	planSprint   = "POST /api/mesh/sprint"
	editSprint   = "PATCH /api/mesh/sprint"
	assignSprint = "POST /api/mesh/sprint/assign"
	startSprint  = "POST /api/mesh/sprint/start"
	closeSprint  = "POST /api/mesh/sprint/close"
	listSprints  = "GET /api/mesh/sprint"
	burndown     = "GET /api/mesh/sprint/burndown?id="
	sprintRecord = "GET /api/mesh/sprint/record?id="
)

func TestATicketsSprintFollowsItsColumn(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 3)
	sprintOf := func(key, status string) string {
		return agent.OK(updateTicket, J{"ticketId": key, "status": status}).Get("data.sprintId").Str
	}
	lead.Pair("judge", "evaluator").Refused("FORBIDDEN", updateTicket, J{"ticketId": "PAY-1", "status": "sprint_backlog"})
	first := sprintOf("PAY-1", "sprint_backlog")
	sprints := lead.OK(listSprints, nil).Get("data.sprints")
	Equal(t, stringsOf(sprints.Get("#.id")), []string{first})
	Equal(t, sprints.Get("0.name").Str, "Sprint 1")
	Equal(t, sprints.Get("0.tickets").Int(), 1)
	active := lead.OK(planSprint, nil).Get("data.id").Str
	lead.OK(startSprint, J{"id": active})
	Equal(t, sprintOf("PAY-2", "sprint_backlog"), active)
	Equal(t, sprintOf("PAY-1", "backlog"), "")

	lead.OK(updateTicket, J{"ticketId": "PAY-3", "status": "in_progress"})
	unplanned := lead.OK("GET /api/mesh/board?unplanned=true", nil).Get("data")
	Equal(t, unplanned.Get("total").Int(), 2)
	Equal(t, stringsOf(unplanned.Get("tickets.#.key")), []string{"PAY-1", "PAY-3"})
	Equal(t, lead.OK(assignSprint, J{"ticketId": "PAY-2", "sprintId": nil, "onlyFrom": first}).Get("data.sprintId").Str, active)
}

func TestAnEvenPaceEndsOnTheEndDate(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 0)
	day := func(ago int) string { return time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly) }
	id := lead.OK(planSprint, J{"startDate": day(5), "endDate": day(2)}).Get("data.id").Str
	lead.OK(createTicket, Ticket(J{"sprintId": id, "points": 31}))
	lead.OK(startSprint, J{"id": id})
	for _, late := range []string{"0 days", "5 days"} {
		t.Run(late, func(t *testing.T) {
			w, lead := w.For(t), lead.For(t)
			w.SQL(`UPDATE projects.sprints SET started_at = now() - $1::interval`, late)
			chart := lead.OK(burndown+id, nil).Get("data")
			Equal(t, chart.Get("evenPace").Value(), any([]any{31.0, 62.0 / 3, 31.0 / 3, 0.0}))
			Equal(t, chart.Get("days.0").Str, day(5))
		})
	}
	lead.OK(burndown+id+"&zone=europe/berlin", nil)
	lead.Refused(invalid, burndown+id+"&zone=Local", nil)
}

func TestAClosedSprintIsARecord(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	id, next := lead.OK(planSprint, nil).Get("data.id").Str, lead.OK(planSprint, nil).Get("data.id").Str
	for _, points := range []int{5, 3, 2} {
		lead.OK(createTicket, Ticket(J{"sprintId": id, "points": points}))
	}
	lead.OK(startSprint, J{"id": id})
	agent.HandIn("PAY-1")
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "approve"})
	lead.OK(updateTicket, J{"ticketId": "PAY-3", "status": "cancelled"})
	lead.Refused("CONFLICT", sprintRecord+id, nil)
	lead.OK(closeSprint, J{"id": id, "carryTo": next})
	chart := lead.OK(burndown+id, nil).Raw

	lead.OK(editTicket, J{"ticketId": "PAY-1", "points": 50})
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "backlog"})
	lead.OK(editTicket, J{"ticketId": "PAY-2", "points": 30})
	lead.OK(assignSprint, J{"ticketId": "PAY-3", "sprintId": next})
	Equal(t, lead.OK(burndown+id, nil).Raw, chart)
	closed := lead.OK(listSprints, nil).Get("data.sprints.1")
	Equal(t, closed.Get("tickets").Int(), 2)
	Equal(t, closed.Get("ticketsDone").Int(), 1)
	Equal(t, closed.Get("points").Int(), 8)
	Equal(t, closed.Get("pointsDone").Int(), 5)
	Equal(t, closed.Get("carriedTo").Str, next)
	page := lead.OK(sprintRecord+id+"&limit=2", nil).Get("data")
	Equal(t, page.Get("total").Int(), 3)
	Equal(t, page.Get("tickets.#.[key,outcome,points]").Raw, `[["PAY-2","carried",3],["PAY-3","cancelled",2]]`)
	lastPage := lead.OK(sprintRecord+id+"&cursor="+page.Get("nextCursor").Str, nil).Get("data")
	Equal(t, lastPage.Get("tickets.#.[outcome,points,status]").Raw, `[["done",5,"backlog"]]`)
}

func TestEveryDateAndNumberIsBounded(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 1)
	const huge = 1 << 62
	id := lead.OK(planSprint, J{"startDate": "2032-01-01", "endDate": "2032-12-31"}).Get("data.id").Str
	for _, bad := range []J{
		{"startDate": "0000-01-01"}, {"endDate": "9999-12-31T23:59:00-05:00"}, {"startDate": "2032-01-01", "endDate": "2033-01-01"},
		{"capacityPoints": -1}, {"capacityPoints": huge},
	} {
		t.Run(fmt.Sprint(bad), func(t *testing.T) {
			lead := lead.For(t)
			lead.Refused(invalid, planSprint, bad)
			bad["id"] = id
			lead.Refused(invalid, editSprint, bad)
		})
	}
	lead.Refused(invalid, editTicket, J{"ticketId": "PAY-1", "points": huge})
	for _, list := range []string{"board?", "board/columns?", "ledger?", "claim?", "search?q=retry&", "sprint/record?id=" + id + "&"} {
		for _, limit := range []int{-1, 201, huge} {
			path := fmt.Sprint(list, "limit=", limit)
			t.Run(path, func(t *testing.T) { lead.For(t).Refused(invalid, "GET /api/mesh/"+path, nil) })
		}
	}
	lead.Refused("NOT_FOUND", fmt.Sprint(getTicket, "PAY-", huge), nil)

	lead.OK(startSprint, J{"id": id})
	for _, plan := range []J{
		{"id": id, "startDate": "", "endDate": "9998-12-31"}, {"id": id, "startDate": "1970-01-01", "endDate": "1970-01-01"},
	} {
		t.Run(fmt.Sprint("until ", plan["endDate"]), func(t *testing.T) {
			lead := lead.For(t)
			lead.OK(editSprint, plan)
			days := lead.OK(burndown+id, nil).Get("data.days.#").Int()
			Equal(t, days >= 1 && days <= 366, true)
		})
	}
}
