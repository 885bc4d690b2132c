package projects

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// DecideConsent is how a person lets an agent begin an irreversible ticket.
var DecideConsent = ours[ConsentRequest, ConsentDecided]("POST /consent",
	"Agrees that an agent may begin an irreversible ticket, or declines. It can be called before any agent asks.")

// The refusals of work on an irreversible ticket.
var (
	ErrConsentRequired = gate("CONSENT_REQUIRED")
	ErrConsentDeclined = gate("CONSENT_DECLINED")
)

// Irreversible is the risk class that needs consent.
const Irreversible = "irreversible"

// The decisions of a ConsentRequest.
const (
	Agree   = "agree"
	Decline = "decline"
)

// ConsentState is what people have decided about a ticket as it now reads.
type ConsentState string

// The states.
const (
	Undecided ConsentState = "undecided"
	Agreed    ConsentState = "agreed"
	Declined  ConsentState = "declined"
)

// Consent is where an open irreversible ticket stands, in a project that requires consent.
type Consent struct {
	State ConsentState `json:"state"`
	// Version changes with what the ticket asks for, with each decision, and when the ticket closes.
	Version int `json:"version"`
	// AskedBy names the agents that wait for a decision.
	AskedBy []string `json:"askedBy,omitempty"`
	// By, Note and At are the decision's.
	By   string     `json:"by,omitempty"`
	Note string     `json:"note,omitempty"`
	At   *time.Time `json:"at,omitempty"`
}

// ConsentRequest decides.
type ConsentRequest struct {
	TicketID string `json:"ticketId"`
	Decision string `json:"decision" jsonschema:"agree or decline."`
	Note     string `json:"note,omitempty" jsonschema:"The agent is told this."`
	Version  int    `json:"version,omitempty" jsonschema:"Required to agree: consent.version of the ticket as you read it."`
}

// Limits is for schemas.
func (ConsentRequest) Limits() api.Limits {
	return api.Limits{"ticketId": idLimit, "decision": api.OneOf(Agree, Decline), "note": textLimit}
}

// ConsentDecided is a ticket after a decision.
type ConsentDecided struct {
	Ticket Standing `json:"ticket"`
	Delivery
	api.Effect
}
