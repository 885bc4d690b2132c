package projects

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// detailRows is how many of its latest entries and comments come with a ticket.
const detailRows = 100

// ticket is a ticket with what its gates remember. The table's comments explain those fields.
type ticket struct {
	wire.Ticket
	// stored is the ticket as it was loaded.
	stored                wire.Ticket
	workers, claimedFiles []string
	ownWorkOf, sprintName string
	roundFrom, begunFrom  int64
	stumbled              bool
}

func (t *ticket) standing() wire.Standing {
	return wire.Standing{ID: t.ID, Key: t.Key, Title: t.Title, Status: t.Status}
}

func (t *ticket) addWorker(id string) {
	if !slices.Contains(t.workers, id) {
		t.workers = append(t.workers, id)
	}
}

// letGo takes the ticket from its agent.
func (t *ticket) letGo() { t.AssigneeID, t.Assignee, t.claimedFiles = "", "", nil }

// ticket loads one by its UUID, or by its key in any letter case.
func (v *visit) ticket(ctx context.Context, ref string) (*ticket, error) {
	if ref = strings.TrimSpace(ref); ref == "" {
		return nil, api.Invalid("ticketId", "Name the ticket by its id or its key.")
	}
	which, value := `t.id = $2`, any(asID(ref))
	if digits, ok := strings.CutPrefix(strings.ToUpper(ref), v.project.Key+"-"); ok {
		if number, err := strconv.ParseInt(digits, 10, 32); err == nil {
			which, value = `t.number = $2`, number
		}
	}
	t := &ticket{}
	err := v.db.QueryRow(ctx, `
		SELECT t.id, key, title, type, description, risk_class, expected_files, criteria, done_definition, verification, tags, priority, points, status, sprint_id,
			coalesce(a.id::text, ''), coalesce(a.name, ''), acknowledged, created_by, created_at, updated_at, workers, round_from, begun_from, stumbled,
			claimed_files, own_work_of, coalesce((SELECT name FROM sprints WHERE id = t.sprint_id), '')
		FROM tickets t LEFT JOIN agents a ON a.id = t.assignee_id WHERE t.project_id = $1 AND `+which, v.project.ID, value,
	).Scan(&t.ID, &t.Key, &t.Title, &t.Type, &t.Description, &t.RiskClass, &t.ExpectedFiles, &t.AcceptanceCriteria, &t.DoneDefinition, &t.VerificationCommand,
		&t.Tags, &t.Priority, &t.Points, &t.Status, &t.SprintID, &t.AssigneeID, &t.Assignee, &t.Acknowledged, &t.CreatedBy, &t.CreatedAt, &t.UpdatedAt,
		&t.workers, &t.roundFrom, &t.begunFrom, &t.stumbled, &t.claimedFiles, &t.ownWorkOf, &t.sprintName)
	t.stored = t.Ticket
	return t, postgres.IfMissing(err, api.Errorf(http.StatusNotFound, "%s has no ticket %.60q.", v.project.Name, ref).At("ticketId"))
}

// save writes a ticket whole, new or not. The project's lock keeps that from undoing anyone's change.
func (v *visit) save(ctx context.Context, t *ticket, action string) error {
	const columns = `title, type, description, risk_class, expected_files, criteria, done_definition, verification, tags, priority, points, folded,
		status, sprint_id, assignee_id, acknowledged, workers, round_from, begun_from, stumbled, claimed_files, own_work_of`
	const values = `$1, $2, $3, $4, $5, $6, $7, $8, coalesce($9::text[], '{}'), $10, $11, $12, $13, $14, $15, $16, coalesce($17::text[], '{}'), $18, $19, $20,
		coalesce($21::text[], '{}'), $22`
	var number int
	if t.ID == "" {
		if err := v.db.QueryRow(ctx, `SELECT coalesce(max(number), 0) + 1 FROM tickets WHERE project_id = $1`, v.project.ID).Scan(&number); err != nil {
			return err
		}
		t.Key, t.CreatedBy = v.project.Key+"-"+strconv.Itoa(number), v.actor().Name
	}
	v.note(ctx, action, t.Key)
	words := slices.Concat([]string{t.Key, t.Title, t.Description}, t.Tags, t.ExpectedFiles)
	args := []any{t.Title, t.Type, t.Description, t.RiskClass, t.ExpectedFiles, t.AcceptanceCriteria, t.DoneDefinition, t.VerificationCommand, t.Tags, t.Priority, t.Points,
		fold.Text(strings.Join(words, " ")), t.Status, t.SprintID, asID(t.AssigneeID), t.Acknowledged, t.workers, t.roundFrom, t.begunFrom, t.stumbled,
		t.claimedFiles, t.ownWorkOf}
	if t.ID == "" {
		return v.db.QueryRow(ctx, `INSERT INTO tickets (`+columns+`, project_id, number, key, created_by) VALUES (`+values+`, $23, $24, $25, $26) RETURNING id, created_at, updated_at`,
			append(args, v.project.ID, number, t.Key, t.CreatedBy)...).Scan(&t.ID, &t.CreatedAt, &t.UpdatedAt)
	}
	return v.db.QueryRow(ctx, `UPDATE tickets SET (`+columns+`) = (`+values+`), updated_at = now() WHERE id = $23 RETURNING updated_at`, append(args, t.ID)...).Scan(&t.UpdatedAt)
}

// saveIfChanged answers with a ticket, having saved it unless it is as it was loaded.
func (v *visit) saveIfChanged(ctx context.Context, t *ticket, action string) (wire.SavedTicket, error) {
	if reflect.DeepEqual(t.Ticket, t.stored) {
		return v.savedTicket(t, true), nil
	}
	if err := v.save(ctx, t, action); err != nil {
		return wire.SavedTicket{}, fmt.Errorf("save the ticket: %w", err)
	}
	return v.savedTicket(t, false), nil
}

func (v *visit) savedTicket(t *ticket, unchanged bool) wire.SavedTicket {
	return wire.SavedTicket{Ticket: t.Ticket, Column: v.project.Heading(t.Status), Effect: api.Effect{Unchanged: unchanged}}
}

func (v *visit) getTicket(ctx context.Context, in wire.TicketRequest) (out wire.TicketDetail, err error) {
	t, err := v.ticket(ctx, cmp.Or(strings.TrimSpace(in.Key), in.ID))
	if err != nil {
		return out, err
	}
	out.Ticket, out.OwnWork, out.SprintName = t.Ticket, v.ownWork(t), t.sprintName
	if out.Handoff, err = v.lastHandoff(ctx, t); err != nil {
		return out, err
	}
	// What was handed in before is no evidence for work that has been taken up again.
	var report wire.Report
	if out.Handoff != nil && (t.Status == wire.InReview || t.Status == wire.Done) {
		report = out.Handoff.Report
	}
	if out.Evidence, err = v.evidence(ctx, t, report); err != nil {
		return out, err
	}
	if out.Claims, err = v.claimsWhere(ctx, `c.ticket_id = $2 ORDER BY c.folded`, t.ID); err != nil {
		return out, err
	}
	if in.IncludeLedger == nil || *in.IncludeLedger {
		if out.Ledger, err = v.entries(ctx, detailRows, `ticket_id = $2`, t.ID); err != nil {
			return out, err
		}
		slices.Reverse(out.Ledger)
	}
	if in.IncludeComments {
		out.Comments, err = postgres.Collect(ctx, v.db, commentTargets, `SELECT id, author, text, created_at FROM comments WHERE ticket_id = $1 ORDER BY created_at DESC LIMIT $2`, t.ID, detailRows)
		slices.Reverse(out.Comments)
	}
	return out, err
}

func commentTargets(c *wire.Comment) []any { return []any{&c.ID, &c.Author, &c.Text, &c.CreatedAt} }

func (v *visit) addComment(ctx context.Context, in wire.CommentRequest) (out wire.Comment, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	if err = cmp.Or(err, requiredText("text", &in.Text)); err != nil {
		return out, err
	}
	v.note(ctx, "Commented on a ticket", t.Key)
	return v.comment(ctx, t, in.Text)
}

func (v *visit) comment(ctx context.Context, t *ticket, text string) (out wire.Comment, err error) {
	err = v.db.QueryRow(ctx, `INSERT INTO comments (ticket_id, author, text) VALUES ($1, $2, $3) RETURNING id, author, text, created_at`,
		t.ID, v.actor().Name, text).Scan(commentTargets(&out)...)
	return out, err
}
