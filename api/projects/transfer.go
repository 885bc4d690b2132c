package projects

import (
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// The most that one import takes.
const (
	MaxImportBytes = 32 << 20
	MaxImportRows  = 20_000
	// MaxImportedText bounds a row's description, in bytes, with whatever is kept under it.
	MaxImportedText = 256 << 10
)

// Calls that bring tickets in and take a project out.
var (
	Import = func() api.Call[ImportRequest, Imported] {
		call := ours[ImportRequest, Imported]("POST /ticket/import",
			"Imports the tickets of a CSV file or a JSON list, all or none. Rows that were imported before are left as they are.")
		call.MaxFile = MaxImportBytes
		return call
	}()
	ExportTickets = func() api.Call[api.None, string] {
		call := ours[api.None, string]("GET /ticket/export", "Streams every ticket as CSV that imports again.")
		call.AnswerType = "text/csv; charset=utf-8"
		return call
	}()
	ExportProject = func() api.Call[api.None, ProjectExport] {
		call := ours[api.None, ProjectExport]("GET /project/export", "Streams the whole project as a JSON document, with no envelope.")
		call.AnswerType = "application/json"
		return call
	}()
)

// ImportField is what a file's column becomes.
type ImportField string

// The fields.
const (
	FieldTitle        ImportField = "title"
	FieldDescription  ImportField = "description"
	FieldStatus       ImportField = "status"
	FieldPriority     ImportField = "priority"
	FieldType         ImportField = "type"
	FieldPoints       ImportField = "points"
	FieldTags         ImportField = "tags"
	FieldKey          ImportField = "key"
	FieldLink         ImportField = "link"
	FieldWaitsFor     ImportField = "waitsFor"
	FieldBlocks       ImportField = "blocks"
	FieldSprint       ImportField = "sprint"
	FieldRisk         ImportField = "riskClass"
	FieldFiles        ImportField = "expectedFiles"
	FieldCriteria     ImportField = "acceptanceCriteria"
	FieldDone         ImportField = "doneDefinition"
	FieldVerification ImportField = "verificationCommand"
	FieldDraft        ImportField = "draft"
	FieldAssignee     ImportField = "assignee"
	FieldCreated      ImportField = "created"
	FieldUpdated      ImportField = "updated"
	FieldClosed       ImportField = "closed"
	// FieldAuthor is shown as the source's word. Whoever imports a ticket has filed it here.
	FieldAuthor ImportField = "author"
	// FieldSourceKey is the key to keep, where FieldKey only lets rows name each other.
	FieldSourceKey ImportField = "sourceKey"
	// FieldID is what a ticket is known by in every project that it is exported to.
	FieldID ImportField = "meshdeckId"
	// FieldKeep puts a column under the description.
	FieldKeep   ImportField = "keep"
	FieldIgnore ImportField = "ignore"
)

// ImportFields lists them.
var ImportFields = []ImportField{
	FieldKeep, FieldIgnore, FieldTitle, FieldDescription, FieldStatus, FieldPriority, FieldType, FieldPoints, FieldTags, FieldKey,
	FieldLink, FieldWaitsFor, FieldBlocks, FieldSprint, FieldRisk, FieldFiles, FieldCriteria, FieldDone, FieldVerification, FieldDraft,
	FieldAssignee, FieldAuthor, FieldCreated, FieldUpdated, FieldClosed, FieldSourceKey, FieldID,
}

// What to do with a row.
const (
	SkipRow = "skip"
	AddRow  = "add"
)

// ImportStatuses are what a state may become. No agent holds an imported ticket, so none is under way.
var ImportStatuses = []string{string(Backlog), string(Done), string(Cancelled), SkipRow}

// The formats that are told apart.
const (
	FromLinear      = "linear"
	FromJira        = "jira"
	FromGitHub      = "github"
	FromMeshdeck    = "meshdeck"
	FromSpreadsheet = "spreadsheet"
)

// ImportRequest is a file, and whatever should be read otherwise than it would be.
type ImportRequest struct {
	api.Upload `json:"-"`
	DryRun     bool     `json:"dryRun,omitempty" jsonschema:"Only say what would be done, and what stands in the way."`
	Columns    []string `json:"column,omitempty" jsonschema:"HEADING=FIELD, such as Notes=description. The field keep puts a column under the description, and ignore leaves it out."`
	Statuses   []string `json:"status,omitempty" jsonschema:"VALUE=backlog, done, cancelled, or skip to leave those rows out."`
	Priorities []string `json:"priority,omitempty" jsonschema:"VALUE=critical, high, normal or low."`
	Types      []string `json:"type,omitempty" jsonschema:"VALUE=feature, bug, chore, refactor, spike or docs."`
	LinkPrefix string   `json:"linkPrefix,omitempty" jsonschema:"An address that a row's key is added to, for a file with no links."`
	Lookalikes string   `json:"lookalikes,omitempty" jsonschema:"skip or add the rows that have an imported ticket's key or title, and other words."`
}

// Limits is for schemas.
func (ImportRequest) Limits() api.Limits {
	return api.Limits{"linkPrefix": {Max: MaxLine, Format: "uri"}, "lookalikes": api.OneOf(SkipRow, AddRow)}
}

// Imported is what an import did, or in a dry run would do.
type Imported struct {
	Format string `json:"format" jsonschema:"linear, jira, github, meshdeck or spreadsheet."`
	Rows   int    `json:"rows"`
	Added  int    `json:"added"`
	// Drafts and Closed are among Added.
	Drafts     int    `json:"drafts" jsonschema:"How many of those added are open drafts."`
	Closed     int    `json:"closed" jsonschema:"How many of those added are done or cancelled."`
	Known      int    `json:"known" jsonschema:"Rows that are tickets already, or that the file repeats."`
	Skipped    int    `json:"skipped" jsonschema:"Rows whose state maps to skip."`
	Lookalikes int    `json:"lookalikes" jsonschema:"Rows that have an imported ticket's key or title, and other words."`
	FirstKey   string `json:"firstKey,omitempty"`
	LastKey    string `json:"lastKey,omitempty"`

	Columns    []Mapping `json:"columns"`
	Statuses   []Mapping `json:"statuses"`
	Priorities []Mapping `json:"priorities"`
	Types      []Mapping `json:"types"`

	Sample   []ImportedRow `json:"sample" jsonschema:"The first few that are added."`
	Notes    []string      `json:"notes" jsonschema:"Whatever did not go where it was meant to."`
	Problems []string      `json:"problems" jsonschema:"In a dry run, the first few reasons why the import would be refused."`
	api.Effect
}

// Mapping says what a column or a value becomes.
type Mapping struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Rows    int    `json:"rows" jsonschema:"How many rows have it."`
	Example string `json:"example,omitempty" jsonschema:"The start of a column's first cell."`
	Chosen  bool   `json:"chosen,omitempty" jsonschema:"The request said so."`
	Unknown bool   `json:"unknown,omitempty" jsonschema:"The value was not recognised, so it is also kept under the description."`
}

// ImportedRow is a row as a ticket.
type ImportedRow struct {
	Row       int    `json:"row"`
	SourceKey string `json:"sourceKey,omitempty"`
	Title     string `json:"title"`
	Status    Status `json:"status"`
	Priority  string `json:"priority"`
	Draft     bool   `json:"draft"`
}

// ProjectExport is all that a project's people can read of its work. Its lists run from old to new.
type ProjectExport struct {
	ExportedAt time.Time         `json:"exportedAt"`
	Project    Listing           `json:"project"`
	Members    []Person          `json:"members"`
	Agents     []ExportedAgent   `json:"agents"`
	Briefs     []ExportedBrief   `json:"briefs"`
	Sprints    []ExportedSprint  `json:"sprints"`
	Tickets    []ExportedTicket  `json:"tickets"`
	Comments   []ExportedComment `json:"comments"`
	Handoffs   []ExportedHandoff `json:"handoffs"`
	Ledger     []Entry           `json:"ledger"`
}

// ExportedAgent is one that is or was in the project.
type ExportedAgent struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Platform string    `json:"platform"`
	Role     AgentRole `json:"role"`
	Ended    bool      `json:"ended"`
}

// ExportedBrief is one version.
type ExportedBrief struct {
	Version int       `json:"version"`
	Author  string    `json:"author"`
	ByAgent bool      `json:"byAgent"`
	SavedAt time.Time `json:"savedAt"`
	Brief
}

// ExportedSprint is a sprint, and if it is closed how each of its tickets stood.
type ExportedSprint struct {
	Sprint
	Outcomes map[string]string `json:"outcomes,omitempty" jsonschema:"carried, done or cancelled, by ticket key."`
}

// ExportedTicket names other tickets by their keys.
type ExportedTicket struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	Content
	Status    Status            `json:"status"`
	Draft     bool              `json:"draft"`
	SourceKey string            `json:"sourceKey,omitempty"`
	SourceURL string            `json:"sourceUrl,omitempty"`
	WaitsFor  []string          `json:"waitsFor,omitempty"`
	SprintID  *string           `json:"sprintId"`
	Assignee  string            `json:"assignee,omitempty"`
	Decision  *ExportedDecision `json:"decision,omitempty"`
	CreatedBy string            `json:"createdBy"`
	CreatedAt time.Time         `json:"createdAt"`
	UpdatedAt time.Time         `json:"updatedAt"`
	ClosedAt  *time.Time        `json:"closedAt,omitempty"`
	// SourceAuthor is as in TicketDetail.
	SourceAuthor string `json:"sourceAuthor,omitempty"`
}

// ExportedDecision is a person's on irreversible work.
type ExportedDecision struct {
	State  string    `json:"state"`
	Author string    `json:"author"`
	Note   string    `json:"note"`
	At     time.Time `json:"at"`
}

// ExportedComment is a comment with its ticket.
type ExportedComment struct {
	TicketKey string `json:"ticketKey"`
	Comment
}

// ExportedHandoff is a handoff with its ticket.
type ExportedHandoff struct {
	TicketKey string `json:"ticketKey"`
	Handoff
}
