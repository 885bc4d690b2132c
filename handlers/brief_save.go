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

// maxSaveAttempts bounds how often a save merges with someone else's and tries again.
const maxSaveAttempts = 4

// BriefEdit saves the edited fields, and merges them with whatever was saved since they were opened.
func BriefEdit(ctx context.Context, r *Request) (Outcome, error) {
	project, drafts, err := r.storePostedDrafts(ctx)
	if errOtherDraft.Is(err) {
		return Outcome{}, errOtherDraft.New("Not saved yet: your draft in another tab or browser differs, and is shown under its field. " +
			"Take what you need from it, then save again.")
	}
	if err != nil {
		return Outcome{}, err
	}

	toast, err := r.saveDrafts(ctx, drafts)
	if api.HasStatus(err, http.StatusForbidden) || api.IsOutage(err) {
		refusal := *api.AsError(err)
		refusal.Message += " Your draft is kept, and saving it again later is safe."
		return Outcome{}, &refusal
	}
	if err != nil {
		return Outcome{}, err
	}

	// What another browser has typed since is not what was saved, so that stays a draft.
	err = r.Store.ChangeDrafts(ctx, r.Account, project.ID, func(stored []store.Draft) ([]store.Draft, error) {
		return slices.DeleteFunc(stored, func(draft store.Draft) bool { return slices.Contains(drafts, draft) }), nil
	})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.Path, Toast: toast}, nil
}

// saveDrafts sends the drafts to the projects service, and returns the toast that says what came of it.
func (r *Request) saveDrafts(ctx context.Context, drafts []store.Draft) (string, error) {
	if len(drafts) == 0 {
		return "Nothing has changed, so nothing was saved", nil
	}
	oldest := slices.MinFunc(drafts, func(a, b store.Draft) int { return a.Base - b.Base })
	patch := projects.BriefPatch{ExpectedVersion: &oldest.Base}
	for _, draft := range drafts {
		setBriefField(&patch, draft.Field, draft.Text)
	}

	var mergedWith string
	for attempt := 1; ; attempt++ {
		saved, err := projects.PatchBrief.Do(ctx, r.projectClient(), patch)
		if projects.ErrVersionConflict.Is(err) && attempt < maxSaveAttempts {
			patch, err = r.mergeWithConflict(ctx, drafts, api.AsError(err))
			if err != nil {
				return "", err
			}
			// A patch with no field left is how a repeat ends, as after a time-out.
			if patch == (projects.BriefPatch{ExpectedVersion: patch.ExpectedVersion}) {
				return fmt.Sprintf("Already saved in version %d", *patch.ExpectedVersion), nil
			}
			mergedWith = fmt.Sprintf(", merged with the changes in version %d", *patch.ExpectedVersion)
			continue
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Saved as version %d%s", saved.Version, mergedWith), nil
	}
}

// mergeWithConflict returns the patch that adds the drafts to the newer version which a refusal carries.
func (r *Request) mergeWithConflict(ctx context.Context, drafts []store.Draft, refusal *api.Error) (projects.BriefPatch, error) {
	var newer projects.Conflict
	if err := json.Unmarshal(refusal.Details, &newer); err != nil {
		return projects.BriefPatch{}, fmt.Errorf("read the conflict: %w", err)
	}
	patch := projects.BriefPatch{ExpectedVersion: &newer.CurrentVersion}
	for _, draft := range drafts {
		theirs := briefText(newer.Current, draft.Field)
		parts, err := r.mergeDraft(ctx, draft, theirs)
		if err != nil {
			return projects.BriefPatch{}, err
		}
		if !merge.Clean(parts) {
			const overlaps = "Not saved yet: version %d changed the same lines as you did. Choose what to keep, then save again."
			return projects.BriefPatch{}, projects.ErrVersionConflict.New(overlaps, newer.CurrentVersion)
		}
		if merged := merge.Text(parts); merged != theirs {
			setBriefField(&patch, draft.Field, merged)
		}
	}
	return patch, nil
}

func setBriefField(patch *projects.BriefPatch, name, text string) {
	*patch.Fields()[briefFieldIndex(name)] = api.Set(projects.Text(text))
}
