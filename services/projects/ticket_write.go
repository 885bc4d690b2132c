package projects

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

const (
	maxBatch         = 25
	maxAddedCriteria = 20
)

func (v *visit) needBrief() error {
	if !v.briefBlank {
		return nil
	}
	return hinted(wire.ErrBriefRequired.New("%s has no brief yet. Write the brief before the first ticket.", v.project.Name),
		"WRITE_BRIEF", wire.PatchBrief.Spec, "Draft the brief, confirm it with your person, and save it with mesh_brief_update.")
}

func (v *visit) createTicket(ctx context.Context, in wire.CreateTicketRequest) (out wire.Ticket, err error) {
	if err := v.needBrief(); err != nil {
		return out, err
	}
	if err := checkContent(&in.Content, 1); err != nil {
		return out, err
	}
	t := &ticket{Ticket: wire.Ticket{Content: in.Content, Status: wire.Backlog}}
	if err := v.placeInSprint(ctx, t, in.SprintID); err != nil {
		return out, err
	}
	err = v.save(ctx, t, "Created a ticket")
	return t.Ticket, err
}

func (v *visit) createBatch(ctx context.Context, in wire.BatchRequest) (out wire.Batch, err error) {
	if n := len(in.Tickets); n < 1 || n > maxBatch {
		return out, api.Invalid("tickets", "A batch has from 1 to %d tickets. This has %d.", maxBatch, n)
	}
	if err := v.needBrief(); err != nil {
		return out, err
	}
	out = wire.Batch{Created: []wire.Ticket{}, Errors: []wire.RowError{}}
	for i, row := range in.Tickets {
		var made wire.Ticket
		if err = rest.Decode(row.Raw, &row.NewTicket); err == nil {
			made, err = v.createTicket(ctx, wire.CreateTicketRequest{NewTicket: row.NewTicket})
		}
		switch {
		case err == nil:
			out.Created = append(out.Created, made)
		case api.HasStatus(err, http.StatusInternalServerError):
			return out, err
		default:
			out.Errors = append(out.Errors, wire.RowError{Index: i, Problem: wire.ProblemOf(v.service.Explain(ctx, err))})
		}
	}
	if n := len(out.Created); n > 1 {
		v.note(ctx, "Created tickets", fmt.Sprintf("%s to %s", out.Created[0].Key, out.Created[n-1].Key))
	}
	return out, nil
}

func (v *visit) editTicket(ctx context.Context, in wire.TicketEdit) (out wire.EditedTicket, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	if err != nil {
		return out, err
	}
	in.Title.Apply(&t.Title)
	in.Type.Apply(&t.Type)
	in.Description.Apply(&t.Description)
	in.RiskClass.Apply(&t.RiskClass)
	in.ExpectedFiles.Apply(&t.ExpectedFiles)
	in.AcceptanceCriteria.Apply(&t.AcceptanceCriteria)
	in.DoneDefinition.Apply(&t.DoneDefinition)
	in.VerificationCommand.Apply(&t.VerificationCommand)
	in.Tags.Apply(&t.Tags)
	in.Priority.Apply(&t.Priority)
	in.Points.Apply(&t.Points)
	// A person may clear the criteria, which has the agent propose its own.
	if err := checkContent(&t.Content, 0); err != nil {
		return out, err
	}
	if in.SprintID.Sent {
		if err := v.placeInSprint(ctx, t, in.SprintID.Value); err != nil {
			return out, err
		}
	}
	if out.Edited, err = in.Expected.Check(wire.ErrConflict, t.stored.Fields(), t.Fields()); err != nil {
		return out, err
	}
	t.Acknowledged = t.Acknowledged && slices.Equal(t.stored.AcceptanceCriteria, t.AcceptanceCriteria)
	saved, err := v.saveIfChanged(ctx, t, "Edited a ticket")
	out.Ticket, out.Effect = saved.Ticket, saved.Effect
	return out, err
}

func (v *visit) acknowledge(ctx context.Context, in wire.AcknowledgeRequest) (out wire.SavedTicket, err error) {
	const field = "additionalCriteria"
	t, err := v.ticket(ctx, in.TicketID)
	if err == nil {
		err = v.mayHandle(t)
	}
	if err != nil {
		return out, err
	}
	if len(in.AdditionalCriteria) > maxAddedCriteria {
		return out, api.Invalid(field, "Add %d criteria at most.", maxAddedCriteria)
	}
	var added []wire.Criterion
	for _, c := range in.AdditionalCriteria {
		criterion := wire.Criterion{Title: c.Title, Description: c.Description, Evidence: "none", Manual: true}
		if c.RequiresEvidence {
			criterion.Evidence = "ledger"
		}
		added = append(added, criterion)
	}
	if err := checkCriteria(field, &added, 0); err != nil {
		return out, err
	}
	for _, criterion := range added {
		// A repeat of the call adds nothing.
		if !slices.Contains(t.AcceptanceCriteria, criterion) {
			t.AcceptanceCriteria = append(t.AcceptanceCriteria, criterion)
		}
	}
	if len(t.AcceptanceCriteria) == 0 {
		return out, errAddCriteria(t)
	}
	if err := checkCriteria(field, &t.AcceptanceCriteria, 1); err != nil {
		return out, err
	}
	t.Acknowledged = true
	return v.saveIfChanged(ctx, t, "Acknowledged a ticket's criteria")
}
