package projects

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// ticketState is a ticket with what its gates remember: a row of the view ticket_details.
// A call loads one, changes its fields, and saves it.
type ticketState struct {
	wire.Ticket
	ProjectID  string
	Number     int
	SprintName string
	// WorkedBy is the agents that worked on it, and so may not approve it.
	WorkedBy []string
	// OwnWorkOf is the person who handed in, as their own, the work that is in review.
	OwnWorkOf string
	// ClaimedFiles is every file that its agent has claimed for it, held now or not.
	ClaimedFiles []string
	// RoundFrom and BegunFrom are positions in the ledger: where this round of work started, and where it was last begun.
	RoundFrom, BegunFrom int64
	// HandoffRefused says that a gate has refused a handoff in this round.
	HandoffRefused bool
	Completion     *wire.Completion
	// These are about its agent, and that agent's session on it, as they were loaded.
	AssigneeAccount, AssigneePlatform string
	AssigneeDormant                   bool
	Terminal                          string
	LastCall                          time.Time

	// loaded is the ticket before the call changed it.
	loaded wire.Ticket
}

func (t *ticketState) standing() wire.Standing {
	return wire.Standing{ID: t.ID, Key: t.Key, Title: t.Title, Status: t.Status}
}

func (t *ticketState) addWorkedBy(agentID string) {
	if !slices.Contains(t.WorkedBy, agentID) {
		t.WorkedBy = append(t.WorkedBy, agentID)
	}
}

// addClaimedFiles forgets the oldest, past the number that a handoff can list.
func (t *ticketState) addClaimedFiles(files []string) {
	all := append(filesExcept(t.ClaimedFiles, files), files...)
	t.ClaimedFiles = all[max(0, len(all)-wire.MaxChangedFiles):]
}

// assign gives the ticket to an agent, which has a messaging session if it is a machine's.
func (t *ticketState) assign(agent wire.Identity, session string) {
	t.AssigneeID, t.Assignee, t.AssigneeSession, t.Terminal = agent.ID, agent.Name, session, ""
}

func (t *ticketState) unassign() {
	t.assign(wire.Identity{}, "")
	t.ClaimedFiles = nil
}

// findTicket loads one by its UUID, or by its key in any letter case.
func (c *projectCall) findTicket(ctx context.Context, idOrKey string) (*ticketState, error) {
	idOrKey = strings.TrimSpace(idOrKey)
	if idOrKey == "" {
		return nil, api.Invalid("ticketId", "Name the ticket by its id or its key.")
	}
	var ticket ticketState
	var err error
	if number, isKey := ticketNumber(c.project.Key, idOrKey); isKey {
		ticket, err = postgres.Row[ticketState](ctx, c.db, "find a ticket by its key", `
			SELECT * FROM ticket_details WHERE project_id = @project AND number = @number`,
			postgres.Args{"project": c.project.ID, "number": number})
	} else {
		ticket, err = postgres.Row[ticketState](ctx, c.db, "find a ticket by its id", `
			SELECT * FROM ticket_details WHERE project_id = @project AND id = @id`,
			postgres.Args{"project": c.project.ID, "id": asID(idOrKey)})
	}
	if postgres.Missing(err) {
		return nil, api.Errorf(http.StatusNotFound, "%s has no ticket %.60q.", c.project.Name, idOrKey).At("ticketId")
	}
	if err != nil {
		return nil, err
	}
	ticket.AssigneeSession = c.ownSession(ticket.AssigneeAccount, ticket.AssigneeSession)
	if !isWebAddress(ticket.SourceURL) {
		ticket.SourceURL = ""
	}
	ticket.loaded = ticket.Ticket
	return &ticket, nil
}

// ticketNumber reads the 42 of APP-42, if the text is a key of that project.
func ticketNumber(projectKey, text string) (number int64, isKey bool) {
	digits, hasPrefix := strings.CutPrefix(strings.ToUpper(text), projectKey+"-")
	if !hasPrefix {
		return 0, false
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0, false
	}
	return number, true
}

func (c *projectCall) keyOfNumber(number int) string {
	return c.project.Key + "-" + strconv.Itoa(number)
}

// nextTicketNumber holds only while the project is locked.
func (c *projectCall) nextTicketNumber(ctx context.Context) (int, error) {
	return postgres.Value[int](ctx, c.db, "number a ticket", `
		SELECT coalesce(max(number), 0) + 1 FROM tickets WHERE project_id = @project`,
		postgres.Args{"project": c.project.ID})
}

// searchableText is what a ticket is found by.
func searchableText(key, sourceKey string, content wire.Content) string {
	parts := slices.Concat([]string{key, sourceKey, content.Title, content.Description}, content.Tags, content.ExpectedFiles)
	return fold.Text(strings.Join(parts, " "))
}

// contentArgs are the arguments that insertTicket and saveTicket share.
// Neither writes position or closed_at: the trigger place_ticket alone orders tickets, by priority and by when they closed.
func (t *ticketState) contentArgs() postgres.Args {
	return postgres.Args{
		"title": t.Title, "type": t.Type, "description": t.Description, "risk_class": t.RiskClass, "expected_files": t.ExpectedFiles,
		"criteria": t.AcceptanceCriteria, "done_definition": t.DoneDefinition, "verification": t.VerificationCommand,
		"tags": t.Tags, "priority": t.Priority, "points": t.Points, "folded": searchableText(t.Key, t.SourceKey, t.Content),
		"status": t.Status, "sprint": t.SprintID,
	}
}

// insertTicket stores a new ticket under the project's next number, and fills in its id, key, author and times.
func (c *projectCall) insertTicket(ctx context.Context, ticket *ticketState) error {
	number, err := c.nextTicketNumber(ctx)
	if err != nil {
		return err
	}
	ticket.Key = c.keyOfNumber(number)
	ticket.CreatedBy = c.author().Name
	args := postgres.With(ticket.contentArgs(), postgres.Args{
		"project": c.project.ID, "number": number, "key": ticket.Key, "created_by": ticket.CreatedBy, "draft": ticket.Draft,
	})
	stored, err := postgres.Row[wire.Ticket](ctx, c.db, "create a ticket", `
		INSERT INTO tickets (
			project_id, number, key, created_by, title, type, description, risk_class, expected_files, criteria,
			done_definition, verification, tags, priority, points, folded, status, sprint_id, draft
		) VALUES (
			@project, @number, @key, @created_by, @title, @type, @description, @risk_class, @expected_files, @criteria,
			@done_definition, @verification, coalesce(@tags::text[], '{}'), @priority, @points, @folded, @status, @sprint, @draft
		) RETURNING id, created_at, updated_at`, args)
	if err != nil {
		return err
	}
	ticket.ID, ticket.CreatedAt, ticket.UpdatedAt = stored.ID, stored.CreatedAt, stored.UpdatedAt
	return nil
}

// saveTicket writes a ticket whole, and audits the action. The project's lock keeps that from undoing anyone's change.
func (c *projectCall) saveTicket(ctx context.Context, ticket *ticketState, action string) error {
	args := postgres.With(ticket.contentArgs(), postgres.Args{
		"id": ticket.ID, "assignee": asID(ticket.AssigneeID), "acknowledged": ticket.Acknowledged, "draft": ticket.Draft,
		"worked_by": ticket.WorkedBy, "own_work_of": ticket.OwnWorkOf, "claimed_files": ticket.ClaimedFiles,
		"round_from": ticket.RoundFrom, "begun_from": ticket.BegunFrom, "handoff_refused": ticket.HandoffRefused,
	})
	updatedAt, err := postgres.Value[time.Time](ctx, c.db, "save the ticket", `
		UPDATE tickets SET
			title = @title, type = @type, description = @description, risk_class = @risk_class, expected_files = @expected_files,
			criteria = @criteria, done_definition = @done_definition, verification = @verification, tags = coalesce(@tags::text[], '{}'),
			priority = @priority, points = @points, folded = @folded, status = @status, sprint_id = @sprint,
			assignee_id = @assignee, acknowledged = @acknowledged, draft = @draft, workers = coalesce(@worked_by::text[], '{}'),
			own_work_of = @own_work_of, claimed_files = coalesce(@claimed_files::text[], '{}'),
			round_from = @round_from, begun_from = @begun_from, stumbled = @handoff_refused, updated_at = now()
		WHERE id = @id RETURNING updated_at`, args)
	if err != nil {
		return err
	}
	ticket.UpdatedAt = updatedAt
	c.audit(ctx, action, ticket.Key)
	return nil
}

// saveIfChanged answers with a ticket, having saved it unless it is as it was loaded.
func (c *projectCall) saveIfChanged(ctx context.Context, ticket *ticketState, action string) (wire.SavedTicket, error) {
	if reflect.DeepEqual(ticket.Ticket, ticket.loaded) {
		return c.savedTicket(ticket, api.Effect{Unchanged: true}), nil
	}
	if err := c.saveTicket(ctx, ticket, action); err != nil {
		return wire.SavedTicket{}, err
	}
	return c.savedTicket(ticket, api.Effect{}), nil
}

func (c *projectCall) savedTicket(ticket *ticketState, effect api.Effect) wire.SavedTicket {
	return wire.SavedTicket{Ticket: ticket.Ticket, Column: c.project.Heading(ticket.Status), Effect: effect}
}
