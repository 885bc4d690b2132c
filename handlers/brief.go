package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/merge"
	"github.com/meshdeck/meshdeck/store"
)

// Beside each field's text, the brief's editor has these hidden inputs. Each name is a prefix and then the field's.
const (
	// basePrefix holds the version of the brief that the text began from.
	basePrefix = "base."
	// heldPrefix holds a fingerprint of the stored draft that the editor was shown.
	heldPrefix = "held."
	// againstPrefix holds the version against which the field's conflicts were shown.
	againstPrefix = "against."
)

// briefFieldIndex is a field's position in projects.BriefFields.
func briefFieldIndex(name string) int {
	return slices.Index(projects.BriefFields[:], name)
}

// briefText is the text of the named field.
func briefText(brief projects.Brief, name string) string {
	return string(*brief.Fields()[briefFieldIndex(name)])
}

func (r *Request) loadBriefVersion(ctx context.Context, version int) (projects.VersionText, error) {
	return projects.GetVersion.Do(ctx, r.projectClient(), projects.VersionRequest{Version: version})
}

// mergeDraft merges a draft with someone else's text of its field, from the version that the draft began with.
func (r *Request) mergeDraft(ctx context.Context, draft store.Draft, theirs string) ([]merge.Part, error) {
	base, err := r.loadBriefVersion(ctx, draft.Base)
	if err != nil {
		return nil, err
	}
	return merge.Lines(briefText(base.Brief, draft.Field), draft.Text, theirs), nil
}
