package projects

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// ownWork reports whether the review mode keeps the caller from approving. An agent's work is never its person's.
func (v *visit) ownWork(t *ticket) bool {
	switch {
	case v.project.ReviewMode == wire.Light:
		return false
	case v.person():
		return t.ownWorkOf == v.Account
	}
	return slices.Contains(t.workers, v.agent.ID)
}

func (v *visit) mayApprove(t *ticket) error {
	var refusal *api.Error
	switch {
	case v.ownWork(t):
		refusal = wire.ErrSelfApproval.New("You worked on %s, and under %s review someone else must approve it.",
			t.Key, v.project.ReviewMode)
	case v.person() || v.project.ReviewMode == wire.Light || v.agent.Role == wire.Evaluator || v.agent.Role == wire.Orchestrator:
		return nil
	default:
		refusal = api.Errorf(http.StatusForbidden,
			"A person, an evaluator or an orchestrator approves work, and your role is %s.", v.agent.Role)
	}
	return hinted(refusal, "AWAIT_REVIEW", wire.GetContext.Spec, "Leave it in review, and take another ticket.")
}

// expectHandoff refuses a decision about any handoff but the latest, if the caller says which it saw.
func (v *visit) expectHandoff(ctx context.Context, t *ticket, seen string) error {
	if seen = strings.TrimSpace(seen); seen == "" {
		return nil
	}
	last, err := v.lastHandoff(ctx, t)
	if err != nil {
		return err
	}
	if last == nil || !strings.EqualFold(last.ID, seen) {
		return wire.ErrConflict.New("%s was handed in again after you looked. Read the new handoff first.", t.Key)
	}
	return nil
}

// reworkColumn is where a ticket goes when it is sent back. If its agent is gone, it waits for another.
func (t *ticket) reworkColumn() wire.Status {
	if t.AssigneeID == "" && t.ownWorkOf == "" {
		return t.backlog()
	}
	return wire.InProgress
}

func checkReview(in *wire.ReviewRequest) error {
	if err := required("decision", &in.Decision, []string{wire.Approve, wire.SendBack}); err != nil {
		return err
	}
	if in.Decision == wire.SendBack {
		return requiredText("note", &in.Note)
	}
	return check.Paragraphs("note", &in.Note, maxText)
}

func (v *visit) review(ctx context.Context, in wire.ReviewRequest) (out wire.SavedTicket, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	if err != nil {
		return out, err
	}
	if err := checkReview(&in); err != nil {
		return out, err
	}
	if err := v.expectHandoff(ctx, t, in.HandoffID); err != nil {
		return out, err
	}
	if t.Status != wire.InReview {
		return v.savedTicket(t, true), v.decidedAlready(ctx, t, in)
	}
	if in.Note != "" {
		if _, err := v.comment(ctx, t, in.Note); err != nil {
			return out, err
		}
	}
	if in.Decision == wire.SendBack {
		return v.sendBack(ctx, t, in.Note)
	}
	if err := v.mayApprove(t); err != nil {
		return out, err
	}
	if err := v.move(ctx, t, wire.Done, "Approved"); err != nil {
		return out, err
	}
	return v.saveIfChanged(ctx, t, "Approved a ticket")
}

func (v *visit) sendBack(ctx context.Context, t *ticket, note string) (out wire.SavedTicket, err error) {
	// The ledger holds the note too, for any other agent that takes the ticket over.
	if err := v.move(ctx, t, t.reworkColumn(), abridge("Sent back: "+note)); err != nil {
		return out, err
	}
	if t.AssigneeID != "" {
		if err := v.leaveNote(ctx, t.AssigneeID, t.Key, note); err != nil {
			return out, err
		}
	}
	return v.saveIfChanged(ctx, t, "Sent a ticket back")
}

// decidedAlready refuses a review of a ticket that has left review, unless it went that very way with that very note.
func (v *visit) decidedAlready(ctx context.Context, t *ticket, in wire.ReviewRequest) error {
	var noted bool
	err := v.db.QueryRow(ctx, `
		SELECT $2 = '' OR EXISTS (
			SELECT FROM comments WHERE ticket_id = $1 AND text = $2
				AND created_at >= (SELECT created_at FROM handoffs WHERE ticket_id = $1 ORDER BY position DESC LIMIT 1))`,
		t.ID, in.Note).Scan(&noted)
	if err != nil {
		return fmt.Errorf("look for the review's note: %w", err)
	}
	if noted && (in.Decision == wire.Approve && t.Status == wire.Done || in.Decision == wire.SendBack && !t.Status.Closed()) {
		return nil
	}
	return wire.ErrConflict.New("%s is no longer waiting for review: it is now in the column %s.", t.Key, v.project.Words(t.Status))
}
