package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/merge"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// saveAttempts bounds how often a save merges with someone else's and tries again.
const saveAttempts = 4

// briefData lays the person's draft over the saved brief.
func (r *Request) briefData(ctx context.Context) (d views.BriefData, err error) {
	if d.Current, err = projects.GetContext.Do(ctx, r.project(), projects.ContextRequest{}); err != nil {
		return d, err
	}
	drafts, err := r.Store.Drafts(ctx, r.Account, d.Current.Project.ID)
	if err == nil && r.Refusal != nil {
		// What was typed comes back even if it could not be stored.
		var posted []store.Draft
		posted, _, err = r.postedDrafts(ctx)
		drafts = append(drafts, posted...)
	}
	if err != nil {
		return d, err
	}
	values := url.Values{}
	for i, name := range projects.BriefFields {
		saved := string(*d.Current.Brief.Fields()[i])
		ui.Track(values, name, saved)
		values.Set("base."+name, strconv.Itoa(d.Current.BriefVersion))
		values.Set("held."+name, "")
	}
	for _, draft := range drafts {
		i, name := fieldIndex(draft.Field), draft.Field
		parts := []merge.Part{{Mine: []string{draft.Text}}}
		if draft.Base < d.Current.BriefVersion {
			if parts, err = r.mergeDraft(ctx, draft, string(*d.Current.Brief.Fields()[i])); err != nil {
				return d, err
			}
		}
		values.Set("held."+name, "1")
		values.Set(name, merge.Text(parts))
		if d.Conflicts[i] = nil; !merge.Clean(parts) {
			d.Conflicts[i] = parts
			values.Set(name, draft.Text)
			values.Set("base."+name, strconv.Itoa(draft.Base))
			values.Set("against."+name, strconv.Itoa(d.Current.BriefVersion))
		}
	}
	d.Form = ui.NewForm(r.inProject("brief"), values, r.Refusal)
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

// BriefSave sends the edited fields, and merges them with whatever was saved since they were opened.
func BriefSave(ctx context.Context, r *Request) (Outcome, error) {
	p, drafts, err := r.keepPosted(ctx)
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
	var saved []string
	for _, draft := range drafts {
		saved = append(saved, draft.Field)
	}
	return Outcome{To: r.Path, Toast: toast}, r.Store.KeepDrafts(ctx, r.Account, p.ID, saved, nil)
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

// BriefConfirm says that a lead has read the brief that an agent wrote.
func BriefConfirm(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.ConfirmBrief.Do(ctx, r.project(), projects.VersionRequest{Version: wholeNumber(r.Query.Get("version"))})
	return r.stay("Marked as read", "brief"), err
}
