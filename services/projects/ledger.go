package projects

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// appendEntry stores an entry, about a ticket unless that is nil. It returns the entry with its id, position and time.
func (c *projectCall) appendEntry(ctx context.Context, ticket *ticketState, entry wire.Entry) (wire.Entry, error) {
	var ticketID, ticketKey string
	if ticket != nil {
		ticketID, ticketKey = ticket.ID, ticket.Key
	}
	entry = withoutSecrets(entry)
	author := c.author().Name
	searchable := strings.Join([]string{ticketKey, author, entry.Content, entry.FileRef, entry.Payload.Rationale}, " ")
	stored, err := postgres.Row[wire.Entry](ctx, c.db, "add a ledger entry", `
		INSERT INTO ledger (
			project_id, ticket_id, ticket_key, agent_id, author, type, content, result, file_ref, rationale, severity, folded,
			session_id, session_owner
		) VALUES (
			@project, @ticket, @ticket_key, @agent, @author, @type, @content, @result, @file_ref, @rationale, @severity, @folded,
			@session, CASE WHEN @session <> '' THEN @account ELSE '' END
		) RETURNING id, position, created_at`,
		postgres.Args{
			"project": c.project.ID, "ticket": asID(ticketID), "ticket_key": ticketKey, "agent": asID(c.agent.ID), "author": author,
			"type": entry.Type, "content": entry.Content, "result": entry.Result, "file_ref": entry.FileRef,
			"rationale": entry.Payload.Rationale, "severity": entry.Payload.Severity, "folded": fold.Text(searchable),
			"session": c.session, "account": c.Account,
		})
	if err != nil {
		return wire.Entry{}, err
	}
	entry.ID, entry.Position, entry.CreatedAt = stored.ID, stored.Position, stored.CreatedAt
	return entry, nil
}

func checkEntryType(entryType *string, allowed []string) error {
	*entryType = strings.ToUpper(strings.TrimSpace(*entryType))
	if !slices.Contains(allowed, *entryType) {
		return api.Invalid("type", "The type must be one of: %s.", strings.Join(wire.EntryTypes, ", "))
	}
	return nil
}

func checkEntry(in *wire.EntryRequest) error {
	in.Result = snakeCase(in.Result)
	if in.Result == wire.NotStated {
		// A result that is not stated is looked for in the content.
		in.Result = ""
	}
	if err := optionalOneOf("result", &in.Result, []wire.Result{wire.Passed, wire.Failed}); err != nil {
		return err
	}
	if err := checkEntryType(&in.Type, wire.EntryTypes); err != nil {
		return err
	}
	if err := requiredText("content", &in.Content); err != nil {
		return err
	}
	if err := checkFile("fileRef", &in.FileRef); err != nil {
		return err
	}
	if err := check.Paragraphs("rationale", &in.Payload.Rationale, wire.MaxText); err != nil {
		return err
	}
	in.Payload.Severity = cmp.Or(in.Payload.Severity, in.Severity)
	if err := optionalOneOf("severity", &in.Payload.Severity, wire.Severities); err != nil {
		return err
	}
	if in.Type == wire.Decision && in.Payload.Rationale == "" {
		return withRecovery(wire.ErrIncomplete.New("A DECISION needs its rationale.").At("rationale"),
			"ADD_RATIONALE", wire.AddEntry.Spec, "Say why: as rationale to mesh_ledger_add, or as payload.rationale over REST.")
	}
	return nil
}

func (c *projectCall) addEntry(ctx context.Context, in wire.EntryRequest) (wire.Logged, error) {
	in.FileRef = relativeTo(c.root, in.FileRef)
	if err := checkEntry(&in); err != nil {
		return wire.Logged{}, err
	}
	ticket, err := c.findEntryTicket(ctx, in)
	if err != nil {
		return wire.Logged{}, err
	}
	entry := wire.Entry{Type: in.Type, Content: in.Content, FileRef: in.FileRef, Payload: in.Payload}
	if in.Type == wire.Tested {
		entry.Result = cmp.Or(in.Result, resultOf(in.Content))
		entry.Content = redactTest(in.Content)
	}
	entry, err = c.appendEntry(ctx, ticket, entry)
	if err != nil {
		return wire.Logged{}, err
	}
	if err := c.followEntry(ctx, ticket, entry); err != nil {
		return wire.Logged{}, err
	}
	c.audit(ctx, "Added to the ledger", in.Type+" entry")

	out := wire.Logged{ID: entry.ID, CreatedAt: entry.CreatedAt, Result: entry.Result}
	if ticket != nil {
		out.TicketKey = ticket.Key
	}
	if in.Type == wire.Alert && in.Payload.Severity == wire.Critical {
		out.NextAction = "You are suspended and your files are free. Stop, and tell your person. A lead can reinstate you."
		return out, c.suspend(ctx, c.agent.ID, "It raised a critical alert.")
	}
	out.NextAction, err = c.nextActionOn(ctx, ticket, nextActionAfter(entry))
	if err != nil {
		return wire.Logged{}, err
	}
	out.Warnings, err = c.entryWarnings(ctx, ticket, in.FileRef)
	return out, err
}

// findEntryTicket is nil for an entry about no ticket. Only a generator has sessions, and it must name one.
func (c *projectCall) findEntryTicket(ctx context.Context, in wire.EntryRequest) (*ticketState, error) {
	switch {
	case c.agent.Role == wire.Generator:
		return c.findSessionTicket(ctx, in.TicketID)
	case in.TicketID != "":
		return c.findTicket(ctx, in.TicketID)
	default:
		return nil, nil
	}
}

// What comes after an entry when all is well.
const (
	carryOn       = "Carry on, and log the next step."
	handOffIfDone = "If every criterion holds, call mesh_handoff."
)

func nextActionAfter(entry wire.Entry) string {
	switch {
	case entry.Result == wire.Failed:
		return "This is recorded as a failure. Mend it and test again. If it passed, log it with result: passed."
	case entry.Type == wire.Tested:
		return handOffIfDone
	case entry.Type == wire.Blocker:
		return "People have been told. If you cannot go on, set the ticket's status to blocked with mesh_ticket_update."
	default:
		return carryOn
	}
}

// entryWarnings tell an agent that it has logged work on a ticket or a file that is not its own.
func (c *projectCall) entryWarnings(ctx context.Context, ticket *ticketState, file string) ([]string, error) {
	var warnings []string
	var ticketID string
	if ticket != nil {
		ticketID = ticket.ID
		if c.agent.Role == wire.Generator && (ticket.Status != wire.InProgress || !c.isOwn(ticket.AssigneeID, ticket.Terminal)) {
			warnings = append(warnings, ticket.Key+" is not in progress under you.")
		}
	}
	if file == "" {
		return warnings, nil
	}
	held, err := c.heldClaims(ctx)
	if err != nil {
		return nil, err
	}
	for _, claim := range c.conflicts(held, ticketID, []string{file}) {
		warnings = append(warnings, claim.File+" is claimed by "+claim.Agent+".")
	}
	return warnings, nil
}
