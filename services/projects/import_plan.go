package projects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

const sampledRows = 5

// importPlan is what a file would add to the project as it is now.
// Making one leaves the rows as they were, since a transaction may be retried.
type importPlan struct {
	*importRows
	findings
	projectKey string
	// numbers has the ticket of each row, old or new. The new ones are added, from firstNumber on.
	numbers     map[*importRow]int
	added       []*plannedTicket
	firstNumber int
	// source is as in ticket_origins, and fromHere says that some rows were exported from this project.
	source, lookalikes int
	fromHere           bool
	// needsBrief is the refusal of tickets that are no drafts, in a project with no brief.
	needsBrief error
}

// plannedTicket is a row that is new.
type plannedTicket struct {
	row        *importRow
	number     int
	status     wire.Status
	draft      bool
	sprintID   *string
	assigneeID *string
	waitsFor   []int
	kept       []keptCell
}

func (t *plannedTicket) keep(cell ticketfile.Cell, why string) {
	t.kept = append(t.kept, keptCell{Cell: cell, why: why})
}

// description is the row's own, and under it whatever has no other place.
func (t *plannedTicket) description() string {
	if len(t.kept) == 0 {
		return t.row.Description
	}
	var parts []string
	if t.row.Description != "" {
		parts = append(parts, t.row.Description, "---")
	}
	for _, cell := range t.kept {
		parts = append(parts, cell.Heading+": "+cell.Text)
	}
	return strings.Join(parts, "\n\n")
}

func (c *projectCall) planImport(ctx context.Context, rows *importRows) (*importPlan, error) {
	p := &importPlan{importRows: rows, findings: rows.clone(), projectKey: c.project.Key, numbers: map[*importRow]int{}}
	own, err := c.findOwn(ctx, rows.rows)
	if err != nil {
		return nil, err
	}
	earlier, err := c.findEarlier(ctx, rows.rows)
	if err != nil {
		return nil, err
	}
	p.firstNumber, err = c.nextTicketNumber(ctx)
	if err != nil {
		return nil, err
	}
	sprints, err := c.listSprints(ctx, api.None{})
	if err != nil {
		return nil, err
	}

	p.match(own, earlier)
	p.source = cmp.Or(p.source, p.firstNumber)
	for _, row := range rows.rows {
		if p.numbers[row] == 0 {
			p.numbers[row] = p.firstNumber + len(p.added)
			p.added = append(p.added, &plannedTicket{row: row, number: p.numbers[row], status: row.status, kept: slices.Clip(row.kept)})
		}
	}
	p.link(own, earlier)
	p.putInSprints(sprints.Sprints)
	for _, ticket := range p.added {
		ticket.draft = !ticket.isComplete()
		if !ticket.draft && p.needsBrief == nil {
			p.needsBrief = c.requireBrief()
		}
	}
	if err := c.assignImported(ctx, p); err != nil {
		return nil, err
	}
	for _, ticket := range p.added {
		p.noteKept(ticket)
	}
	return p, c.requireRoom(p)
}

// putInSprints plans an open ticket in the open sprint that its row names last. No sprint is made.
func (p *importPlan) putInSprints(sprints []wire.Sprint) {
	open := map[string]*string{}
	for _, sprint := range slices.Backward(sprints) {
		if sprint.ClosedAt == nil {
			open[fold.Text(sprint.Name)] = &sprint.ID
		}
	}
	for _, ticket := range p.added {
		named := ticket.row.sprints
		if last := len(named) - 1; last >= 0 && ticket.status == wire.Backlog {
			if ticket.sprintID = open[fold.Text(named[last].Text)]; ticket.sprintID != nil {
				ticket.status, named = wire.SprintBacklog, named[:last]
			}
		}
		if len(named) > 0 && p.file.IsOwn() {
			p.note(ticket.row.number, "it is closed, or its sprint is not open here, so it is in no sprint.", named[0].Text)
			continue
		}
		for _, cell := range named {
			ticket.keep(cell, "its sprint is past or is not planned here"+keptInstead)
		}
	}
}

// isComplete reports whether a ticket keeps the rules of one that is no draft.
func (t *plannedTicket) isComplete() bool {
	content, minCriteria, said := t.row.Content, 1, t.row.wantsDraft
	if said != nil && *said || content.Description == "" {
		return false
	}
	if said != nil {
		// A person may have cleared them.
		minCriteria = 0
	}
	// An imported description may have any length.
	content.Description = content.Title
	return checkContent(&content, minCriteria) == nil
}

func (p *importPlan) noteKept(ticket *plannedTicket) {
	for _, cell := range ticket.kept {
		if cell.why != "" {
			p.note(ticket.row.number, cell.why, cell.Text)
		}
	}
	if said := ticket.row.wantsDraft; said != nil && !*said && ticket.draft {
		p.note(ticket.row.number, "it does not keep a ticket's rules, so it becomes a draft.")
	}
}

// refusal is nil if the plan can be carried out.
func (p *importPlan) refusal() error {
	if err := p.findings.refusal(); err != nil {
		return err
	}
	return p.needsBrief
}

func (p *importPlan) report() wire.Imported {
	out := wire.Imported{
		Format: p.file.Format, Rows: p.total, Added: len(p.added), Known: len(p.rows) - len(p.added) + p.repeated, Skipped: p.skipped,
		Lookalikes: p.lookalikes, Columns: append([]wire.Mapping{}, p.file.Mapped...),
		Statuses: p.file.Statuses.Mapped, Priorities: p.file.Priorities.Mapped, Types: p.file.Types.Mapped,
		Sample: []wire.ImportedRow{}, Notes: p.listNotes(), Problems: p.listProblems(),
		Effect: api.Effect{Unchanged: len(p.added) == 0},
	}
	if p.needsBrief != nil {
		out.Problems = append(out.Problems, p.needsBrief.Error()+" Only drafts need none, and this file has complete tickets.")
	}
	if p.file.Above > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("What stands above the headings is left out (rows with text: %d).", p.file.Above))
	}
	for _, ticket := range p.added {
		if !ticket.status.Waiting() {
			out.Closed++
		} else if ticket.draft {
			out.Drafts++
		}
		if row := ticket.row; len(out.Sample) < sampledRows {
			out.Sample = append(out.Sample, wire.ImportedRow{
				Row: row.number, SourceKey: row.sourceKey, Title: row.Title,
				Status: ticket.status, Priority: row.Priority, Draft: ticket.draft,
			})
		}
	}
	return out
}
