package handlers

import (
	"context"
	"hash/fnv"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/merge"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

var errOtherDraft = api.Code{Name: "other_draft", Status: http.StatusConflict}

// draftMark stands for a draft's text in the editor's "held" fields, which list the drafts that it has shown or sent.
// static/src/brief.js computes the same.
func draftMark(text string) string {
	sum := fnv.New32a()
	sum.Write([]byte(text))
	return strconv.FormatUint(uint64(sum.Sum32()), 10)
}

// unseen reports whether a stored draft was typed in another browser since this editor was opened.
func (r *Request) unseen(kept store.Draft) bool {
	held := "held." + kept.Field
	return r.Posted.Has(held) && !slices.Contains(strings.Fields(r.Posted.Get(held)), draftMark(kept.Text))
}

// contestsDraft reports whether storing what the editor sent would lose such a draft.
func (r *Request) contestsDraft(kept store.Draft) bool {
	return r.unseen(kept) && ui.Changed(r.Posted, kept.Field) && api.UnixLines(r.Posted.Get(kept.Field)) != kept.Text
}

// postedDrafts reads the editor's edited fields, with any conflicts settled as the form chose.
// Touched names every field whose kept draft the form speaks for, which another browser's draft of another field is not.
func (r *Request) postedDrafts(ctx context.Context) (drafts []store.Draft, touched []string, err error) {
	for _, name := range projects.BriefFields {
		changed := ui.Changed(r.Posted, name)
		if changed || r.Posted.Get("held."+name) != "" {
			touched = append(touched, name)
		}
		if !changed {
			continue
		}
		draft := store.Draft{Field: name, Text: api.UnixLines(r.Posted.Get(name)), Base: max(0, wholeNumber(r.Posted.Get("base."+name)))}
		if err := r.settle(ctx, &draft); err != nil {
			return nil, nil, err
		}
		drafts = append(drafts, draft)
	}
	return drafts, touched, nil
}

// settle rebases a draft on the version that its conflicts were shown against, if each has an answer.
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
	for i := range parts {
		part, id := &parts[i], views.ConflictID(draft.Field, parts[i], i)
		switch choice := r.Posted.Get("keep." + id); {
		case !part.Conflict || choice == "mine":
		case choice == "theirs":
			part.Mine = part.Theirs
		case choice == "edit":
			if part.Mine = nil; r.Posted.Get("edit."+id) != "" {
				part.Mine = []string{api.UnixLines(r.Posted.Get("edit." + id))}
			}
		default:
			return nil
		}
	}
	draft.Text, draft.Base = merge.Text(parts), against
	return err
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
	drafts, touched, err := r.postedDrafts(ctx)
	if err != nil {
		return p, nil, err
	}
	kept, err := r.Store.Drafts(ctx, r.Account, p.ID)
	if err != nil {
		return p, nil, err
	}
	for _, other := range kept {
		if r.contestsDraft(other) {
			return p, nil, errOtherDraft.New("Another browser of yours has a different draft of %s. Press Save brief to compare them.", ui.Capitalise(other.Field))
		}
		if r.unseen(other) && !ui.Changed(r.Posted, other.Field) {
			touched = slices.DeleteFunc(touched, func(name string) bool { return name == other.Field })
		}
	}
	for i := range drafts {
		// A version that does not exist could never be merged from.
		drafts[i].Base = min(drafts[i].Base, p.BriefVersion)
	}
	return p, drafts, r.Store.KeepDrafts(ctx, r.Account, p.ID, touched, drafts)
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
	if err == nil {
		err = r.Store.KeepDrafts(ctx, r.Account, p.ID, projects.BriefFields[:], nil)
	}
	return Outcome{To: r.inProject("brief"), Toast: "The draft is discarded"}, err
}
