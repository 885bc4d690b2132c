package handlers

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/merge"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// briefData lays the person's draft over the saved brief.
func (r *Request) briefData(ctx context.Context) (d views.BriefData, err error) {
	if d.Current, err = projects.GetContext.Do(ctx, r.project(), projects.ContextRequest{}); err != nil {
		return d, err
	}
	kept, err := r.Store.Drafts(ctx, r.Account, d.Current.Project.ID)
	var posted []store.Draft
	if err == nil && r.Refusal != nil {
		// What was typed comes back even if it could not be stored.
		posted, err = r.postedDrafts(ctx)
	}
	if err != nil {
		return d, err
	}
	values := once()
	for i, name := range projects.BriefFields {
		saved := string(*d.Current.Brief.Fields()[i])
		ui.Track(values, name, saved)
		values.Set("base."+name, strconv.Itoa(d.Current.BriefVersion))
		values.Set("held."+name, "")
	}
	for _, draft := range slices.Concat(kept, posted) {
		i, name := fieldIndex(draft.Field), draft.Field
		parts := []merge.Part{{Mine: []string{draft.Text}}}
		if draft.Base < d.Current.BriefVersion {
			if parts, err = r.mergeDraft(ctx, draft, string(*d.Current.Brief.Fields()[i])); err != nil {
				return d, err
			}
		}

		values.Set(name, merge.Text(parts))
		if d.Conflicts[i] = nil; !merge.Clean(parts) {
			d.Conflicts[i] = parts
			values.Set(name, draft.Text)
			values.Set("base."+name, strconv.Itoa(draft.Base))
			values.Set("against."+name, strconv.Itoa(d.Current.BriefVersion))
		}
	}
	d.Form = ui.NewForm(r.inProject("brief"), values, r.Refusal)
	for _, draft := range kept {
		if r.contestsDraft(draft) {
			d.Form.Contest(draft.Field, "Your draft in another tab or browser", draft.Text)
		}
		values.Set("held."+draft.Field, api.Fingerprint(draft.Text))
	}
	return d, nil
}

// BriefEdit shows the editor. Its stream remembers the version that it opened with, to show what others save meanwhile.
func BriefEdit(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.briefData(ctx)
	d.Opened = projects.VersionText{Version: projects.Version{Version: d.Current.BriefVersion}, Brief: d.Current.Brief}
	if seen := wholeNumber(r.Query.Get("seen")); err == nil && r.Query.Has("seen") && seen >= 0 && seen < d.Current.BriefVersion {
		d.Opened, err = r.briefVersion(ctx, seen)
	}
	page := projectPage(d.Current.Project, "Brief", views.BriefPage(d))
	page.Stream, page.Watch = r.Path+"?seen="+strconv.Itoa(d.Opened.Version.Version), page.Watch[:1]
	return page, err
}

// BriefPreview shows the brief formatted, and as agents receive it.
func BriefPreview(ctx context.Context, r *Request) (views.Page, error) {
	if r.Refusal != nil {
		return views.Page{}, r.Refusal // The editor stays, with what was typed.
	}
	d, err := r.briefData(ctx)
	agents, agentsErr := projects.Agents.Do(ctx, r.project(), api.None{})
	return projectPage(d.Current.Project, "Preview of the brief", views.BriefPreview(d, agents.Agents)), cmp.Or(err, agentsErr)
}

// BriefConfirm says that a lead has read the brief that an agent wrote.
func BriefConfirm(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.ConfirmBrief.Do(ctx, r.project(), projects.VersionRequest{Version: wholeNumber(r.Query.Get("version"))})
	return r.stay("Marked as read", "brief"), err
}
