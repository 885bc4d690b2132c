package projects

import (
	"context"
	"slices"
	"strings"
	"time"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// rowHistory is what a file says has happened to a ticket.
type rowHistory struct {
	Author    string     `json:"author"`
	CreatedAt *time.Time `json:"created_at"`
	UpdatedAt *time.Time `json:"updated_at"`
	ClosedAt  *time.Time `json:"closed_at"`
}

// dateLayouts put the year first. In any other order a day cannot be told from a month.
var dateLayouts = []string{time.DateTime, time.RFC3339, "2006-01-02 15:04", time.DateOnly}

func (r rowReader) readHistory() {
	r.row.assignee = r.one(wire.FieldAssignee)
	r.row.history = rowHistory{
		Author:    r.fitting(wire.FieldAuthor, func(name *string) error { return check.Line("author", name, wire.MaxName) }),
		CreatedAt: r.date(wire.FieldCreated), UpdatedAt: r.date(wire.FieldUpdated), ClosedAt: r.date(wire.FieldClosed),
	}
}

// date is nil for an empty cell, and for one that is kept as text.
func (r rowReader) date(field wire.ImportField) *time.Time {
	// The clock of the server that wrote the file may be a little ahead.
	const clockError = 5 * time.Minute
	cell := r.one(field)
	if cell.Text == "" {
		return nil
	}
	for _, layout := range dateLayouts {
		at, err := time.Parse(layout, strings.ToUpper(cell.Text))
		if err != nil {
			continue
		}
		if at.Unix() > 0 && time.Until(at) < clockError {
			return &at
		}
	}
	r.keep(cell, "a date is not a past one in the form 2026-12-31 23:59:59"+keptInstead)
	return nil
}

// namedAgent is one that could be given work now.
type namedAgent struct{ ID, Name string }

// assignImported gives each new ticket to the agent that its row names, if that agent could have taken it.
func (c *projectCall) assignImported(ctx context.Context, p *importPlan) error {
	if !slices.ContainsFunc(p.added, func(ticket *plannedTicket) bool { return ticket.row.assignee.Text != "" }) {
		return nil
	}
	// A session's name is left out, since any later session may have it. So is an agent with only a pairing code, which goes with the code.
	agents, err := postgres.Rows[namedAgent](ctx, c.db, "list the agents that a file may name", `
		SELECT a.id, lower(a.name) AS name FROM agents a JOIN members m USING (project_id, account_id)
		WHERE a.project_id = @project AND m.role <> 'viewer'
			AND NOT a.ended AND a.platform <> 'plugin' AND a.pair_by IS NULL AND a.suspension = ''`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return err
	}
	ids := map[string]*string{}
	for _, agent := range agents {
		ids[agent.Name] = &agent.ID
	}
	for _, ticket := range p.added {
		name := ticket.row.assignee.Text
		switch id := ids[strings.ToLower(name)]; {
		case name == "":
		case id == nil:
			p.leaveUnassigned(ticket, "no agent of its agent's name can work here")
		case ticket.status.Waiting() && (ticket.draft || len(ticket.waitsFor) > 0 || ticket.row.RiskClass == wire.Irreversible):
			p.leaveUnassigned(ticket, "no agent may take a draft, a ticket that waits or one that needs consent")
		default:
			ticket.assigneeID = id
		}
	}
	return nil
}

// leaveUnassigned adds nothing to the description of an exported ticket, which is to come back as it was.
func (p *importPlan) leaveUnassigned(ticket *plannedTicket, why string) {
	if p.file.IsOwn() {
		p.note(ticket.row.number, why+", so it is unassigned.", ticket.row.assignee.Text)
		return
	}
	ticket.keep(ticket.row.assignee, why+", so the name is kept under the description.")
}
