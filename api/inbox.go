package api

import "time"

// EventInbox says that a person's inbox has changed. The messaging service's stream carries it, whichever service the item is from.
const EventInbox = "inbox"

// InboxKind is why something needs a person.
type InboxKind string

// The kinds of item, and what the subject of each is.
const (
	// InboxMessage is a conversation with messages to the person: its channel's id.
	InboxMessage InboxKind = "message"
	// InboxMention is a channel whose messages name the person or reply to them: its id.
	InboxMention InboxKind = "mention"
	// InboxQuestion is a message with choices: its id.
	InboxQuestion InboxKind = "question"
	// InboxWaiting is a session at a prompt that only its terminal can answer: its id.
	InboxWaiting InboxKind = "waiting"
	// InboxApproval is a tool's permission prompt that can be answered here: the approval's id.
	InboxApproval InboxKind = "approval"
	// InboxReport and InboxAppeal are moderation cases: the case's id.
	InboxReport InboxKind = "report"
	InboxAppeal InboxKind = "appeal"
	// InboxLoop is an exchange between agents that was paused: the loop's id.
	InboxLoop InboxKind = "loop"
	// InboxSecret is a credential that one of the person's own sent, or tried to send: the finding's id.
	InboxSecret InboxKind = "secret"
	// InboxBudget is an agent that has spent a daily budget: its id.
	InboxBudget InboxKind = "budget"
	// InboxSpace is space that is running out: "account", "guests" or "disk".
	InboxSpace InboxKind = "space"

	// InboxConsent is an irreversible ticket that an agent asks to begin: the ticket's id.
	InboxConsent InboxKind = "consent"
	// InboxBlocker is a ticket that is blocked, and InboxHandoff one that waits for review: the ticket's id.
	// A blocker that is about no ticket has its agent's.
	InboxBlocker InboxKind = "blocker"
	InboxHandoff InboxKind = "handoff"
	// InboxAlert is an ALERT in a ledger: the entry's id.
	InboxAlert InboxKind = "alert"
	// InboxComment is a ticket on which an agent has commented: the ticket's id.
	InboxComment InboxKind = "comment"
)

// InboxKinds lists them all.
var InboxKinds = []InboxKind{
	InboxMessage, InboxMention, InboxQuestion, InboxWaiting, InboxApproval, InboxReport, InboxAppeal,
	InboxLoop, InboxSecret, InboxBudget, InboxSpace,
	InboxConsent, InboxBlocker, InboxHandoff, InboxAlert, InboxComment,
}

// InboxState is what a person has made of an item. One that is settled has no state: it is gone.
type InboxState string

// The states.
const (
	InboxOpen    InboxState = "open"
	InboxSnoozed InboxState = "snoozed"
	InboxDone    InboxState = "done"
)

// InboxExcerpt is how many characters of an item's text a list gives.
const InboxExcerpt = 200

// InboxItem is one thing that needs a person.
type InboxItem struct {
	// ID is the same for everyone who has the item.
	ID    string     `json:"id"`
	Kind  InboxKind  `json:"kind"`
	State InboxState `json:"state"`
	// At is when it last had news.
	At time.Time `json:"at"`
	// Urgent says that an agent can do nothing until it is answered, or that harm may be under way.
	Urgent bool `json:"urgent,omitempty"`
	// Stranger says that it comes from someone who shares no private channel or project with the person.
	Stranger     bool       `json:"stranger,omitempty"`
	SnoozedUntil *time.Time `json:"snoozed_until,omitempty"`
	InboxDetails
}

// InboxDetails is read from an item's subject each time, so the inbox holds no copy of anyone's words.
type InboxDetails struct {
	// Subject is the id of what the item is about. Its kind says of what.
	Subject string `json:"subject"`
	// From is the handle of whoever asks, and Place a channel's mark, a project's name, or a session's repository and branch.
	From  string `json:"from,omitempty"`
	Place string `json:"place,omitempty"`
	// Title is a ticket's title, or the name of the tool that wants permission.
	Title string `json:"title,omitempty"`
	// Text is whole when one item is asked for, and in a list cut at InboxExcerpt.
	Text string `json:"text,omitempty"`
	// Count is how many messages or reports it stands for.
	Count   int      `json:"count,omitempty"`
	Choices []string `json:"choices,omitempty"`
	// Folder is where an approval's command would run. A list has neither: only the item by itself does.
	Folder string `json:"folder,omitempty"`

	// The rest are what its kind needs in order to be answered.
	Channel string `json:"channel,omitempty"`
	Direct  bool   `json:"direct,omitempty"`
	Message string `json:"message,omitempty"`
	Seq     int64  `json:"seq,omitempty"`
	// Participant is the id of the person's own session or agent that it comes from.
	Participant string `json:"participant,omitempty"`
	Project     string `json:"project,omitempty"`
	Ticket      string `json:"ticket,omitempty" jsonschema:"The ticket's key."`
	Handoff     string `json:"handoff,omitempty"`
	// Agent is a project agent's id, and Suspended says that it is suspended.
	Agent     string `json:"agent,omitempty"`
	Suspended bool   `json:"suspended,omitempty"`
	// Credential is the kind of one of the person's own that was refused, and CredentialID what its kind says.
	Credential   CredentialKind `json:"credential,omitempty"`
	CredentialID string         `json:"credential_id,omitempty"`
	// Role is the person's own in the project.
	Role string `json:"role,omitempty"`
	// Tests is what a handoff says of its tests, and Result how the latest came out: passed, failed or not_stated.
	Tests  string `json:"tests,omitempty"`
	Result string `json:"result,omitempty"`
	// Version is what an agreement to the ticket, as Text gives it, must name.
	Version int `json:"version,omitempty"`
}

// Limits is for schemas.
func (InboxItem) Limits() Limits {
	return Limits{"kind": OneOf(InboxKinds...), "state": OneOf(InboxOpen, InboxSnoozed, InboxDone)}
}
