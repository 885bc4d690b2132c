package projects

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/check"
)

func (v *visit) updateTicket(ctx context.Context, in wire.TicketUpdate) (out wire.Ticket, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	err = cmp.Or(err, v.checkStatus("status", &in.Status), v.checkStatus("expectedStatus", &in.ExpectedStatus), optional("priority", &in.Priority, wire.Priorities))
	switch {
	case err != nil:
		return out, err
	case in.AssignToSelf && in.Unassign:
		return out, api.Invalid("unassign", "Send assignToSelf or unassign, not both.")
	case in.Status == "" && in.Priority == "" && !in.AssignToSelf && !in.Unassign:
		return out, api.Errorf(http.StatusBadRequest, "Send at least one of: status, priority, assignToSelf, unassign.")
	case in.ExpectedStatus != "" && t.Status != in.ExpectedStatus && t.Status != in.Status:
		return out, wire.ErrConflict.New("%s has meanwhile moved to %s. Look at it again before you move it.", t.Key, v.project.Words(t.Status))
	case in.AssignToSelf:
		if err = v.becomeAgent(ctx); err == nil {
			err = v.take(t)
		}
	}
	if err == nil && in.Status != "" && in.Status != t.Status {
		err = v.requestMove(ctx, t, in.Status, in.ReviewHandoff)
	}
	if err == nil && in.Unassign {
		if err = v.mayHandle(t); err == nil {
			t.AssigneeID, t.Assignee = "", ""
			_, err = v.releaseTicket(ctx, t)
		}
	}
	if err != nil {
		return out, err
	}
	t.Priority = cmp.Or(in.Priority, t.Priority)
	return v.saved(ctx, t, "Updated a ticket")
}

func errHeld(t *ticket) error {
	return wire.ErrConflict.New("%s is held by %s. Pick another ticket.", t.Key, t.Assignee)
}

// take assigns a ticket to the caller's agent.
func (v *visit) take(t *ticket) error {
	if t.AssigneeID != "" && t.AssigneeID != v.agent.ID {
		return errHeld(t)
	}
	t.AssigneeID, t.Assignee = v.agent.ID, v.agent.Name
	return nil
}

// mayHandle keeps an agent off another's ticket, unless it is there to coordinate.
func (v *visit) mayHandle(t *ticket) error {
	if v.person() || v.agent.Role == wire.Orchestrator || t.AssigneeID == "" || t.AssigneeID == v.agent.ID {
		return nil
	}
	return errHeld(t)
}

func (v *visit) checkTransition(t *ticket, to wire.Status) error {
	targets := v.project.Targets(t.Status)
	if slices.Contains(targets, to) {
		return nil
	}
	var words []string
	for _, target := range targets {
		words = append(words, v.project.Words(target))
	}
	return wire.ErrTransition.New("%s cannot move from %s to %s. It can move to: %s.", t.Key, v.project.Words(t.Status), v.project.Words(to), strings.Join(words, ", ")).
		With(wire.Details{ValidTargets: targets})
}

// requestMove moves a ticket if the transitions, the caller's place and the review mode all allow it.
func (v *visit) requestMove(ctx context.Context, t *ticket, to wire.Status, bundle *wire.ReviewHandoff) error {
	if err := v.checkTransition(t, to); err != nil {
		return err
	}
	var err error
	switch {
	case t.Status == wire.InReview && to == wire.Done:
		err = v.mayApprove(t)
	case t.Status == wire.InReview && v.agent.Role == wire.Evaluator:
	default:
		err = v.mayHandle(t)
	}
	switch {
	case err != nil:
	case to == wire.InReview:
		err = v.submitBundle(ctx, t, bundle)
	case to == wire.InProgress && t.Status != wire.InReview && !v.person():
		if err = v.criteriaGate(t); t.AssigneeID == "" && v.agent.Role == wire.Generator {
			err = cmp.Or(err, v.take(t))
		}
	}
	if err != nil {
		return err
	}
	return v.move(ctx, t, to, "Moved to "+v.project.Words(to))
}

// move puts a ticket in a column, with all that follows from that. The caller saves it.
func (v *visit) move(ctx context.Context, t *ticket, to wire.Status, remark string) error {
	entry, err := v.log(ctx, t, wire.Entry{Type: wire.Moved, Content: remark})
	if err != nil {
		return err
	}
	if to == wire.InProgress && (t.Status.Waiting() || t.Status == wire.InReview) {
		t.roundFrom, t.begunFrom, t.stumbled = entry.Position, entry.Position, false
	}
	if to.Waiting() && !t.Status.Waiting() {
		t.AssigneeID, t.Assignee, t.Acknowledged = "", "", false
	}
	if t.Status = to; !to.Waiting() && !to.Closed() && to != wire.InReview {
		return nil
	}
	if _, err := v.releaseTicket(ctx, t); err != nil {
		return err
	}
	// A ticket that is reopened does not belong in a sprint that is over.
	if to.Waiting() && t.SprintID != nil {
		err = v.db.QueryRow(ctx, `SELECT CASE WHEN status <> 'closed' THEN id END FROM sprints WHERE id = $1`, *t.SprintID).Scan(&t.SprintID)
	}
	return cmp.Or(err, v.exec(ctx, `DELETE FROM notes n USING agents a WHERE a.id = n.agent_id AND a.project_id = $1 AND n.ticket_key = $2`, v.project.ID, t.Key))
}

func (v *visit) ownWork(t *ticket) bool {
	return v.project.ReviewMode != wire.Light && slices.Contains(t.workers, v.actor().ID)
}

func (v *visit) mayApprove(t *ticket) error {
	const wait = "Leave it in review, and take another ticket."
	switch {
	case v.ownWork(t):
		return hinted(wire.ErrSelfApproval.New("You worked on %s, and under %s review someone else must approve it.", t.Key, v.project.ReviewMode), "AWAIT_REVIEW", wire.GetContext.Spec, wait)
	case v.person() || v.project.ReviewMode == wire.Light || v.agent.Role == wire.Evaluator || v.agent.Role == wire.Orchestrator:
		return nil
	}
	return hinted(api.Errorf(http.StatusForbidden, "A person, an evaluator or an orchestrator approves work, and your role is %s.", v.agent.Role), "AWAIT_REVIEW", wire.GetContext.Spec, wait)
}

func (v *visit) review(ctx context.Context, in wire.ReviewRequest) (out wire.Ticket, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	if err = cmp.Or(err, required("decision", &in.Decision, []string{wire.Approve, wire.SendBack}), check.Paragraphs("note", &in.Note, maxText)); err != nil {
		return out, err
	}
	last, err := v.lastHandoff(ctx, t)
	to, remark, action := wire.Done, "Approved", "Approved a ticket"
	switch {
	case err != nil:
	case t.Status != wire.InReview:
		err = wire.ErrConflict.New("%s is no longer waiting for review: it is now in the column %s.", t.Key, v.project.Words(t.Status))
	case in.HandoffID != "" && (last == nil || last.ID != in.HandoffID):
		err = wire.ErrConflict.New("%s was handed in again after you looked. Read the new handoff first.", t.Key)
	case in.Decision == wire.Approve:
		err = v.mayApprove(t)
	default:
		// The ledger holds the note too, for any other agent that takes the ticket over.
		to, remark, action = wire.InProgress, abridge("Sent back: "+in.Note), "Sent a ticket back"
		if err = requiredText("note", &in.Note); err == nil && t.AssigneeID != "" {
			err = v.leaveNote(ctx, t.AssigneeID, t.Key, in.Note)
		}
	}
	if err == nil && in.Note != "" {
		_, err = v.comment(ctx, t, in.Note)
	}
	if err == nil {
		err = v.move(ctx, t, to, remark)
	}
	if err != nil {
		return out, err
	}
	return v.saved(ctx, t, action)
}
