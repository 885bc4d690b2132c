package projects_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// inboxModel is the manual's rules for who has which item. It learns from the service only which writes succeeded, and the board.
type inboxModel struct {
	*World
	random *rand.Rand
	// The first person stays a lead. Each has one agent, a session, and a role, which is "" while they are out of the project.
	people, agents []Caller
	roles          []string
	suspended      []bool
	tickets        []*inboxTicket
	alerts         []modelAlert
	kindsSeen      map[string]bool
}

// inboxTicket names people and their agents by their index. None is -1.
type inboxTicket struct {
	key, status          string
	irreversible, agreed bool
	holder, handedInBy   int
	// blocker is the agent that raised one, and blockerFor the people that it concerns.
	blocker    int
	blockerFor []int
	askers     map[int]bool
	// writers have commented on it, and answered have an agent's comment to read.
	writers, answered map[int]bool
}

type modelAlert struct {
	agent  int
	ticket *inboxTicket
}

func TestEachInboxHoldsWhatItsProjectNeedsOfIt(t *testing.T) {
	w, lead := newProject(t)
	lead.OK(patchBrief, J{"scope": "Payments"})
	m := &inboxModel{World: w, random: rand.New(rand.NewPCG(1, 15)), kindsSeen: map[string]bool{}}
	m.addPerson(lead, "lead")
	for _, handle := range []string{"globex", "initech"} {
		m.addPerson(lead.Admit(w.Account(handle), "member"), "member")
	}
	for _, risk := range []string{"local", "local", "irreversible"} {
		m.tickets = append(m.tickets, &inboxTicket{
			key: lead.OK(createTicket, Ticket(J{"riskClass": risk})).Get("data.key").Str, status: "backlog",
			irreversible: risk == "irreversible", holder: -1, blocker: -1,
			askers: map[int]bool{}, writers: map[int]bool{}, answered: map[int]bool{},
		})
	}
	steps := []func(int, *inboxTicket){
		m.begin, m.begin, m.handIn, m.logBlocker, m.logAlert, m.agentMoves, m.personMoves, m.personMoves,
		m.personComments, m.agentComments, m.decide, m.changeRole, m.reinstate,
	}
	for i := range 200 {
		steps[m.random.IntN(len(steps))](m.random.IntN(len(m.people)), m.tickets[m.random.IntN(len(m.tickets))])
		m.followBoard()
		m.compare(i)
	}
	Equal(t, slices.Sorted(maps.Keys(m.kindsSeen)), []string{"alert", "blocker", "comment", "consent", "handoff"})
}

func (m *inboxModel) addPerson(person Caller, role string) {
	m.people, m.agents = append(m.people, person), append(m.agents, startSession(m.Machine(person), "one").Caller)
	m.roles, m.suspended = append(m.roles, role), append(m.suspended, false)
}

func (m *inboxModel) try(caller Caller, call string, body J) Reply {
	reply := caller.Do(call, body)
	m.T.Log(caller.Handle, call, body, reply.Status)
	Equal(m.T, reply.Status < http.StatusInternalServerError, true)
	return reply
}

func (m *inboxModel) did(caller Caller, call string, body J) bool {
	return m.try(caller, call, body).Status == http.StatusOK
}

func (m *inboxModel) pick(values ...string) string { return values[m.random.IntN(len(values))] }

func (m *inboxModel) canAnswer(who int) bool {
	return m.roles[who] == "lead" || m.roles[who] == "member"
}

// work is an agent's call that needs consent.
func (m *inboxModel) work(who int, ticket *inboxTicket, call string, body J) bool {
	reply := m.try(m.agents[who], call, body)
	if reply.Get("error.code").Str == consentRequired {
		ticket.askers[who] = true
	}
	if reply.Status == http.StatusOK && ticket.irreversible && !ticket.agreed && !reply.Get("data.unchanged").Bool() {
		m.T.Fatalf("%s %v needed no consent", call, body)
	}
	return reply.Status == http.StatusOK
}

func (m *inboxModel) begin(who int, ticket *inboxTicket) {
	m.work(who, ticket, begin, beginRequest(ticket.key, ticket.key))
}

func (m *inboxModel) log(who int, ticket *inboxTicket, kind, severity string) bool {
	return m.did(m.agents[who], logEntry, J{"type": kind, "severity": severity, "content": "ok", "ticketId": ticket.key})
}

func (m *inboxModel) handIn(who int, ticket *inboxTicket) {
	if ticket.holder >= 0 && m.random.IntN(4) > 0 {
		who = ticket.holder
	}
	if m.log(who, ticket, "TESTED", "") && ticket.status != "blocked" && (who == ticket.blocker || who == ticket.holder) {
		ticket.blocker = -1
	}
	if m.work(who, ticket, handoff, J{"moduleName": "m", "summary": "s", "ticketId": ticket.key}) {
		ticket.handedInBy = -1
	}
}

func (m *inboxModel) logBlocker(who int, ticket *inboxTicket) {
	if m.log(who, ticket, "BLOCKED", "") && ticket.status != "done" && ticket.status != "cancelled" {
		ticket.blocker, ticket.blockerFor = who, []int{who, ticket.holder}
	}
}

func (m *inboxModel) logAlert(who int, ticket *inboxTicket) {
	severity := m.pick("info", "", "warning", "warning", "critical")
	// Folding has a test of its own.
	if len(m.alerts) < 5 && m.log(who, ticket, "ALERT", severity) && severity != "info" {
		m.alerts, m.suspended[who] = append(m.alerts, modelAlert{who, ticket}), severity == "critical"
	}
}

func (m *inboxModel) reinstate(int, *inboxTicket) {
	for _, agent := range m.people[0].OK("GET /api/mesh/agent", nil).Get("data.agents.#(suspension)#").Array() {
		who := slices.IndexFunc(m.people, func(person Caller) bool { return person.ID == agent.Get("personId").Str })
		m.people[0].OK("POST /api/mesh/agent/reinstate", J{"id": agent.Get("id").Str})
		m.suspended[who] = false
		m.alerts = slices.DeleteFunc(m.alerts, func(alert modelAlert) bool { return alert.agent == who })
	}
}

func (m *inboxModel) agentMoves(who int, ticket *inboxTicket) {
	if ticket.holder >= 0 {
		who = ticket.holder
	}
	if ticket.status != "in_progress" && ticket.status != "in_review" {
		m.work(who, ticket, updateTicket, J{"ticketId": ticket.key, "status": "in_progress"})
	} else if m.did(m.agents[who], updateTicket, J{"ticketId": ticket.key, "status": "blocked"}) {
		ticket.blocker, ticket.blockerFor = who, []int{who, ticket.holder}
	}
}

func (m *inboxModel) personMoves(who int, ticket *inboxTicket) {
	to := m.pick("backlog", "backlog", "in_progress", "in_progress", "blocked", "in_review", "in_review", "done", "cancelled")
	body := J{"ticketId": ticket.key, "status": to, "reviewHandoff": J{"summary": "s"}}
	if to != ticket.status && m.did(m.people[who], updateTicket, body) && to == "in_review" {
		ticket.handedInBy = who
	}
}

func (m *inboxModel) personComments(who int, ticket *inboxTicket) {
	if !m.did(m.people[who], addComment, J{"ticketId": ticket.key, "text": "Well?"}) {
		return
	}
	ticket.writers[who], ticket.blocker = true, -1
	delete(ticket.answered, who)
	m.alerts = slices.DeleteFunc(m.alerts, func(alert modelAlert) bool { return alert.ticket == ticket && !m.suspended[alert.agent] })
}

func (m *inboxModel) agentComments(who int, ticket *inboxTicket) {
	if !m.did(m.agents[who], addComment, J{"ticketId": ticket.key, "text": "So."}) {
		return
	}
	ticket.answered = maps.Clone(ticket.writers)
	maps.DeleteFunc(ticket.answered, func(writer int, _ bool) bool { return !m.canAnswer(writer) })
	if len(ticket.answered) == 0 {
		ticket.answered[who] = true
	}
}

func (m *inboxModel) decide(who int, _ *inboxTicket) {
	ticket, decision := m.tickets[len(m.tickets)-1], m.pick("agree", "agree", "decline", "edit")
	if decision == "edit" && ticket.holder < 0 {
		m.people[0].OK(editTicket, J{"ticketId": ticket.key, "title": fmt.Sprint(m.random.Int())})
		ticket.agreed = false
	} else if m.did(m.people[who], consent, with(agreement(m.people[0], ticket.key), "decision", decision)) {
		ticket.agreed, ticket.askers = decision == "agree", map[int]bool{}
	}
}

func (m *inboxModel) changeRole(who int, _ *inboxTicket) {
	lead, role := m.people[0], m.pick("lead", "member", "member", "viewer", "")
	switch {
	case who == 0:
		return
	case m.roles[who] == "":
		role = "member"
		lead.Admit(m.people[who], role)
	case role == "":
		lead.OK(removeMember, J{"id": m.people[who].ID})
	default:
		lead.OK("PATCH /api/mesh/member", J{"id": m.people[who].ID, "role": role})
	}
	m.roles[who] = role
	for _, ticket := range m.tickets {
		if !m.canAnswer(who) {
			delete(ticket.askers, who)
		}
	}
}

func (m *inboxModel) followBoard() {
	cards := m.people[0].OK("GET /api/mesh/board", nil).Get("data.tickets")
	for _, ticket := range m.tickets {
		card := cards.Get(`#(key=="` + ticket.key + `")`)
		status := card.Get("status").Str
		if status != ticket.status && status != "blocked" {
			ticket.blocker = -1
		}
		if status == "done" || status == "cancelled" {
			ticket.agreed, ticket.askers = false, map[int]bool{}
		}
		ticket.status = status
		ticket.holder = slices.IndexFunc(m.agents, func(agent Caller) bool { return agent.Handle == card.Get("assignee").Str })
	}
}

func (m *inboxModel) itemsOf(who int) []string {
	var items []string
	add := func(has bool, kind string, ticket *inboxTicket) {
		if has && m.canAnswer(who) {
			items, m.kindsSeen[kind] = append(items, kind+" "+ticket.key), true
		}
	}
	isLead := m.roles[who] == "lead"
	for _, ticket := range m.tickets {
		add(ticket.status == "in_review" && ticket.handedInBy != who, "handoff", ticket)
		add(ticket.blocker >= 0 && (isLead || slices.Contains(ticket.blockerFor, who)), "blocker", ticket)
		add(len(ticket.askers) > 0 && (isLead || ticket.askers[who]), "consent", ticket)
		add(ticket.answered[who], "comment", ticket)
	}
	for _, alert := range m.alerts {
		add(isLead || alert.agent == who, "alert", alert.ticket)
	}
	slices.Sort(items)
	return items
}

// compare counts everyone's rows, so that none is left that cannot be described, and reads one person's list.
func (m *inboxModel) compare(step int) {
	rows := 0
	for who := range m.people {
		rows += len(m.itemsOf(who))
	}
	who := step % len(m.people)
	var listed []string
	for _, item := range inboxOf(m.people[who]).Array() {
		listed = append(listed, item.Get("kind").Str+" "+item.Get("ticket").Str)
	}
	slices.Sort(listed)
	if stored := m.Count(`SELECT count(*) FROM common.inbox_items`); stored != rows || !slices.Equal(listed, m.itemsOf(who)) {
		m.T.Fatalf("step %d: %d rows, want %d; %s has %q, want %q", step, stored, rows, m.people[who].Handle, listed, m.itemsOf(who))
	}
}
