package projects

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const completeHint = "A draft cannot be begun. Read it and the code, then add what it lacks with mesh_ticket_complete."

const paragraphBreak = "\n\n"

// completionRules are those of a new ticket, but for what was stored too long.
func (t *ticketState) completionRules() contentRules {
	return contentRules{minCriteria: 1, appends: true, stored: t.loaded.Content}
}

func (t *ticketState) missingFields() []string {
	content := t.Content
	faults, _ := t.completionRules().faults(&content)
	return faults.fields
}

func draftGate(ticket *ticketState) error {
	if !ticket.Draft {
		return nil
	}
	return wire.ErrDraft.New("%s is a draft, so work on it cannot begin until it is completed.", ticket.Key).With(wire.Details{
		Missing:  ticket.missingFields(),
		Recovery: recovery("COMPLETE_DRAFT", wire.CompleteDraft.Spec, "Add what it lacks with mesh_ticket_complete, then try again."),
	})
}

func (c *projectCall) completeDraft(ctx context.Context, in wire.CompleteRequest) (wire.SavedTicket, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	in.ExpectedFiles = allRelativeTo(c.root, in.ExpectedFiles)
	if !ticket.Draft {
		return c.repeatCompletion(ticket, in.Additions)
	}
	added, err := whatIsNew(ticket.Content, in.Additions)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	if err := c.mayComplete(ctx, ticket); err != nil {
		return wire.SavedTicket{}, err
	}
	ticket.Content, ticket.Draft = withAdditions(ticket.Content, added), false
	if err := ticket.completionRules().check(&ticket.Content); err != nil {
		return wire.SavedTicket{}, err
	}
	if err := c.recordCompletion(ctx, ticket, added); err != nil {
		return wire.SavedTicket{}, err
	}
	return c.saveIfChanged(ctx, ticket, "Completed a draft")
}

// repeatCompletion answers for a ticket that is no draft. It is no error if the ticket has all that was sent.
func (c *projectCall) repeatCompletion(ticket *ticketState, sent wire.Additions) (wire.SavedTicket, error) {
	added, err := whatIsNew(ticket.Content, sent)
	if err != nil || !reflect.DeepEqual(added, wire.Additions{}) {
		return wire.SavedTicket{}, withRecovery(wire.ErrConflict.New("%s is not a draft, so nothing was added.", ticket.Key),
			"ASK_A_PERSON", wire.AddComment.Spec, "Read it again. Propose any change with mesh_comment: a person can edit the ticket.")
	}
	return c.savedTicket(ticket, api.Effect{Unchanged: true}), nil
}

func (c *projectCall) mayComplete(ctx context.Context, ticket *ticketState) error {
	if ticket.Status.Closed() {
		return wire.ErrConflict.New("%s is %s, so it needs no completing.", ticket.Key, ticket.Status)
	}
	if err := c.requireBrief(); err != nil {
		return err
	}
	// Any addition makes a decision lapse, and an agent must not undo a decline.
	consent, err := c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return err
	}
	if consent != nil && consent.State == wire.Declined && !c.isPerson() {
		return errDeclined(consent, ticket.Key)
	}
	return nil
}

// whatIsNew tidies what is offered for a draft, and leaves out what the draft says already. It refuses what would replace that.
func whatIsNew(draft wire.Content, offered wire.Additions) (wire.Additions, error) {
	tidied := withAdditions(wire.Content{Title: "Any title"}, offered)
	if err := (contentRules{draft: true, appends: true, stored: draft}).check(&tidied); err != nil {
		return wire.Additions{}, err
	}
	var added wire.Additions
	var faults fieldFaults
	// A text that is too short for a ticket may be made longer, or the draft could never be completed.
	fill := func(field, own, offered string, least int) string {
		isExtended := utf8.RuneCountInString(own) < least && strings.HasPrefix(offered, own)
		switch {
		case offered == "" || offered == own:
			return ""
		case own != "" && !isExtended:
			faults.add(errWouldReplace(field, own, least))
		}
		return offered
	}
	added.Type = fill("type", draft.Type, tidied.Type, 0)
	added.DoneDefinition = fill("doneDefinition", draft.DoneDefinition, tidied.DoneDefinition, wire.MinDoneDefinition)
	added.VerificationCommand = fill("verificationCommand", draft.VerificationCommand, tidied.VerificationCommand, wire.MinVerification)

	// RiskClasses runs from the lowest risk to the highest.
	switch rise := slices.Index(wire.RiskClasses, tidied.RiskClass) - slices.Index(wire.RiskClasses, draft.RiskClass); {
	case rise > 0:
		added.RiskClass = tidied.RiskClass
	case rise < 0 && tidied.RiskClass != "":
		faults.add(api.Invalid("riskClass", "The riskClass is %s, which only a person's edit can lower. Leave it out.", draft.RiskClass))
	}
	added.Description = newParagraphs(draft.Description, tidied.Description)
	added.ExpectedFiles = append(added.ExpectedFiles, filesExcept(tidied.ExpectedFiles, draft.ExpectedFiles)...)
	for _, criterion := range tidied.AcceptanceCriteria {
		if !slices.Contains(draft.AcceptanceCriteria, criterion) {
			added.AcceptanceCriteria = append(added.AcceptanceCriteria, criterion)
		}
	}
	return added, faults.refusal(wire.Suggested{})
}

func errWouldReplace(field, own string, least int) error {
	if utf8.RuneCountInString(own) < least {
		return api.Invalid(field, "The %s is %q, which is too short. Send one that starts with it.", field, own)
	}
	return api.Invalid(field, "The %s is %q already, which only a person's edit can replace. Leave it out.", field, own)
}

// newParagraphs is an offered description without the draft's own, which an agent may well repeat before it adds to it.
func newParagraphs(own, offered string) string {
	if rest, repeats := strings.CutPrefix(offered, own+"\n"); repeats {
		offered = strings.TrimSpace(rest)
	}
	if strings.Contains(own, offered) {
		return ""
	}
	return offered
}

func withAdditions(content wire.Content, added wire.Additions) wire.Content {
	content.Type = cmp.Or(added.Type, content.Type)
	content.RiskClass = cmp.Or(added.RiskClass, content.RiskClass)
	content.DoneDefinition = cmp.Or(added.DoneDefinition, content.DoneDefinition)
	content.VerificationCommand = cmp.Or(added.VerificationCommand, content.VerificationCommand)
	content.ExpectedFiles = slices.Concat(content.ExpectedFiles, added.ExpectedFiles)
	content.AcceptanceCriteria = slices.Concat(content.AcceptanceCriteria, added.AcceptanceCriteria)
	if content.Description != "" && added.Description != "" {
		content.Description += paragraphBreak
	}
	content.Description += added.Description
	return content
}

// recordCompletion keeps what was added for the ticket's page, and says in the ledger that it was.
func (c *projectCall) recordCompletion(ctx context.Context, ticket *ticketState, added wire.Additions) error {
	entry, err := c.appendEntry(ctx, ticket, wire.Entry{Type: wire.Moved, Content: "Completed the draft"})
	if err != nil {
		return err
	}
	completion := wire.Completion{By: c.author().Name, ByAgent: !c.isPerson(), At: entry.CreatedAt.UTC(), Added: added}
	return postgres.Exec(ctx, c.db, "keep what was added to the draft", `UPDATE tickets SET completion = @completion WHERE id = @id`,
		postgres.Args{"id": ticket.ID, "completion": completion})
}
