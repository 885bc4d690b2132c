package projects

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/sheet"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

// exportBatch is how many rows an export holds at once. It holds no connection while they are sent.
const exportBatch = 500

var exportedColumns = []string{
	"Key", "Title", "Status", "Draft", "Type", "Priority", "Points", "Tags", "Description", "Risk", "Expected files", "Acceptance criteria",
	"Done means", "Verification command", "Waits for", "Sprint", "Source key", "Source link", "Assignee", "Created by", "Created",
	"Updated", "Closed", "Meshdeck ID",
}

type exportedTicket struct {
	wire.ExportedTicket
	Number              int
	SprintName, FirstID string
}

// eachTicket visits all of the project's, in the order of their numbers.
func (c *projectCall) eachTicket(ctx context.Context, visit func(exportedTicket) error) error {
	return inBatches(visit, func(last exportedTicket) ([]exportedTicket, error) {
		return postgres.Rows[exportedTicket](ctx, c.db, "read tickets to export", `
			SELECT id, number, key, title, type, description, risk_class, expected_files, criteria AS acceptance_criteria, done_definition,
				verification AS verification_command, tags, priority, points, status, draft, source_key, source_url, sprint_id,
				created_by, created_at, updated_at, closed_at,
				coalesce((SELECT name FROM sprints WHERE id = t.sprint_id), '') AS sprint_name,
				coalesce((SELECT name FROM agents WHERE id = t.assignee_id), '') AS assignee,
				coalesce((SELECT author FROM ticket_origins WHERE ticket_id = t.id), '') AS source_author,
				coalesce((SELECT first_id FROM ticket_origins WHERE ticket_id = t.id), id) AS first_id,
				ARRAY(
					SELECT awaited.key FROM ticket_waits w,
						LATERAL (SELECT key, number FROM tickets WHERE id = w.waits_for OFFSET 0) awaited
					WHERE w.ticket_id = t.id ORDER BY awaited.number
				) AS waits_for,
				(
					SELECT json_build_object('state', state, 'author', author, 'note', note, 'at', decided_at)
					FROM consents WHERE ticket_id = t.id
				) AS decision
			FROM tickets t WHERE project_id = @project AND number > @after ORDER BY number LIMIT @limit`,
			postgres.Args{"project": c.project.ID, "after": last.Number, "limit": exportBatch})
	})
}

// inBatches visits what next returns until that is nothing. Next is given the last row, which at first is zero.
func inBatches[T any](visit func(T) error, next func(last T) ([]T, error)) error {
	var last T
	for {
		rows, err := next(last)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return nil
		}
		for _, last = range rows {
			if err := visit(last); err != nil {
				return err
			}
		}
	}
}

func (c *projectCall) writeTicketsCSV(ctx context.Context, w io.Writer) error {
	return sheet.Write(w, exportedColumns, ticketfile.ShowHidden, func(add sheet.AddRow) error {
		return c.eachTicket(ctx, func(t exportedTicket) error {
			draft := "no"
			if t.Draft {
				draft = "yes"
			}
			return add(
				t.Key, t.Title, string(t.Status), draft, t.Type, t.Priority, strconv.Itoa(t.Points), sheet.JoinList(t.Tags), t.Description,
				t.RiskClass, sheet.JoinList(t.ExpectedFiles), ticketfile.WriteCriteria(t.AcceptanceCriteria), t.DoneDefinition,
				t.VerificationCommand, sheet.JoinList(t.WaitsFor), t.SprintName, t.SourceKey, t.SourceURL, t.Assignee,
				cmp.Or(t.SourceAuthor, t.CreatedBy), dateCell(&t.CreatedAt), dateCell(&t.UpdatedAt), dateCell(t.ClosedAt), t.FirstID)
		})
	})
}

func dateCell(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(time.DateTime)
}
