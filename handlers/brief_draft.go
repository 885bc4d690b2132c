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

// unseen reports whether a stored draft was typed in another editor since this one was opened. An editor's "held"
// fields stand for the drafts that it was shown.
func (r *Request) unseen(kept store.Draft) bool {
	held := "held." + kept.Field
	return r.Posted.Has(held) && r.Posted.Get(held) != api.Fingerprint(kept.Text) && (kept.Editor == "" || kept.Editor != r.editor())
}

// editor is the id of the form that was posted, at a length that can be stored.
func (r *Request) editor() string {
	if !r.Posted.Has("client_id") {
		return ""
	}
	return api.Fingerprint(r.Posted.Get("client_id"))
}

// contestsDraft reports whether storing what the editor sent would lose such a draft.
func (r *Request) contestsDraft(kept store.Draft) bool {
	return r.unseen(kept) && ui.Changed(r.Posted, kept.Field) && api.UnixLines(r.Posted.Get(kept.Field)) != kept.Text
}

// postedDrafts reads the editor's edited fields, with any conflicts settled as the form chose.
func (r *Request) postedDrafts(ctx context.Context) ([]store.Draft, error) {
	var drafts []store.Draft
	for _, name := range projects.BriefFields {
		if !ui.Changed(r.Posted, name) {
			continue
		}
		base := max(0, wholeNumber(r.Posted.Get("base."+name)))
		draft := store.Draft{Field: name, Text: api.UnixLines(r.Posted.Get(name)), Base: base, Editor: r.editor()}
		if err := r.settle(ctx, &draft); err != nil {
			return nil, err
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// settle puts the answers to a draft's conflicts into it. Once each has one, it stands on the version that they were shown against.
func (r *Request) settle(ctx context.Context, draft *store.Draft) error {
	against := wholeNumber(r.Posted.Get("against." + draft.Field))
	if against <= draft.Base {
		return nil
	}
	theirs, err := r.briefField(ctx, against, draft.Field)
	if err != nil {
		return err
	}
	parts, err := r.mergeDraft(ctx, *draft, theirs)
	if err != nil {
		return err
	}
	base := against
	for i := range parts {
		part, id := &parts[i], views.ConflictID(draft.Field, parts[i], i)
		switch choice, edited := r.Posted.Get("keep."+id), api.UnixLines(r.Posted.Get("edit."+id)); {
		case !part.Conflict || choice == "mine":
		case choice == "theirs":
			part.Mine = part.Theirs
		case choice == "edit" && edited == "":
			part.Mine = nil
		case choice == "edit":
			part.Mine = []string{edited}
		default:
			base = draft.Base
		}
	}
	draft.Text, draft.Base = merge.Text(parts), base
	return nil
}

func (r *Request) briefVersion(ctx context.Context, version int) (projects.VersionText, error) {
	return projects.GetVersion.Do(ctx, r.project(), projects.VersionRequest{Version: version})
}

func (r *Request) briefField(ctx context.Context, version int, name string) (string, error) {
	saved, err := r.briefVersion(ctx, version)
	return string(*saved.Brief.Fields()[fieldIndex(name)]), err
}

func fieldIndex(name string) int { return slices.Index(projects.BriefFields[:], name) }

func (r *Request) mergeDraft(ctx context.Context, draft store.Draft, theirs string) ([]merge.Part, error) {
	base, err := r.briefField(ctx, draft.Base, draft.Field)
	return merge.Lines(base, draft.Text, theirs), err
}

// keepPosted stores what the editor sent, for someone who is in the project.
func (r *Request) keepPosted(ctx context.Context) (p projects.Listing, drafts []store.Draft, err error) {
	if p, err = r.listing(ctx); err != nil {
		return p, nil, err
	}
	if drafts, err = r.postedDrafts(ctx); err != nil {
		return p, nil, err
	}
	for i := range drafts {
		// A version that does not exist could never be merged from.
		drafts[i].Base = min(drafts[i].Base, p.BriefVersion)
	}
	return p, drafts, r.Store.ChangeDrafts(ctx, r.Account, p.ID, func(kept []store.Draft) ([]store.Draft, error) {
		if i := slices.IndexFunc(kept, r.contestsDraft); i >= 0 {
			const text = "Another tab or browser of yours has a different draft of %s. Press Save brief to compare them."
			return nil, errOtherDraft.New(text, ui.Capitalise(kept[i].Field))
		}
		// A field that is sent as it was saved ends its draft, unless that is one which this editor never had.
		replaced := func(d store.Draft) bool {
			return ui.Changed(r.Posted, d.Field) || r.Posted.Has(d.Field) && !r.unseen(d)
		}
		return append(slices.DeleteFunc(kept, replaced), drafts...), nil
	})
}

// BriefKeep stores the draft as it is typed.
func BriefKeep(ctx context.Context, r *Request) (Outcome, error) {
	_, _, err := r.keepPosted(ctx)
	return r.stay("", "brief"), err
}

// BriefKeepAndPreview stores the draft, and goes on to its preview.
func BriefKeepAndPreview(ctx context.Context, r *Request) (Outcome, error) {
	_, _, err := r.keepPosted(ctx)
	return Outcome{To: r.Path}, err
}

// BriefDiscardAsk asks before a draft is thrown away.
func BriefDiscardAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	text := "Your unsaved changes to the brief of " + p.Name + " will be gone, in every browser. This cannot be undone."
	return projectSheet("Discard your draft?", views.Ask(r.form(nil), text, r.inProject("brief"), ui.Button{Label: "Discard draft", Weight: ui.Destructive})), err
}

// BriefDiscard throws the draft away.
func BriefDiscard(ctx context.Context, r *Request) (Outcome, error) {
	p, err := r.listing(ctx)
	if err != nil {
		return Outcome{}, err
	}
	var effect api.Effect
	err = r.Store.ChangeDrafts(ctx, r.Account, p.ID, func(kept []store.Draft) ([]store.Draft, error) {
		effect.Unchanged = len(kept) == 0
		return nil, nil
	})
	return Outcome{To: r.inProject("brief"), Toast: told(effect, "The draft is discarded", "The brief is as it was saved")}, err
}
