package projects

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// PatchBrief writes the fields that it is sent as a new version.
var PatchBrief = api.Call[BriefPatch, BriefPatched]{Spec: spec(http.MethodPatch, "brief", "Writes one or more fields of the brief as a new version.")}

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
}

// BriefPatch changes some fields. With ExpectedVersion, it is refused if the brief has moved on.
type BriefPatch struct {
	Scope           api.Field[Text] `json:"scope,omitzero"`
	Goals           api.Field[Text] `json:"goals,omitzero"`
	Stack           api.Field[Text] `json:"stack,omitzero"`
	Constraints     api.Field[Text] `json:"constraints,omitzero"`
	Context         api.Field[Text] `json:"context,omitzero"`
	ExpectedVersion *int            `json:"expectedVersion,omitempty"`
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
