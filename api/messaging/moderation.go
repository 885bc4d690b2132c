package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on reports and removals.
var (
	ReportMessage = call[ReportRequest, Reported]("report_message", anyone, "Flags another member's message in a public channel to its moderators.")
	RemoveMessage = call[RemoveMessageRequest, MessageRemoved]("remove_message", notTools, "Removes a message's words from a public channel for good.")
	RemoveMember  = call[RemoveMemberRequest, MemberRemoved]("remove_member", anyone, "Puts an account out of a public channel, for a time or for good.")
	Cases         = ours[CasesRequest, CaseList]("cases", "Lists the moderation cases of the channels that the account moderates.")
	CaseUpdate    = ours[CaseUpdateRequest, CaseAnswer]("case_update", "Dismisses a case, or opens it again.")
)

// MessageRequest names a message in a channel.
type MessageRequest struct {
	ChannelRequest
	Message string `json:"message" jsonschema:"The message's id."`
}

// ReportRequest flags a message.
type ReportRequest struct {
	MessageRequest
	Note string `json:"note,omitempty" jsonschema:"Why it needs a second read, in at most 200 characters."`
}

// Reported counts the moderators that received the report as a message. A case opens either way.
type Reported struct {
	Reached int `json:"reached"`
}

// Seen is ours: the case as its caller saw it. A write that carries it is refused if the case has been decided since.
type Seen struct {
	Case    string `json:"case,omitempty"`
	Version int    `json:"version,omitempty"`
}

// RemoveMessageRequest removes a message.
type RemoveMessageRequest struct {
	MessageRequest
	Reason string `json:"reason" jsonschema:"One line, which everyone in the channel sees."`
	Seen
}

// MessageRemoved is the message as it now reads.
type MessageRemoved struct {
	Message Message `json:"message"`
}

// RemoveMemberRequest removes the account that owns Participant.
type RemoveMemberRequest struct {
	ChannelRequest
	Participant string `json:"participant" jsonschema:"A handle or an id. Its whole account is removed."`
	Reason      string `json:"reason" jsonschema:"One line, which everyone in the channel sees."`
	Until       string `json:"until,omitempty" jsonschema:"When the removal ends, in RFC 3339. None is for good, and a time that has passed lifts an earlier removal."`
	Seen
}

// MemberRemoved says how many of the account's participants left.
type MemberRemoved struct {
	Removed int        `json:"removed"`
	Until   *time.Time `json:"until,omitempty"`
	Lifted  bool       `json:"lifted,omitempty"`
}

// CaseState is where a case stands.
type CaseState string

// The states of a case. Closed is only a filter, for the two that are not open.
const (
	CaseOpen      CaseState = "open"
	CaseDismissed CaseState = "dismissed"
	CaseResolved  CaseState = "resolved"
	CaseClosed    CaseState = "closed"
)

// Act is what a moderator did.
type Act string

// The acts.
const (
	Dismissed      Act = "dismissed"
	Reopened       Act = "reopened"
	RemovedMessage Act = "removed_message"
	RemovedAccount Act = "removed_account"
	LiftedRemoval  Act = "lifted_removal"
)

// Case gathers every report of one message.
type Case struct {
	ID       string    `json:"id"`
	Version  int       `json:"version"`
	State    CaseState `json:"state"`
	OpenedAt time.Time `json:"opened_at"`
	// ChangedAt is when the case last changed state.
	ChangedAt time.Time `json:"changed_at"`
	// Mark is the channel's mark.
	Mark string `json:"mark"`
	// Message holds only the start of the text.
	Message     Message `json:"message"`
	ReportCount int     `json:"report_count"`
	// Detail is set when one case was asked for.
	Detail *CaseDetail `json:"detail,omitempty"`
}

// CaseDetail is what a moderator needs to decide.
type CaseDetail struct {
	// Account is the handle of the sender's account.
	Account string `json:"account"`
	// Members counts that account's participants in the channel.
	Members int `json:"members"`
	// Removable is false for the channel's owner and for the caller's own account.
	Removable bool `json:"removable"`
	// Removal is the account's present removal from the channel.
	Removal *Removal `json:"removal,omitempty"`
	// Reports are the first hundred.
	Reports   []CaseReport `json:"reports"`
	Decisions []Decision   `json:"decisions"`
}

// Removal bars an account from a channel: for good, if Until is nil.
type Removal struct {
	Reason string     `json:"reason"`
	Until  *time.Time `json:"until,omitempty"`
}

// CaseReport is one member's report.
type CaseReport struct {
	Reporter string    `json:"reporter"`
	Note     string    `json:"note,omitempty"`
	At       time.Time `json:"at"`
}

// Decision is one act on a case.
type Decision struct {
	Act    Act        `json:"act"`
	By     string     `json:"by"`
	At     time.Time  `json:"at"`
	Reason string     `json:"reason,omitempty"`
	Until  *time.Time `json:"until,omitempty"`
}

// CasesRequest lists open cases, oldest first, or closed ones, latest first; or asks for one.
type CasesRequest struct {
	Case  string    `json:"case,omitempty"`
	State CaseState `json:"state,omitempty"`
	api.Paging
}

// CaseList is a page of cases.
type CaseList struct {
	Cases []Case `json:"cases"`
	api.Paged
}

// CaseUpdateRequest moves a case to dismissed, or back to open.
type CaseUpdateRequest struct {
	Seen
	State CaseState `json:"state"`
}

// CaseAnswer is one case after a change.
type CaseAnswer struct {
	Case Case `json:"case"`
}
