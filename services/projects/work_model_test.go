package projects_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The outcomes of a write.
const (
	changed   = "changed"
	unchanged = "unchanged"
	refused   = "refused"
)

// workModel is the manual's rules for tickets, sprints and claims under medium review. Each write returns its outcome.
type workModel struct {
	tickets []*modelTicket
	sprints []*modelSprint
}

type modelTicket struct {
	key, status string
	points      int
	sprint      *modelSprint
	agent       *modelAgent
	// files has those that its agent has claimed, and whether each is held now.
	files map[string]bool
	// result is this round's latest test, and fresh says that one has passed since it was begun.
	result         string
	fresh, ownWork bool
}

type modelSprint struct {
	name, status string
	// record is its figures at its close, and outcomes its tickets then.
	record   [4]int
	outcomes []string
}

type modelAgent struct {
	name              string
	suspended, silent bool
}

var modelMoves = map[string]string{
	"backlog":        "sprint_backlog in_progress cancelled",
	"sprint_backlog": "backlog in_progress cancelled",
	"in_progress":    "backlog sprint_backlog blocked in_review cancelled",
	"blocked":        "backlog sprint_backlog in_progress cancelled",
	"in_review":      "in_progress done cancelled",
	"done":           "backlog",
	"cancelled":      "backlog",
}

func (t *modelTicket) waiting() bool { return strings.HasSuffix(t.status, "backlog") }
func (t *modelTicket) closed() bool  { return t.status == "done" || t.status == "cancelled" }
func (t *modelTicket) canMove(to string) bool {
	return slices.Contains(strings.Fields(modelMoves[t.status]), to)
}

func (t *modelTicket) backlog() string {
	if t.sprint == nil {
		return "backlog"
	}
	return "sprint_backlog"
}

func (t *modelTicket) release() {
	for file := range t.files {
		t.files[file] = false
	}
}

func (m *workModel) holder(file string) *modelAgent {
	for _, t := range m.tickets {
		if t.files[file] {
			return t.agent
		}
	}
	return nil
}

func (m *workModel) first(status string) *modelSprint {
	if i := slices.IndexFunc(m.sprints, func(s *modelSprint) bool { return s.status == status }); i >= 0 {
		return m.sprints[i]
	}
	return nil
}

func (m *workModel) plan() string {
	m.sprints = append(m.sprints, &modelSprint{name: fmt.Sprint("Sprint ", len(m.sprints)+1), status: "planning"})
	return changed
}

// enter puts a ticket in a column that it may move to.
func (m *workModel) enter(t *modelTicket, to string) string {
	from := *t
	t.status = to
	switch {
	case t.waiting():
		t.agent, t.files, t.ownWork = nil, map[string]bool{}, false
	case to == "in_progress" && (from.waiting() || from.status == "in_review"):
		t.result, t.fresh, t.ownWork = "", false, false
		for file := range t.files {
			t.files[file] = !t.agent.suspended && !t.agent.silent && (m.holder(file) == nil || m.holder(file) == t.agent)
		}
	case t.closed() || to == "in_review":
		t.release()
	}
	if to == "backlog" {
		t.sprint = nil
	}
	if to == "sprint_backlog" && t.sprint == nil {
		if t.sprint = m.first("active"); t.sprint == nil && m.first("planning") == nil {
			m.plan()
		}
		if t.sprint == nil {
			t.sprint = m.first("planning")
		}
	}
	return changed
}

// move is a person's, or to review an agent's handoff.
func (m *workModel) move(t *modelTicket, to string) string {
	switch {
	case to == t.status:
		return unchanged
	case !t.canMove(to), to == "done" && t.ownWork, to == "in_review" && t.agent != nil && (!t.fresh || t.result != "passed"):
		return refused
	case to == "in_review":
		t.ownWork = t.agent == nil
	}
	return m.enter(t, to)
}

func (m *workModel) sendBack(t *modelTicket) string {
	switch {
	case t.status != "in_review":
		return refused
	case t.agent == nil && !t.ownWork:
		return m.enter(t, t.backlog())
	}
	return m.enter(t, "in_progress")
}

func (m *workModel) begin(t *modelTicket, a *modelAgent, file string) string {
	if a.suspended {
		return refused
	}
	a.silent = false
	if holder := m.holder(file); (holder != nil && holder != a) || (t.agent != nil && t.agent != a) {
		return refused
	}
	if t.status != "in_progress" && !t.canMove("in_progress") {
		return refused
	}
	t.agent = a
	m.enter(t, "in_progress")
	t.files[file], t.fresh = true, false
	return changed
}

func (m *workModel) assign(t *modelTicket, s *modelSprint) string {
	switch {
	case s == t.sprint:
		return unchanged
	case s != nil && s.status == "closed":
		return refused
	}
	if t.sprint = s; t.waiting() {
		t.status = t.backlog()
	}
	return changed
}

func (m *workModel) start(s *modelSprint) string {
	switch {
	case s.status == "active":
		return unchanged
	case s.status == "closed" || m.first("active") != nil:
		return refused
	}
	s.status = "active"
	return changed
}

func (m *workModel) close(s, next *modelSprint) string {
	switch {
	case s.status == "closed":
		return unchanged
	case s.status != "active" || (next != nil && next.status != "planning"):
		return refused
	}
	s.record = m.figures(s)
	for _, t := range m.tickets {
		switch {
		case t.sprint != s:
		case t.closed():
			s.outcomes = append(s.outcomes, fmt.Sprint(t.key, " ", t.status, " ", t.points))
		default:
			s.outcomes = append(s.outcomes, fmt.Sprint(t.key, " carried ", t.points))
			m.assign(t, next)
		}
	}
	s.status = "closed"
	return changed
}

// figures is a sprint's tickets and points, and how many of each are done.
func (m *workModel) figures(s *modelSprint) (n [4]int) {
	if s.status == "closed" {
		return s.record
	}
	for _, t := range m.tickets {
		if t.sprint == s && t.status != "cancelled" {
			n[0], n[1] = n[0]+1, n[1]+t.points
		}
		if t.sprint == s && t.status == "done" {
			n[2], n[3] = n[2]+1, n[3]+t.points
		}
	}
	return n
}

func (m *workModel) releaseFile(file string) string {
	outcome := unchanged
	for _, t := range m.tickets {
		if t.files[file] {
			t.files[file], outcome = false, changed
		}
	}
	return outcome
}

func (m *workModel) releaseAgent(a *modelAgent) {
	for _, t := range m.tickets {
		if t.agent == a {
			t.release()
		}
	}
}

func (m *workModel) end(a *modelAgent) string {
	for _, t := range m.tickets {
		switch {
		case t.agent != a || t.closed():
		case t.status == "in_review":
			t.agent, t.files = nil, map[string]bool{}
		default:
			m.enter(t, t.backlog())
		}
	}
	return changed
}

// facts is all that can be seen of the project, in order.
func (m *workModel) facts() []string {
	facts, unplanned := map[string]bool{}, 0
	for _, t := range m.tickets {
		var sprint, agent string
		if t.sprint != nil {
			sprint = t.sprint.name
		} else if !t.closed() {
			unplanned++
		}
		if t.agent != nil {
			agent = t.agent.name
		}
		facts[fmt.Sprintln(t.key, t.status, t.points, sprint, agent)] = true
		for file, held := range t.files {
			if held {
				facts[fmt.Sprintln(file, "is held by", agent)] = true
			}
		}
	}
	for _, s := range m.sprints {
		facts[fmt.Sprintln(s.name, s.status, m.figures(s))] = true
	}
	facts[fmt.Sprintln(unplanned, "unplanned")] = true
	return slices.Sorted(maps.Keys(facts))
}
