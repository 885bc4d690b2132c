package projects

import (
	"encoding/json"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls that an agent makes as it works, and those that watch it.
var (
	Begin    = call[BeginRequest, Begun]("POST /begin", "Claims files and starts a ticket, all or nothing. Keep the sessionId.")
	AddEntry = call[EntryRequest, Logged]("POST /ledger", "Adds an entry to the ledger.")
	HandOff  = call[HandoffRequest, HandedOff]("POST /handoff",
		"Hands in finished work, releases its claims and moves the ticket to review, or to done under light review.")
	Ledger       = ours[LedgerRequest, LedgerPage]("GET /ledger", "Reads the project's ledger, newest first.")
	Claims       = ours[api.Paging, ClaimList]("GET /claim", "Lists who holds which files.")
	ReleaseClaim = ours[ReleaseRequest, api.Effect]("POST /claim/release", "Frees a file.")
)

// BeginRequest starts a ticket.
type BeginRequest struct {
	TicketID            string   `json:"ticketId" jsonschema:"The ticket's UUID or key."`
	Files               []string `json:"files" jsonschema:"1 to 20 files, folders or globs that you will edit, from the repository's root."`
	AcknowledgeCriteria bool     `json:"acknowledgeCriteria,omitempty" jsonschema:"True says that you have read the ticket's acceptance criteria."`
	SessionID           string   `json:"sessionId,omitempty" jsonschema:"Yours, if you have begun a ticket before. Needed to begin the same one again."`
	TakeOver            bool     `json:"takeOver,omitempty" jsonschema:"Takes the ticket from another session of your person's, which must then stop."`
	Root                string   `json:"root,omitempty" jsonschema:"The repository's absolute path, if files has absolute paths."`
}

// Standing is a ticket and its status.
type Standing struct {
	ID     string `json:"id"`
	Key    string `json:"key"`
	Title  string `json:"title"`
	Status Status `json:"status"`
}

// Begun is a started ticket.
type Begun struct {
	Ticket     Standing `json:"ticket"`
	SessionID  string   `json:"sessionId"`
	NextAction string   `json:"nextAction"`
}

// Claim is an agent's hold on a file, a folder or a glob.
type Claim struct {
	File      string    `json:"file"`
	AgentID   string    `json:"agentId"`
	Agent     string    `json:"agent"`
	TicketKey string    `json:"ticketKey"`
	ClaimedAt time.Time `json:"claimedAt"`
	// Person is the handle of the agent's person. Session is set for the caller's own sessions: their id in the messaging service.
	Person  string `json:"person,omitempty"`
	Session string `json:"session,omitempty"`
	// LapsesAt moves on with each call from the agent.
	LapsesAt time.Time `json:"lapsesAt"`
}

// ClaimList is a page of claims, by file.
type ClaimList struct {
	Claims []Claim `json:"claims"`
	Total  int     `json:"total"`
	More
}

// ReleaseRequest frees a file.
type ReleaseRequest struct {
	File    string `json:"file"`
	AgentID string `json:"agentId,omitempty" jsonschema:"Leave the claim alone unless this agent holds it."`
}

// The types of ledger entry. The service alone writes Moved.
const (
	Progress = "PROGRESS"
	Decision = "DECISION"
	Tested   = "TESTED"
	Blocker  = "BLOCKED"
	Alert    = "ALERT"
	Finding  = "FOUND"
	Changed  = "CHANGED"
	Moved    = "STATUS"
)

// EntryTypes are those that an agent may write.
var EntryTypes = []string{Progress, Decision, Tested, Blocker, Alert, Finding, Changed}

// Result is how the test of a TESTED entry came out.
type Result string

// The results.
const (
	Passed    Result = "passed"
	Failed    Result = "failed"
	NotStated Result = "not_stated"
)

// The severities of an ALERT. Info reaches no inbox, and Critical suspends its agent.
const (
	Info     = "info"
	Warning  = "warning"
	Critical = "critical"
)

// Payload is the structured part of an entry.
type Payload struct {
	Rationale string `json:"rationale,omitempty" jsonschema:"Why. Required for a DECISION."`
	Severity  string `json:"severity,omitempty" jsonschema:"For an ALERT: info, warning or critical. A critical one suspends the agent."`
}

// EntryText is what every way of logging takes.
type EntryText struct {
	Type      string `json:"type" jsonschema:"PROGRESS (what changed), DECISION, TESTED (the command and its output), BLOCKED (the blocker and its cure), ALERT (harm that a person must hear of now), FOUND or CHANGED."`
	Content   string `json:"content" jsonschema:"Up to 2,000 characters."`
	SessionID string `json:"sessionId" jsonschema:"From beginning the ticket. An agent that is not a generator has none, and sends it empty."`
	TicketID  string `json:"ticketId,omitempty" jsonschema:"A ticket's UUID or key. The session's by default."`
	FileRef   string `json:"fileRef,omitempty" jsonschema:"The file that it is about."`
	Result    Result `json:"result,omitempty" jsonschema:"For TESTED: passed or failed. Left out, it is read from the content."`
	Once
}

// EntryRequest adds an entry.
type EntryRequest struct {
	EntryText
	Severity string  `json:"severity,omitempty" jsonschema:"The same as payload.severity."`
	Payload  Payload `json:"payload,omitzero"`
}

// Logged is a new entry.
type Logged struct {
	ID         string    `json:"id"`
	CreatedAt  time.Time `json:"createdAt"`
	NextAction string    `json:"nextAction"`
	Warnings   []string  `json:"warnings,omitempty"`
	Result     Result    `json:"result,omitempty"`
	TicketKey  string    `json:"ticketKey,omitempty"`
}

// Entry is one line of the ledger, which only grows.
type Entry struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Content   string    `json:"content"`
	Result    Result    `json:"result,omitempty"`
	Author    string    `json:"author"`
	TicketKey string    `json:"ticketKey,omitempty"`
	FileRef   string    `json:"fileRef,omitempty"`
	Payload   Payload   `json:"payload,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
	// Session is the author's id in the messaging service, if it is one of the caller's own sessions.
	Session string `json:"session,omitempty"`
	// Erased says that a lead has erased its text. Content then says who did.
	Erased bool `json:"erased,omitempty"`
	// Position orders the ledger.
	Position int64 `json:"-"`
}

// LedgerRequest reads the ledger.
type LedgerRequest struct {
	Type     string `json:"type,omitempty"`
	TicketID string `json:"ticketId,omitempty"`
	Query    string `json:"q,omitempty"`
	// Uncounted leaves the total at zero, which is much quicker for a word that is in many entries.
	Uncounted bool `json:"uncounted,omitempty"`
	api.Paging
}

// LedgerPage is a page of entries.
type LedgerPage struct {
	Entries []Entry `json:"entries"`
	Total   int     `json:"total"`
	More
}

// Artifact is a link to something that the work made.
//
//nolint:misspell // The protocol spells it so.
type Artifact struct {
	Type  string `json:"type" jsonschema:"pull_request, branch, commit or deploy."`
	URL   string `json:"url" jsonschema:"An http or https address."`
	Ref   string `json:"ref,omitempty"`
	Title string `json:"title,omitempty"`
}

// Report is what an agent says of its finished work.
type Report struct {
	ModuleName  string     `json:"moduleName" jsonschema:"A short slug for what you built, such as webhook-retry."`
	Summary     string     `json:"summary" jsonschema:"What you built and what is still open. Up to 2,000 characters."`
	TestResults string     `json:"testResults,omitempty" jsonschema:"Such as 18/18 passed. Up to 500 characters."`
	DiffStat    string     `json:"diffStat,omitempty" jsonschema:"The summary of git diff --stat. Up to 500 characters."`
	Artifacts   []Artifact `json:"artifacts,omitempty" jsonschema:"Up to 10."`
}

// HandoffRequest hands in work.
type HandoffRequest struct {
	Report
	SessionID   string            `json:"sessionId" jsonschema:"From beginning the ticket."`
	TicketID    string            `json:"ticketId,omitempty" jsonschema:"The session's ticket, if given."`
	ToolResults []json.RawMessage `json:"toolResults,omitempty" jsonschema:"Up to 100 raw tool results, each of which becomes a ledger entry."`
	Once
}

// Handoff is work as it was handed in.
type Handoff struct {
	ID string `json:"id"`
	Report
	ChangedFiles []string  `json:"changedFiles,omitempty"`
	Branch       string    `json:"branch,omitempty"`
	Author       string    `json:"author"`
	CreatedAt    time.Time `json:"createdAt"`
}

// HandedOff is an accepted handoff.
type HandedOff struct {
	HandoffID      string   `json:"handoffId"`
	Ticket         Standing `json:"ticket"`
	ReleasedClaims int      `json:"releasedClaims"`
	LedgerEntries  int      `json:"ledgerEntries"`
	NextAction     string   `json:"nextAction"`
}
