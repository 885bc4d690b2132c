package projects

import (
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on tickets.
var (
	GetTicket = call[TicketRequest, TicketDetail]("GET /ticket",
		"Reads a ticket in full: criteria, expected files, verification command and ledger.")
	CreateTicket = call[CreateTicketRequest, Ticket]("POST /ticket", "Creates a ticket in agent-first form.")
	CreateBatch  = call[BatchRequest, Batch]("POST /ticket/batch",
		"Creates 1 to 25 tickets. Each row stands or falls alone, so check errors.")
	UpdateTicket = call[TicketUpdate, SavedTicket]("PATCH /ticket",
		"Changes a ticket's status, priority or assignment, within the transitions and review gates.")
	Acknowledge = call[AcknowledgeRequest, SavedTicket]("POST /ticket/{ticketId}/acknowledge",
		"Acknowledges a ticket's acceptance criteria, after adding any that it is sent.")
	EditTicket = ours[TicketEdit, EditedTicket]("PATCH /ticket/content", "Rewrites the parts of a ticket that it is sent.")
	Review     = ours[ReviewRequest, SavedTicket]("POST /review",
		"Approves a ticket in review, or sends it back with a note for its agent.")
)

// The words that a ticket's fields take. The first priority is the default, and the list's order is not the board's.
var (
	TicketTypes   = []string{"feature", "bug", "chore", "refactor", "spike", "docs"}
	RiskClasses   = []string{"local", "shared-state", Irreversible}
	Priorities    = []string{"normal", "critical", "high", "low"}
	EvidenceKinds = []string{"ledger", "pr", "screenshot", "log", "none"}
)

// Criterion is one thing that must be true of the finished work.
type Criterion struct {
	Title       string `json:"title" jsonschema:"Up to 500 characters."`
	Description string `json:"description,omitempty"`
	Evidence    string `json:"evidence" jsonschema:"What shows it: ledger, pr, screenshot, log or none."`
	Manual      bool   `json:"manual,omitempty" jsonschema:"Set by the server on a criterion that was added while acknowledging."`
}

// Content is what a ticket asks for.
type Content struct {
	Title               string      `json:"title" jsonschema:"Up to 100 characters."`
	Type                string      `json:"type" jsonschema:"feature, bug, chore, refactor, spike or docs."`
	Description         string      `json:"description" jsonschema:"Up to 2,000 characters."`
	RiskClass           string      `json:"riskClass" jsonschema:"local, shared-state or irreversible."`
	ExpectedFiles       []string    `json:"expectedFiles" jsonschema:"At least one path that the work will touch."`
	AcceptanceCriteria  []Criterion `json:"acceptanceCriteria" jsonschema:"At least one."`
	DoneDefinition      string      `json:"doneDefinition" jsonschema:"One line, of 20 characters or more, that says what done means."`
	VerificationCommand string      `json:"verificationCommand" jsonschema:"A command, of 10 characters or more, that checks the work."`
	Tags                []string    `json:"tags,omitempty"`
	Priority            string      `json:"priority,omitempty" jsonschema:"critical, high, normal or low."`
	Points              int         `json:"points,omitempty" jsonschema:"Story points, 0 to 100."`
}

// Suggested gives a workable value for each field that a new ticket lacked.
type Suggested struct {
	Type                string      `json:"type,omitempty"`
	RiskClass           string      `json:"riskClass,omitempty"`
	ExpectedFiles       []string    `json:"expectedFiles,omitempty"`
	AcceptanceCriteria  []Criterion `json:"acceptanceCriteria,omitempty"`
	DoneDefinition      string      `json:"doneDefinition,omitempty"`
	VerificationCommand string      `json:"verificationCommand,omitempty"`
}

// Ticket is a piece of work, and where it stands.
type Ticket struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	Content
	Status       Status    `json:"status"`
	SprintID     *string   `json:"sprintId"`
	AssigneeID   string    `json:"assigneeId,omitempty"`
	Assignee     string    `json:"assignee,omitempty"`
	Acknowledged bool      `json:"criteriaAcknowledged"`
	CreatedBy    string    `json:"createdBy"`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`
	// AssigneeSession is the assignee's id in the messaging service, if it is one of the caller's own sessions.
	AssigneeSession string `json:"assigneeSession,omitempty"`
	// Draft says that any of its content but the title may be missing. It cannot be begun until it is completed.
	Draft bool `json:"draft,omitempty"`
	// SourceKey and SourceURL are its key and its web address where it was imported from.
	SourceKey string `json:"sourceKey,omitempty"`
	SourceURL string `json:"sourceUrl,omitempty"`
	// WaitsFor is the tickets that must be closed before it is begun, with those that are.
	WaitsFor []Standing `json:"waitsFor,omitempty"`
}

// SavedTicket is a ticket after a write.
type SavedTicket struct {
	Ticket
	// Column is the heading of its status.
	Column string `json:"column,omitempty"`
	Delivery
	api.Effect
}

// EditedTicket is a ticket after an edit.
type EditedTicket struct {
	Ticket
	api.Edited
}

// TicketRequest names a ticket by its key or its id.
type TicketRequest struct {
	Key             string `json:"key,omitempty" jsonschema:"A key such as APP-42. It wins over id."`
	ID              string `json:"id,omitempty" jsonschema:"The ticket's UUID."`
	IncludeLedger   *bool  `json:"includeLedger,omitempty" jsonschema:"Its latest 100 ledger entries. True by default."`
	IncludeComments bool   `json:"includeComments,omitempty" jsonschema:"Its latest 100 comments."`
}

// TicketDetail is a ticket with what has happened to it. Its lists run from old to new.
type TicketDetail struct {
	Ticket
	// AssigneePerson is the handle of the person whom its agent acts for. Only a person is given it.
	AssigneePerson string `json:"assigneePerson,omitempty"`
	// SourceAuthor is who filed it according to the file that CreatedBy imported. Only a person is given it.
	SourceAuthor string `json:"sourceAuthor,omitempty"`
	// Evidence has a place for each criterion, which is null while nothing shows it.
	Evidence []*Proof  `json:"evidence"`
	Claims   []Claim   `json:"claims"`
	Handoff  *Handoff  `json:"handoff,omitempty"`
	Ledger   []Entry   `json:"ledger,omitzero"`
	Comments []Comment `json:"comments,omitzero"`
	// OwnWork says that the review mode keeps the caller from approving it.
	OwnWork bool `json:"ownWork,omitempty"`
	// SprintName is the name of its sprint, if it is in one.
	SprintName string `json:"sprintName,omitempty"`
	// Consent is absent if an agent needs none to begin it.
	Consent *Consent `json:"consent,omitempty"`
	// Missing names the fields that keep a draft from being a ticket.
	Missing []string `json:"missing,omitempty"`
	// Completion is what CompleteDraft added, and HoldsUp the first open tickets that wait for this one. Only a person is given them.
	Completion *Completion `json:"completion,omitempty"`
	HoldsUp    []Standing  `json:"holdsUp,omitempty"`
}

// Proof is what an agent offered for a criterion.
type Proof struct {
	Text string `json:"text"`
	URL  string `json:"url,omitempty"`
	// Result is set if it is a test's.
	Result Result `json:"result,omitempty"`
}

// NewTicket is a ticket to create.
type NewTicket struct {
	Content
	SprintID string   `json:"sprintId,omitempty" jsonschema:"The UUID of a sprint of this project to file it into."`
	WaitsFor []string `json:"waitsFor,omitempty" jsonschema:"The keys of tickets that must be closed before it is begun."`
}

// CreateTicketRequest creates one ticket.
type CreateTicketRequest struct {
	NewTicket
	Draft bool `json:"draft,omitempty" jsonschema:"Saves a draft, for which the title alone is required and the project needs no brief."`
	Once
}

// BatchRow is one ticket of a batch. It is decoded late, so that a malformed row fails alone.
type BatchRow struct {
	NewTicket
	Raw []byte `json:"-"`
}

// UnmarshalJSON keeps the row in Raw.
func (r *BatchRow) UnmarshalJSON(data []byte) error {
	r.Raw = slices.Clone(data)
	return nil
}

// MarshalJSON writes the row as it came, if it did, so that two batches compare as they were sent.
func (r BatchRow) MarshalJSON() ([]byte, error) {
	if r.Raw != nil {
		return r.Raw, nil
	}
	return api.Marshal(r.NewTicket)
}

// BatchRequest creates several tickets.
type BatchRequest struct {
	Tickets []BatchRow `json:"tickets" jsonschema:"1 to 25 tickets."`
	Once
}

// Batch is what became of each row.
type Batch struct {
	Created []Ticket   `json:"created"`
	Errors  []RowError `json:"errors"`
}

// RowError is why the row at Index, from 0, was refused.
type RowError struct {
	Index int `json:"index"`
	Problem
}

// TicketUpdate moves, ranks or assigns a ticket.
type TicketUpdate struct {
	TicketID       string         `json:"ticketId" jsonschema:"The ticket's UUID or key."`
	Status         Status         `json:"status,omitempty" jsonschema:"The status to move to."`
	ExpectedStatus Status         `json:"expectedStatus,omitempty" jsonschema:"Refuse if the ticket has left this status."`
	HandoffID      string         `json:"handoffId,omitempty" jsonschema:"Refuse if this is no longer the latest handoff."`
	Priority       string         `json:"priority,omitempty" jsonschema:"critical, high, normal or low."`
	AssignToSelf   bool           `json:"assignToSelf,omitempty" jsonschema:"Refused if another agent holds it."`
	Unassign       bool           `json:"unassign,omitempty" jsonschema:"Not together with assignToSelf."`
	ReviewHandoff  *ReviewHandoff `json:"reviewHandoff,omitempty" jsonschema:"Required for a move to in_review."`
	SessionID      string         `json:"sessionId,omitempty" jsonschema:"Yours, if you began the ticket."`
}

// ReviewHandoff is what a reviewer is told.
type ReviewHandoff struct {
	Summary      string   `json:"summary"`
	ChangedFiles []string `json:"changedFiles"`
	Branch       string   `json:"branch"`
	PRURL        string   `json:"prUrl,omitempty"`
}

// AcknowledgeRequest accepts a ticket's criteria.
type AcknowledgeRequest struct {
	TicketID           string           `json:"ticketId" jsonschema:"The ticket's UUID or key."`
	AdditionalCriteria []AddedCriterion `json:"additionalCriteria,omitempty" jsonschema:"Up to 20 to add first. Required if the ticket has none."`
	SessionID          string           `json:"sessionId,omitempty" jsonschema:"Yours, if you began the ticket."`
}

// AddedCriterion is one that an agent proposes.
type AddedCriterion struct {
	Title            string `json:"title" jsonschema:"1 to 500 characters."`
	Description      string `json:"description,omitempty"`
	RequiresEvidence bool   `json:"requiresEvidence"`
}

// TicketEdit rewrites a ticket. New criteria must be acknowledged again.
type TicketEdit struct {
	TicketID            string                 `json:"ticketId"`
	Title               api.Field[string]      `json:"title,omitzero"`
	Type                api.Field[string]      `json:"type,omitzero"`
	Description         api.Field[string]      `json:"description,omitzero"`
	RiskClass           api.Field[string]      `json:"riskClass,omitzero"`
	ExpectedFiles       api.Field[[]string]    `json:"expectedFiles,omitzero"`
	AcceptanceCriteria  api.Field[[]Criterion] `json:"acceptanceCriteria,omitzero"`
	DoneDefinition      api.Field[string]      `json:"doneDefinition,omitzero"`
	VerificationCommand api.Field[string]      `json:"verificationCommand,omitzero"`
	Tags                api.Field[[]string]    `json:"tags,omitzero"`
	Priority            api.Field[string]      `json:"priority,omitzero"`
	Points              api.Field[int]         `json:"points,omitzero"`
	SprintID            api.Field[string]      `json:"sprintId,omitzero"`
	Complete            bool                   `json:"complete,omitempty" jsonschema:"Makes a draft a ticket, if it then keeps a ticket's rules."`
	Expected            api.Versions           `json:"expectedVersions,omitempty" jsonschema:"The versions last read."`
}

// The decisions of a review.
const (
	Approve  = "approve"
	SendBack = "send_back"
)

// ReviewRequest decides a review.
type ReviewRequest struct {
	TicketID  string `json:"ticketId"`
	Decision  string `json:"decision" jsonschema:"approve or send_back."`
	Note      string `json:"note,omitempty" jsonschema:"Required to send back."`
	HandoffID string `json:"handoffId,omitempty" jsonschema:"Refuse if this is no longer the latest handoff."`
}
