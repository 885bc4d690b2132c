package handlers

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/merge"
	"github.com/meshdeck/meshdeck/store"
)

// saveAttempts bounds how often a save merges with someone else's and tries again.
const saveAttempts = 4

// BriefSave sends the edited fields, and merges them with whatever was saved since they were opened.
func BriefSave(ctx context.Context, r *Request) (Outcome, error) {
	p, drafts, err := r.keepPosted(ctx)
	if errOtherDraft.Is(err) {
		err = errOtherDraft.New("Not saved yet: your draft in another tab or browser differs, and is shown under its field. Take what you need from it, then save again.")
	}
	if err != nil {
		return Outcome{}, err
	}
	toast := "Nothing has changed, so nothing was saved"
	if len(drafts) > 0 {
		toast, err = r.saveDrafts(ctx, drafts)
	}
	if err != nil {
		refusal := *api.AsError(err)
		if refusal.Status == http.StatusForbidden || refusal.Status >= http.StatusTooManyRequests {
			refusal.Message += " Your draft is kept, and saving it again later is safe."
			return Outcome{}, &refusal
		}
		return Outcome{}, err
	}
	// What another browser has typed since is not what was saved.
	return Outcome{To: r.Path, Toast: toast}, r.Store.ChangeDrafts(ctx, r.Account, p.ID, func(kept []store.Draft) ([]store.Draft, error) {
		return slices.DeleteFunc(kept, func(d store.Draft) bool { return slices.Contains(drafts, d) }), nil
	})
}

func (r *Request) saveDrafts(ctx context.Context, drafts []store.Draft) (toast string, err error) {
	version := slices.MinFunc(drafts, func(a, b store.Draft) int { return a.Base - b.Base }).Base
	patch, merged := projects.BriefPatch{ExpectedVersion: &version}, ""
	for _, draft := range drafts {
		*patch.Fields()[fieldIndex(draft.Field)] = api.Set(projects.Text(draft.Text))
	}
	for attempt := 1; ; attempt++ {
		saved, err := projects.PatchBrief.Do(ctx, r.project(), patch)
		if !projects.ErrVersionConflict.Is(err) || attempt == saveAttempts {
			return fmt.Sprintf("Saved as version %d%s", saved.Version, merged), err
		}
		var other projects.Conflict
		if err := json.Unmarshal(api.AsError(err).Details, &other); err != nil {
			return "", fmt.Errorf("read the conflict: %w", err)
		}
		version, merged = other.CurrentVersion, fmt.Sprintf(", merged with the changes in version %d", other.CurrentVersion)
		patch = projects.BriefPatch{ExpectedVersion: &version}
		for _, draft := range drafts {
			i := fieldIndex(draft.Field)
			theirs := string(*other.Current.Fields()[i])
			parts, err := r.mergeDraft(ctx, draft, theirs)
			if err != nil {
				return "", err
			}
			if !merge.Clean(parts) {
				return "", projects.ErrVersionConflict.New("Not saved yet: version %d changed the same lines as you did. Choose what to keep, then save again.", version)
			}
			if text := merge.Text(parts); text != theirs {
				*patch.Fields()[i] = api.Set(projects.Text(text))
			}
		}
		// This is how a repeat ends, as after a time-out.
		if patch == (projects.BriefPatch{ExpectedVersion: &version}) {
			return fmt.Sprintf("Already saved in version %d", version), nil
		}
	}
}
