package handlers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// saveAttempts bounds how often a save steps over other people's edits to other fields.
const saveAttempts = 3

// BriefEdit shows the brief's editor. After a refusal it holds the draft, beside whatever was saved meanwhile.
func BriefEdit(ctx context.Context, r *Request) (views.Page, error) {
	current, err := projects.GetContext.Do(ctx, r.project(), api.None{})
	values := url.Values{"version": {strconv.Itoa(current.BriefVersion)}}
	seen := url.Values{}
	conflict := projects.ErrVersionConflict.Is(r.Refusal)
	for i, name := range projects.BriefFields {
		ui.Track(values, name, string(*current.Brief.Fields()[i]))
		was := ui.Was(name)
		seen[was] = values[was]
		switch {
		case r.Refusal != nil && ui.Changed(r.Posted, name):
			values[name], seen[was] = r.Posted[name], r.Posted[was]
			// Only a save made with the other version in view may replace it.
			if !conflict {
				values[was], values["version"] = r.Posted[was], r.Posted["version"]
			}
		case r.Query.Has(was):
			seen[was] = r.Query[was]
		}
	}
	page := projectPage(current.Project, "Brief of "+current.Project.Name,
		views.BriefPage(views.BriefData{Current: current, Form: ui.NewForm(r.Path, values, r.Refusal), Seen: seen}))
	page.Stream = views.WithQuery(r.Path, seen)
	return page, err
}

// BriefSave sends the edited fields, against the version that they were edited from.
func BriefSave(ctx context.Context, r *Request) (Outcome, error) {
	version, err := strconv.Atoi(r.Posted.Get("version"))
	if err != nil {
		return Outcome{}, projects.ErrVersionConflict.New("This form did not say which version it was edited from. Check it, then save again.")
	}
	patch := projects.BriefPatch{ExpectedVersion: &version}
	for i, name := range projects.BriefFields {
		*patch.Fields()[i] = edited[projects.Text](r, name)
	}
	if patch == (projects.BriefPatch{ExpectedVersion: &version}) {
		return Outcome{To: r.Path, Toast: "Nothing has changed, so nothing was saved"}, nil
	}
	for attempt := 1; ; attempt++ {
		saved, err := projects.PatchBrief.Do(ctx, r.project(), patch)
		if !projects.ErrVersionConflict.Is(err) || attempt == saveAttempts {
			return Outcome{To: r.Path, Toast: fmt.Sprintf("Saved as version %d", saved.Version)}, err
		}
		var other projects.Conflict
		if err := json.Unmarshal(api.AsError(err).Details, &other); err != nil {
			return Outcome{}, fmt.Errorf("read the conflict: %w", err)
		}
		clashes, pending := compare(r.Posted, &patch, other.Current)
		if len(clashes) > 0 {
			return Outcome{}, projects.ErrVersionConflict.New(
				"Not saved: version %d also changed %s while you were editing. Your draft is beside that version. Merge what you need, then save again to replace it.",
				other.CurrentVersion, strings.Join(clashes, " and "))
		}
		if !pending {
			return Outcome{To: r.Path, Toast: fmt.Sprintf("Already saved in version %d", other.CurrentVersion)}, nil
		}
		version = other.CurrentVersion
	}
}

// compare sets a patch against a newer brief. Clashes are the fields that both sides changed differently;
// pending is false if the brief already holds the whole patch, as it does after a repeated save.
func compare(posted url.Values, patch *projects.BriefPatch, newer projects.Brief) (clashes []string, pending bool) {
	for i, name := range projects.BriefFields {
		mine, theirs := patch.Fields()[i], ui.Fingerprint(string(*newer.Fields()[i]))
		if !mine.Sent || theirs == ui.Fingerprint(string(mine.Value)) {
			continue
		}
		pending = true
		if theirs != posted.Get(ui.Was(name)) {
			clashes = append(clashes, name)
		}
	}
	return clashes, pending
}
