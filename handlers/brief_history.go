package handlers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// BriefHistory lists the versions, and compares two: by default the latest with the one before.
func BriefHistory(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	if err != nil {
		return views.Page{}, err
	}
	asked := func(name string, otherwise int) int {
		return max(0, min(p.BriefVersion, wholeNumber(cmp.Or(r.Query.Get(name), strconv.Itoa(otherwise)))))
	}
	to := asked("to", p.BriefVersion)
	list, err := projects.Versions.Do(ctx, r.project(), r.paging())
	after, afterErr := r.briefVersion(ctx, to)
	before, beforeErr := r.briefVersion(ctx, asked("from", to-1))
	pager := r.pagerOf(list.Total, list.More, len(list.Versions), "from", "to")
	return projectPage(p.Project, "History of the brief", views.BriefHistory(p, list.Versions, pager, before, after)), cmp.Or(err, afterErr, beforeErr)
}

// BriefRestoreAsk asks before an old version is saved as the newest.
func BriefRestoreAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	old, oldErr := r.briefVersion(ctx, wholeNumber(r.Param("revision")))
	f := r.form(nil)
	f.Action += "?over=" + strconv.Itoa(p.BriefVersion)
	text := fmt.Sprintf("Agents will be told what version %d said, in place of version %d. It is saved as a new version, so nothing is lost.", old.Version.Version, p.BriefVersion)
	return projectSheet("Restore this version?", views.Ask(f, text, r.inProject("brief", "history"), ui.Button{Label: "Restore version", Weight: ui.Primary})), cmp.Or(err, oldErr)
}

// BriefRestore saves an old version again, over the one that the person was shown.
func BriefRestore(ctx context.Context, r *Request) (Outcome, error) {
	over := wholeNumber(r.Query.Get("over"))
	old, err := r.briefVersion(ctx, wholeNumber(r.Param("revision")))
	current, currentErr := r.briefVersion(ctx, over)
	if err = cmp.Or(err, currentErr); err != nil || old.Brief == current.Brief {
		return Outcome{To: r.inProject("brief", "history"), Toast: "The brief already says that"}, err
	}
	patch := projects.BriefPatch{ExpectedVersion: &over}
	for i, text := range old.Brief.Fields() {
		*patch.Fields()[i] = api.Field[projects.Text]{Value: *text, Sent: *text != *current.Brief.Fields()[i]}
	}
	saved, err := projects.PatchBrief.Do(ctx, r.project(), patch)
	if projects.ErrVersionConflict.Is(err) {
		err = projects.ErrVersionConflict.New("Someone saved the brief meanwhile, so nothing was restored. Check their version first.")
	}
	return Outcome{To: r.inProject("brief", "history"), Toast: fmt.Sprintf("Restored as version %d", saved.Version)}, err
}

// BriefDownload is the saved brief as Markdown.
func BriefDownload(ctx context.Context, r *Request) (File, error) {
	c, err := projects.GetContext.Do(ctx, r.project(), projects.ContextRequest{})
	return File{Name: fmt.Sprintf("%s-brief-v%d.md", c.Project.Key, c.BriefVersion), Write: func(w io.Writer) error {
		text := "# " + c.Project.Name + "\n"
		for i, field := range c.Brief.Fields() {
			text += "\n## " + ui.Capitalise(projects.BriefFields[i]) + "\n\n" + strings.TrimRight(string(*field), "\n") + "\n"
		}
		_, err := io.WriteString(w, text)
		return err
	}}, err
}
