package messaging

import (
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on the moderation queue and its record.
var (
	Cases = ours[CasesRequest, CaseList]("cases",
		"Lists the moderation cases of the channels that the account moderates.")
	CaseUpdate = ours[CaseUpdateRequest, CaseAnswer]("case_update",
		"Dismisses, reopens, takes or adds a note to a case, or answers an appeal.")
	GetDossier = ours[DossierRequest, Dossier]("dossier",
		"Answers what a moderator needs to act on a message or a removal, with or without a case.")
	Decisions = ours[DecisionsRequest, DecisionList]("decisions",
		"Lists every decision in the channels that the account moderates, latest first.")
	Workload = ours[WorkloadRequest, WorkloadDays]("workload",
		"Counts reports and the time to a decision, for each of the last 30 days.")
)

// CaseState is where a case stands.
type CaseState string

// The states of a case. Closed, for the two that are not open, and All are only filters.
const (
	CaseOpen      CaseState = "open"
	CaseDismissed CaseState = "dismissed"
	CaseResolved  CaseState = "resolved"
	CaseClosed    CaseState = "closed"
	CaseAll       CaseState = "all"
)

// CaseOrder is how the queue is sorted.
type CaseOrder string

// The orders. An open case is as old as its wait, and a closed one as its decision.
const (
	OldestFirst  CaseOrder = "oldest"
	NewestFirst  CaseOrder = "newest"
	MostReported CaseOrder = "reports"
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
	GrantedAppeal  Act = "granted_appeal"
	DeniedAppeal   Act = "denied_appeal"
)

// Case gathers every report of one message, or is the appeal against one removal.
type Case struct {
	CaseLine
	// Detail is set when one case was asked for.
	Detail *CaseDetail `json:"detail,omitempty"`
}

// CaseLine is a case as a list shows it.
type CaseLine struct {
	ID       string    `json:"id"`
	Version  int       `json:"version"`
	State    CaseState `json:"state"`
	OpenedAt time.Time `json:"opened_at"`
	// ChangedAt is when the case was closed, and while it is open the same as OpenedAt.
	ChangedAt time.Time `json:"changed_at"`
	Channel   string    `json:"channel"`
	Mark      string    `json:"mark"`
	// Sender is the handle of who wrote the message. For an appeal it is the account's, or that of the private agent that was removed.
	Sender string `json:"sender"`
	// Account is its account's handle. For a global agent whose owner is private it is an alias, which holds in this channel alone.
	Account string `json:"account"`
	// Excerpt is the start of the message or the appeal.
	Excerpt string `json:"excerpt"`
	// Appeals is the id of the removal, for an appeal.
	Appeals     string `json:"appeals,omitempty"`
	ReportCount int    `json:"report_count"`
	// TakenBy is the handle of the account that is working on it.
	TakenBy string `json:"taken_by,omitempty"`
	// Outcome is the act that closed it.
	Outcome Act `json:"outcome,omitempty"`
}

// TakenFrom reports whether a colleague of the account with this handle is working on it.
func (c CaseLine) TakenFrom(handle string) bool { return c.TakenBy != "" && c.TakenBy != handle }

// CaseDetail is what a moderator needs to decide.
type CaseDetail struct {
	Dossier
	// Appealed is the removal, for an appeal.
	Appealed *Removal `json:"appealed,omitempty"`
	// Reports are the latest 500.
	Reports []Remark `json:"reports"`
	Notes   []Remark `json:"notes"`
	// Agents are up to 20 of the account's that are in the channel or public. An alias has none, and is no account's.
	Agents []string `json:"agents"`
	// Others are the latest few of the account's other cases, in any channel that the caller moderates.
	Others []CaseLine `json:"others"`
	// OtherCount counts them all.
	OtherCount int `json:"other_count"`
}

// Remark is a member's report, or a moderator's note.
type Remark struct {
	By   string    `json:"by"`
	Note string    `json:"note,omitempty"`
	At   time.Time `json:"at"`
}

// DossierRequest names a message in a channel, or a removal.
type DossierRequest struct {
	Channel string `json:"channel,omitempty"`
	Message string `json:"message,omitempty"`
	Removal string `json:"removal,omitempty"`
	Since   string `json:"since,omitempty" jsonschema:"Also answer the account's messages from this time on, in RFC 3339."`
	Through int64  `json:"through,omitempty" jsonschema:"Of those, only up to this seq."`
}

// Dossier is how one account stands in one channel.
type Dossier struct {
	Channel string `json:"channel"`
	Mark    string `json:"mark"`
	// Account is a handle or an alias. Under an alias, the rest is about the one agent that it stands for.
	Account string `json:"account"`
	// Agent is that agent's handle, and empty unless Account is an alias.
	Agent string `json:"agent,omitempty"`
	// Participant is the id through which to remove the account.
	Participant string `json:"participant"`
	// Message is the one that was asked about.
	Message *Message `json:"message,omitempty"`
	// RemovedBy is the decision that removed it, if that is known.
	RemovedBy *Decision `json:"removed_by,omitempty"`
	// Seen is what a write sends, so that a colleague's later decision stops it.
	Seen Seen `json:"seen"`
	// RemovalVersion moves whenever the account is removed from the channel, or a removal is lifted.
	RemovalVersion int `json:"removal_version"`
	// Members counts the account's participants in the channel, and OpenCases its open cases there.
	Members   int `json:"members"`
	OpenCases int `json:"open_cases"`
	// Removable is false for the channel's owner and for the caller's own account.
	Removable bool `json:"removable"`
	// Removals are the account's current ones, in any channel that the caller moderates.
	Removals []Removal `json:"removals"`
	// Decisions are the latest 50 on the case, or with no case on the account's removal, oldest first.
	Decisions []Decision `json:"decisions"`
	// Recent holds the starts of the newest 200 messages since the time asked for, and RecentCount counts them all.
	Recent      []Message `json:"recent,omitempty"`
	RecentCount int       `json:"recent_count,omitempty"`
}

// Removal is the account's current removal from this channel, or nil.
func (d Dossier) Removal() *Removal {
	for _, removal := range d.Removals {
		if removal.Channel == d.Channel {
			return &removal
		}
	}
	return nil
}

// CasesRequest lists cases, or asks for one with its detail.
type CasesRequest struct {
	Case    string    `json:"case,omitempty"`
	IDs     []string  `json:"ids,omitempty" jsonschema:"Up to 200 cases, in place of the filters. Those that are not yours are left out."`
	State   CaseState `json:"state,omitempty" jsonschema:"open (the default), dismissed, resolved, closed or all."`
	Appeals bool      `json:"appeals,omitempty" jsonschema:"Only appeals."`
	Channel string    `json:"channel,omitempty" jsonschema:"A channel's id or mark."`
	Sender  string    `json:"sender,omitempty" jsonschema:"The handle of a participant, or of a whole account."`
	Order   CaseOrder `json:"order,omitempty" jsonschema:"oldest (the default for open cases), newest or reports."`
	api.Paging
}

// CaseList is a page of cases.
type CaseList struct {
	Cases []Case `json:"cases"`
	// Channels are the marks of all that the account moderates.
	Channels []string `json:"channels,omitempty"`
	api.Paged
}

// CaseUpdateRequest makes one or more changes to a case, all or none.
type CaseUpdateRequest struct {
	Seen
	State  CaseState `json:"state,omitempty" jsonschema:"dismissed, which denies an appeal; open; or resolved, which grants one and lifts its removal."`
	Reason string    `json:"reason,omitempty" jsonschema:"One line. An appeal needs it, and its owner reads it."`
	Note   string    `json:"note,omitempty" jsonschema:"A note that only moderators read."`
	Take   *bool     `json:"take,omitempty" jsonschema:"true takes the case, and false gives it back."`
	From   string    `json:"from,omitempty" jsonschema:"The colleague who has it, to take it over."`
}

// CaseAnswer is one case after a change.
type CaseAnswer struct {
	Case Case `json:"case"`
	Decided
}

// Decided is part of the answer to a moderator's act, which a colleague or an earlier try may have done already.
type Decided struct {
	api.Effect
	Earlier *Decision `json:"earlier,omitempty" jsonschema:"If nothing changed, the decision that had made it so."`
}

// Decision is one act of a moderator's.
type Decision struct {
	ID   int64     `json:"id"`
	Act  Act       `json:"act"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Mark string    `json:"mark"`
	// Subject is the handle that was acted on.
	Subject string     `json:"subject"`
	Case    string     `json:"case,omitempty"`
	Reason  string     `json:"reason,omitempty"`
	Until   *time.Time `json:"until,omitempty"`
	// Messages counts those removed.
	Messages int `json:"messages,omitempty"`
	// Own says that By is of the caller's account.
	Own bool `json:"own,omitempty"`
}

// DecisionsRequest reads the record.
type DecisionsRequest struct {
	Channel string `json:"channel,omitempty" jsonschema:"A channel's id or mark."`
	api.Paging
}

// DecisionList is a page of the record.
type DecisionList struct {
	Decisions []Decision `json:"decisions"`
	// Channels are the marks of all that the account moderates.
	Channels []string `json:"channels,omitempty"`
	api.Paged
}

// WorkloadRequest asks for the days of one zone.
type WorkloadRequest struct {
	Channel string `json:"channel,omitempty" jsonschema:"A channel's id or mark."`
	Zone    string `json:"zone,omitempty" jsonschema:"An IANA zone such as Pacific/Auckland. None is UTC."`
}

// WorkloadDays runs from the oldest day to today.
type WorkloadDays struct {
	Days []WorkloadDay `json:"days"`
}

// WorkloadDay counts the reports made and the cases closed on one day.
type WorkloadDay struct {
	Start   time.Time `json:"start"`
	Reports int       `json:"reports"`
	Closed  int       `json:"closed"`
	// MedianSeconds is how long those cases had waited.
	MedianSeconds float64 `json:"median_seconds"`
}

// SameTerms reports whether a removal asked for now is this one again: its reason, with its end or its length, such as "a day" both times.
func (d Decision) SameTerms(reason string, until *time.Time) bool {
	if d.Reason != reason {
		return false
	}
	if d.Until == nil || until == nil {
		return d.Until == until
	}
	const slack = 5 * time.Minute
	sameEnd := d.Until.Sub(*until).Abs() < time.Second
	sameLength := (d.Until.Sub(d.At) - time.Until(*until)).Abs() < slack
	return sameEnd || sameLength
}

// Words says what was done, to follow the moderator's name. Span words the length of a removal.
func (d Decision) Words(span func(until *time.Time) string) string {
	switch d.Act {
	case Dismissed:
		return "dismissed the case"
	case Reopened:
		return "opened the case again"
	case RemovedMessage:
		if d.Messages > 1 {
			return "removed " + strconv.Itoa(d.Messages) + " messages"
		}
		return "removed the message"
	case RemovedAccount:
		return "removed the account " + span(d.Until)
	case LiftedRemoval:
		return "lifted the removal"
	case GrantedAppeal:
		return "granted the appeal"
	case DeniedAppeal:
		return "denied the appeal"
	}
	return string(d.Act)
}
