package handlers

import (
	"context"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/merge"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

var errOtherDraft = api.Code{Name: "other_draft", Status: http.StatusConflict}

// BriefStoreDraft stores the draft as it is typed, and answers with the fields that were sent, formatted.
func BriefStoreDraft(ctx context.Context, r *Request) (Outcome, error) {
	current, err := projects.GetContext.Do(ctx, r.projectClient(), projects.ContextRequest{})
	if err != nil {
		return Outcome{}, err
	}
	if _, err := r.storeDraftsOver(ctx, current.Project.ID, current.BriefVersion); err != nil {
		return Outcome{}, err
	}
	whole, err := r.withDraft(ctx, current)
	if err != nil {
		return Outcome{}, err
	}
	outcome := r.stayInProject("", "brief")
	outcome.Regions = views.BriefTyped(whole, r.Posted)
	return outcome, nil
}

// storePostedDrafts stores what the editor sent, for someone who is in the project. It returns the project and those drafts.
func (r *Request) storePostedDrafts(ctx context.Context) (projects.Listing, []store.Draft, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return projects.Listing{}, nil, err
	}
	drafts, err := r.storeDraftsOver(ctx, project.ID, project.BriefVersion)
	if err != nil {
		return projects.Listing{}, nil, err
	}
	return project, drafts, nil
}

// storeDraftsOver stores what the editor sent, in a project whose brief is at this version.
func (r *Request) storeDraftsOver(ctx context.Context, project string, version int) ([]store.Draft, error) {
	drafts, err := r.postedDrafts(ctx)
	if err != nil {
		return nil, err
	}
	for i := range drafts {
		// A version that does not exist could never be merged from.
		drafts[i].Base = min(drafts[i].Base, version)
	}

	err = r.Store.ChangeDrafts(ctx, r.Account, project, func(stored []store.Draft) ([]store.Draft, error) {
		if i := slices.IndexFunc(stored, r.wouldLoseDraft); i >= 0 {
			const differs = "Another tab or browser of yours has a different draft of %s. Press Save brief to compare them."
			return nil, errOtherDraft.New(differs, ui.Capitalise(stored[i].Field))
		}
		return append(slices.DeleteFunc(stored, r.replacesDraft), drafts...), nil
	})
	if err != nil {
		return nil, err
	}
	return drafts, nil
}

// editorID is the id of the form that was posted, at a length that can be stored.
func (r *Request) editorID() string {
	if !r.Posted.Has("client_id") {
		return ""
	}
	return api.Fingerprint(r.Posted.Get("client_id"))
}

// isFromOtherEditor reports whether a stored draft was typed in another editor since this one was opened.
func (r *Request) isFromOtherEditor(stored store.Draft) bool {
	held := heldPrefix + stored.Field
	if !r.Posted.Has(held) || r.Posted.Get(held) == api.Fingerprint(stored.Text) {
		return false
	}
	return stored.Editor == "" || stored.Editor != r.editorID()
}

// wouldLoseDraft reports whether storing what the editor sent would overwrite another editor's draft.
func (r *Request) wouldLoseDraft(stored store.Draft) bool {
	return r.isFromOtherEditor(stored) && ui.Changed(r.Posted, stored.Field) && api.UnixLines(r.Posted.Get(stored.Field)) != stored.Text
}

// replacesDraft reports whether what the editor sent ends a stored draft.
func (r *Request) replacesDraft(stored store.Draft) bool {
	if ui.Changed(r.Posted, stored.Field) {
		return true
	}
	// A field that is sent as it was saved ends its draft, unless that is one which this editor never had.
	return r.Posted.Has(stored.Field) && !r.isFromOtherEditor(stored)
}

// postedDrafts reads the editor's edited fields, with any conflicts resolved as the form chose.
func (r *Request) postedDrafts(ctx context.Context) ([]store.Draft, error) {
	var drafts []store.Draft
	for _, name := range projects.BriefFields {
		if !ui.Changed(r.Posted, name) {
			continue
		}
		draft := store.Draft{
			Field:  name,
			Text:   api.UnixLines(r.Posted.Get(name)),
			Base:   max(0, wholeNumber(r.Posted.Get(basePrefix+name))),
			Editor: r.editorID(),
		}
		if err := r.resolveConflicts(ctx, &draft); err != nil {
			return nil, err
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// resolveConflicts puts the answers to a draft's conflicts into it.
// Once each has an answer, the draft stands on the version that they were shown against.
func (r *Request) resolveConflicts(ctx context.Context, draft *store.Draft) error {
	against := wholeNumber(r.Posted.Get(againstPrefix + draft.Field))
	if against <= draft.Base {
		return nil
	}
	theirs, err := r.loadBriefVersion(ctx, against)
	if err != nil {
		return err
	}
	parts, err := r.mergeDraft(ctx, *draft, briefText(theirs.Brief, draft.Field))
	if err != nil {
		return err
	}

	allAnswered := true
	for i, part := range parts {
		if !part.Conflict {
			continue
		}
		id := views.BriefConflictID(draft.Field, part, i)
		switch r.Posted.Get("keep." + id) {
		case "mine":
		case "theirs":
			parts[i].Mine = part.Theirs
		case "edit":
			parts[i].Mine = nil
			if typed := api.UnixLines(r.Posted.Get("edit." + id)); typed != "" {
				parts[i].Mine = []string{typed}
			}
		default:
			allAnswered = false
		}
	}
	draft.Text = merge.Text(parts)
	if allAnswered {
		draft.Base = against
	}
	return nil
}
