package projects

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on the brief.
var (
	PatchBrief   = call[BriefPatch, BriefPatched]("PATCH /brief", "Writes one or more fields of the brief as a new version.")
	Versions     = ours[api.Paging, VersionList]("GET /brief/versions", "Lists the brief's versions, newest first.")
	GetVersion   = ours[VersionRequest, VersionText]("GET /brief/version", "Reads one version of the brief.")
	ConfirmBrief = ours[VersionRequest, api.None]("POST /brief/confirm", "Says that a lead has read the brief that an agent wrote.")
)

// MaxBriefField is the largest field, in bytes.
const MaxBriefField = 128 << 10

// BriefFields names the brief's fields, in the order of Brief.Fields and BriefPatch.Fields.
var BriefFields = [...]string{"scope", "goals", "stack", "constraints", "context"}

// Text is a field of the brief. It may arrive as a list of strings, which becomes one line each.
type Text string

// UnmarshalJSON reads either form.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*t = Text(strings.Join(lines, "\n"))
	return err
}

// Brief is what every agent of a project is told.
type Brief struct {
	Scope       Text `json:"scope"`
	Goals       Text `json:"goals"`
	Stack       Text `json:"stack"`
	Constraints Text `json:"constraints"`
	Context     Text `json:"context"`
}

// Fields lists the fields in the order of BriefFields.
func (b *Brief) Fields() [len(BriefFields)]*Text {
	return [...]*Text{&b.Scope, &b.Goals, &b.Stack, &b.Constraints, &b.Context}
}

// BriefStamp says which version a brief is at, 0 before the first, and who saved it.
type BriefStamp struct {
	BriefVersion   int        `json:"briefVersion"`
	BriefUpdatedAt *time.Time `json:"briefUpdatedAt"`
	BriefUpdatedBy string     `json:"briefUpdatedBy,omitempty"`
	// BriefUnread says that an agent wrote it, and no lead has read it since.
	BriefUnread bool `json:"briefUnread,omitempty"`
}

// BriefPatch changes some fields. With ExpectedVersion, it is refused if the brief has moved on.
type BriefPatch struct {
	Scope           api.Field[Text] `json:"scope,omitzero" jsonschema:"What the project is."`
	Goals           api.Field[Text] `json:"goals,omitzero" jsonschema:"What it must achieve."`
	Stack           api.Field[Text] `json:"stack,omitzero" jsonschema:"The technologies that it uses."`
	Constraints     api.Field[Text] `json:"constraints,omitzero" jsonschema:"Rules that every agent must respect."`
	Context         api.Field[Text] `json:"context,omitzero" jsonschema:"Background that fits nowhere else."`
	ExpectedVersion *int            `json:"expectedVersion,omitempty" jsonschema:"The briefVersion that you last read."`
}

// Fields lists the fields in the order of BriefFields.
func (p *BriefPatch) Fields() [len(BriefFields)]*api.Field[Text] {
	return [...]*api.Field[Text]{&p.Scope, &p.Goals, &p.Stack, &p.Constraints, &p.Context}
}

// BriefPatched is the version that a patch made.
type BriefPatched struct {
	Version       int      `json:"version"`
	PatchedFields []string `json:"patchedFields"`
}

// Conflict is the details of ErrVersionConflict.
type Conflict struct {
	CurrentVersion int   `json:"currentVersion"`
	Current        Brief `json:"current"`
}

// AgentBrief is the brief as mesh_brief_get hands it to an agent.
type AgentBrief struct {
	Brief          Brief      `json:"brief,omitzero"`
	BriefVersion   int        `json:"briefVersion"`
	BriefUpdatedAt *time.Time `json:"briefUpdatedAt"`
}

// Version is one save of the brief.
type Version struct {
	Version int       `json:"version"`
	Author  string    `json:"author"`
	ByAgent bool      `json:"byAgent"`
	SavedAt time.Time `json:"savedAt"`
	Fields  []string  `json:"patchedFields"`
}

// VersionList is a page of versions.
type VersionList struct {
	Versions []Version `json:"versions"`
	Total    int       `json:"total"`
	More
}

// VersionRequest names a version. Version 0 is the empty brief that every project starts with.
type VersionRequest struct {
	Version int `json:"version"`
}

// VersionText is a version with its text.
type VersionText struct {
	Version
	Brief Brief `json:"brief"`
}
