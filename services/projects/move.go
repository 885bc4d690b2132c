package projects

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

func (v *visit) checkUpdate(in *wire.TicketUpdate) error {
	if err := v.checkStatus("status", &in.Status); err != nil {
		return err
	}
	if err := v.checkStatus("expectedStatus", &in.ExpectedStatus); err != nil {
		return err
	}
	if err := optional("priority", &in.Priority, wire.Priorities); err != nil {
		return err
	}
	switch {
	case in.AssignToSelf && in.Unassign:
		return api.Invalid("unassign", "Send assignToSelf or unassign, not both.")
	case in.Status == "" && in.Priority == "" && !in.AssignToSelf && !in.Unassign:
		return api.Errorf(http.StatusBadRequest, "Send at least one of: status, priority, assignToSelf, unassign.")
	}
	return nil
}

func (v *visit) updateTicket(ctx context.Context, in wire.TicketUpdate) (out wire.SavedTicket, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	if err != nil {
		return out, err
	}
	if err := v.checkUpdate(&in); err != nil {
		return out, err
	}
	if in.ExpectedStatus != "" && t.Status != in.ExpectedStatus && t.Status != in.Status {
		return out, wire.ErrConflict.New("%s has meanwhile moved to %s. Look at it again before you move it.",
			t.Key, v.project.Words(t.Status))
	}
	if err := v.expectHandoff(ctx, t, in.HandoffID); err != nil {
		return out, err
	}
	if in.AssignToSelf {
		if err := v.becomeAgent(ctx); err != nil {
			return out, err
		}
		if err := v.take(t); err != nil {
			return out, err
		}
	}
	if in.Status != "" && in.Status != t.Status {
		if err := v.requestMove(ctx, t, in.Status, in.ReviewHandoff); err != nil {
			return out, err
		}
	}
	if in.Unassign {
		if err := v.mayHandle(t); err != nil {
			return out, err
		}
		t.letGo()
		if _, err := v.releaseTicket(ctx, t); err != nil {
			return out, err
		}
	}
	t.Priority = cmp.Or(in.Priority, t.Priority)
	return v.saveIfChanged(ctx, t, "Updated a ticket")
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
	return wire.ErrTransition.New("%s cannot move from %s to %s. It can move to: %s.",
		t.Key, v.project.Words(t.Status), v.project.Words(to), strings.Join(words, ", ")).
		With(wire.Details{ValidTargets: targets})
}

// mayMove checks the transitions, and the caller's place.
func (v *visit) mayMove(t *ticket, to wire.Status) error {
	if err := v.checkTransition(t, to); err != nil {
		return err
	}
	switch {
	case t.Status == wire.InReview && to == wire.Done:
		return v.mayApprove(t)
	case t.Status == wire.InReview && v.agent.Role == wire.Evaluator:
		return nil
	}
	return v.mayHandle(t)
}

// requestMove moves a ticket if the transitions, the caller's place and the review mode all allow it.
func (v *visit) requestMove(ctx context.Context, t *ticket, to wire.Status, bundle *wire.ReviewHandoff) error {
	if err := v.mayMove(t, to); err != nil {
		return err
	}
	switch {
	case to == wire.InReview:
		if err := v.submitBundle(ctx, t, bundle); err != nil {
			return err
		}
	case to != wire.InProgress || v.person():
	case t.Status == wire.InReview:
		to = t.reworkColumn()
	default:
		if err := v.criteriaGate(t); err != nil {
			return err
		}
		if t.AssigneeID == "" && v.agent.Role == wire.Generator {
			t.AssigneeID, t.Assignee = v.agent.ID, v.agent.Name
		}
	}
	return v.move(ctx, t, to, "Moved to "+v.project.Words(to))
}

// move puts a ticket in a column, with all that follows from that. The caller saves it.
func (v *visit) move(ctx context.Context, t *ticket, to wire.Status, remark string) error {
	entry, err := v.log(ctx, t, wire.Entry{Type: wire.Moved, Content: remark})
	if err != nil {
		return err
	}
	from := t.Status
	t.Status = to
	if to == wire.InProgress && (from.Waiting() || from == wire.InReview) {
		t.roundFrom, t.begunFrom, t.stumbled, t.ownWorkOf = entry.Position, entry.Position, false, ""
	}
	if to.Waiting() && !from.Waiting() {
		t.letGo()
		t.Acknowledged, t.ownWorkOf = false, ""
	}
	if err := v.followColumn(ctx, t); err != nil {
		return err
	}
	switch {
	case to.Waiting() || to.Closed() || to == wire.InReview:
		return v.stopWork(ctx, t)
	case from == wire.InReview:
		return v.claimAgain(ctx, t)
	}
	return nil
}

// stopWork frees a ticket's files, and withdraws the notes about it.
func (v *visit) stopWork(ctx context.Context, t *ticket) error {
	if _, err := v.releaseTicket(ctx, t); err != nil {
		return err
	}
	return v.exec(ctx, `DELETE FROM notes n USING agents a WHERE a.id = n.agent_id AND a.project_id = $1 AND n.ticket_key = $2`,
		v.project.ID, t.Key)
}
