package messaging

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on reports and removals.
var (
	ReportMessage = call[ReportRequest, Reported]("report_message", anyone,
		"Flags another member's message in a public channel to its moderators.")
	RemoveMessage = call[RemoveMessageRequest, MessageRemoved]("remove_message", notTools,
		"Removes a message's words from a public channel for good.")
	RemoveMember = call[RemoveMemberRequest, MemberRemoved]("remove_member", anyone,
		"Puts an account out of a public channel, for a time or for good.")
	RemoveFlood = ours[RemoveFloodRequest, FloodRemoved]("remove_flood",
		"Removes one account's recent messages from a public channel for good, with one notice.")
	Removals = ours[RemovalsRequest, RemovalList]("removals",
		"Lists the removals from the channels that the account moderates, or its own.")
	AppealRemoval = ours[AppealRequest, Appealed]("appeal",
		"Appeals, once, against a removal of the account.")
	SavedReasons = ours[ReasonsRequest, ReasonList]("saved_reasons",
		"Lists the account's saved reasons for a removal, and can add or drop one.")
)

// Limits on moderation. Those on text count characters.
const (
	MaxReason       = 200
	MaxAppeal       = 2000
	MaxCaseNote     = 2000
	MaxSavedReasons = 20
	// MaxFlood is how many messages one call of remove_flood removes.
	MaxFlood = 1000
	// MaxReports is how many times one reporter reports one message, each with a new note.
	MaxReports = 3
	// MaxRemovalYears is how far ahead a removal may end. One with no end is permanent.
	MaxRemovalYears = 100
)

// RemovedQuotation stands where a reason or a note quoted a message that has been removed.
const RemovedQuotation = "[removed]"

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

// ReportOutcome is what became of a report.
type ReportOutcome string

// The outcomes. All but the first are for a message that the same reporter has reported before.
const (
	ReportFiled    ReportOutcome = "filed"
	ReportNoted    ReportOutcome = "noted"
	ReportReopened ReportOutcome = "reopened"
	ReportRepeated ReportOutcome = "repeated"
	ReportAtLimit  ReportOutcome = "at_limit"
)

// Reported counts the moderators that received the report as a message. A case opens either way.
type Reported struct {
	Reached int `json:"reached"`
	// The rest is ours.
	api.Effect
	Outcome     ReportOutcome `json:"outcome,omitempty" jsonschema:"filed; with a new note, noted or reopened; or else repeated or at_limit."`
	NoModerator bool          `json:"no_moderator,omitempty" jsonschema:"True if only the sender's account moderates there, so nobody sees it."`
}

// Seen is ours: what its caller saw. A write that carries it is refused if a colleague has decided since.
type Seen struct {
	Case    string `json:"case,omitempty" jsonschema:"The id of the case."`
	Version int    `json:"version,omitempty" jsonschema:"The case's version, or with no case the account's removal_version."`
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
	// Reason is ours: the reason as it was recorded, without anything that it quoted of the message.
	Reason string `json:"reason,omitempty"`
	Decided
}

// RemoveFloodRequest removes what the account that sent Message has said in the channel since a time.
type RemoveFloodRequest struct {
	RemoveMessageRequest
	Since   string `json:"since" jsonschema:"The start of the flood, in RFC 3339."`
	Through int64  `json:"through" jsonschema:"The seq of the last message to remove, so that none goes unseen."`
}

// FloodRemoved counts the messages removed, and those left for another call.
type FloodRemoved struct {
	Removed int `json:"removed"`
	Left    int `json:"left"`
	// Reason is as it was recorded, without anything that it quoted of the messages.
	Reason string `json:"reason"`
	Decided
}

// RemoveMemberRequest removes the account that owns Participant.
type RemoveMemberRequest struct {
	ChannelRequest
	Participant string `json:"participant" jsonschema:"A handle, an id or a case's alias. Its whole account is removed."`
	Reason      string `json:"reason" jsonschema:"One line, which everyone in the channel sees."`
	Until       string `json:"until,omitempty" jsonschema:"When the removal ends, in RFC 3339, within 100 years. None is for good, and a time that has passed lifts an earlier removal."`
	Seen
}

// MemberRemoved says how many of the account's participants left.
type MemberRemoved struct {
	Removed int        `json:"removed"`
	Until   *time.Time `json:"until,omitempty"`
	Lifted  bool       `json:"lifted,omitempty"`
	Decided
}

// RemovalState is where a removal stands.
type RemovalState string

// The states of a removal. Past is only a filter, for the three that are not current.
const (
	RemovalCurrent  RemovalState = "current"
	RemovalExpired  RemovalState = "expired"
	RemovalLifted   RemovalState = "lifted"
	RemovalReplaced RemovalState = "replaced"
	RemovalPast     RemovalState = "past"
)

// Removal keeps an account out of a channel: permanently, if Until is nil.
type Removal struct {
	ID      string       `json:"id"`
	State   RemovalState `json:"state"`
	Channel string       `json:"channel"`
	Mark    string       `json:"mark"`
	// Account is a handle. Where Agent is set, a moderator gets an alias in its place.
	Account string `json:"account"`
	// Agent is the handle of the agent that was removed, if that is a global one whose owner is private.
	Agent string `json:"agent,omitempty"`
	// By is not shown to the removed account.
	By     string     `json:"by,omitempty"`
	Reason string     `json:"reason"`
	At     time.Time  `json:"at"`
	Until  *time.Time `json:"until,omitempty"`
	// EndedAt is set unless it is current.
	EndedAt *time.Time `json:"ended_at,omitempty"`
	// WasMember is shown only to the removed account. It is false if that was removed from a channel that it had never been in.
	WasMember bool    `json:"was_member,omitempty"`
	Appeal    *Appeal `json:"appeal,omitempty"`
}

// Appeal is a removed owner's one request for a second look.
type Appeal struct {
	Case string    `json:"case"`
	Text string    `json:"text"`
	At   time.Time `json:"at"`
	// Outcome is the act that closed it and Answer that act's reason. They are empty while it waits.
	Outcome    Act        `json:"outcome,omitempty"`
	Answer     string     `json:"answer,omitempty"`
	AnsweredAt *time.Time `json:"answered_at,omitempty"`
}

// RemovalsRequest lists removals, latest first.
type RemovalsRequest struct {
	Own     bool         `json:"own,omitempty" jsonschema:"The removals of this account, in place of those that it moderates."`
	Removal string       `json:"removal,omitempty" jsonschema:"Only the one with this id."`
	State   RemovalState `json:"state,omitempty" jsonschema:"current or past. None is both."`
	api.Paging
}

// RemovalList is a page of removals.
type RemovalList struct {
	Removals []Removal `json:"removals"`
	api.Paged
}

// AppealRequest appeals against a current removal.
type AppealRequest struct {
	Removal string `json:"removal" jsonschema:"The removal's id."`
	Text    string `json:"text" jsonschema:"Why it should be lifted, in at most 2,000 characters."`
}

// Appealed is the removal with its appeal.
type Appealed struct {
	Removal
	api.Effect
}

// ReasonsRequest changes the saved reasons, or with nothing only reads them.
type ReasonsRequest struct {
	Add  string `json:"add,omitempty"`
	Drop string `json:"drop,omitempty"`
}

// ReasonList is the saved reasons, in the order that they were saved.
type ReasonList struct {
	Reasons []string `json:"reasons"`
	api.Effect
}
