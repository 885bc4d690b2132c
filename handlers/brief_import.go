package handlers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/handlers/brieffile"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// maxBriefText bounds an imported text, and the draft that it makes. It has room for five full fields, and still fits in a request.
const maxBriefText = 700 << 10

// An import has two steps. The first keeps the text, and the address ?file=ID offers its sections, so that a reload loses nothing.
// That form also carries the text along as "source", so it can still be sent once the kept file has expired.

// BriefImportForm asks for a file or its text. After a refusal of the second step, it shows that step again.
func BriefImportForm(ctx context.Context, r *Request) (views.Page, error) {
	project, err := r.loadProjectAs(ctx, projects.Lead)
	if err != nil {
		return views.Page{}, err
	}
	if source := api.UnixLines(r.Posted.Get("source")); checkBriefSource("source", source) == nil {
		return r.briefSectionsPage(ctx, source)
	}
	refusal := r.Refusal
	if id := r.Query.Get("file"); id != "" {
		page, err := share.InTurn(ctx, &fileTurns, r.Account, func() (views.Page, error) { return r.keptBriefPage(ctx, id) })
		if !api.HasStatus(err, http.StatusBadRequest) {
			return page, err
		}
		refusal = err
	}
	form := ui.NewForm(r.Path, url.Values{"text": {r.Posted.Get("text")}}, refusal)
	return projectPage(project.Project, "Import a brief", views.BriefImportForm(project.Project, form)), nil
}

func (r *Request) keptBriefPage(ctx context.Context, id string) (views.Page, error) {
	upload, err := r.Store.Upload(ctx, r.Account, r.Param("project"), id)
	if err != nil {
		return views.Page{}, err
	}
	// The id may be that of a file of tickets.
	source, err := decodeBriefSource("file", upload.Content)
	if err != nil {
		return views.Page{}, err
	}
	return r.briefSectionsPage(ctx, source)
}

// BriefImport offers a file's sections to the fields, and then makes a draft of what the lead chose.
func BriefImport(ctx context.Context, r *Request) (Outcome, error) {
	if _, err := r.loadProjectAs(ctx, projects.Lead); err != nil {
		return Outcome{}, err
	}
	if r.Posted.Has("source") {
		return r.draftFromSections(ctx, api.UnixLines(r.Posted.Get("source")))
	}
	source, err := r.postedBriefSource()
	if err != nil {
		return Outcome{}, err
	}
	id, err := r.Store.KeepUpload(ctx, r.Account, r.Param("project"), store.Upload{Name: "brief", Content: []byte(source)})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: views.WithQuery(r.Path, url.Values{"file": {id}})}, nil
}

// postedBriefSource is the text of the file that was chosen, or else what was pasted.
func (r *Request) postedBriefSource() (string, error) {
	field, sent := "text", []byte(r.Posted.Get("text"))
	file, _, err := r.FormFile("file")
	if err != nil && !errors.Is(err, http.ErrMissingFile) && !errors.Is(err, http.ErrNotMultipart) {
		return "", fmt.Errorf("open the file: %w", err)
	}
	if file != nil {
		defer file.Close()
		if strings.TrimSpace(string(sent)) != "" {
			return "", api.Invalid("text", "You chose a file and also pasted text. Import one at a time.")
		}
		field = "file"
		if sent, err = io.ReadAll(file); err != nil {
			return "", fmt.Errorf("read the file: %w", err)
		}
	}
	return decodeBriefSource(field, sent)
}

func decodeBriefSource(field string, sent []byte) (string, error) {
	source, isText := brieffile.Decode(sent)
	if !isText {
		return "", api.Invalid(field, "This is not text in UTF-8 or UTF-16. Save it as Markdown in UTF-8, or paste its text.")
	}
	return source, checkBriefSource(field, source)
}

func checkBriefSource(field, source string) error {
	if strings.TrimSpace(source) == "" {
		return api.Invalid(field, "There is no text to import. Choose a file that has some, or paste it.")
	}
	return check.Size(field, source, maxBriefText)
}

// briefSectionsPage is the second step, with the guesses or with what the lead chose before a refusal.
func (r *Request) briefSectionsPage(ctx context.Context, source string) (views.Page, error) {
	brief, err := r.loadBriefWithDraft(ctx)
	if err != nil {
		return views.Page{}, err
	}
	values := url.Values{"source": {source}, "existing": {r.Posted.Get("existing")}}
	for _, name := range projects.BriefFields {
		values.Set(shownPrefix+name, api.Fingerprint(brief.Form.Values.Get(name)))
	}
	// The tab keeps a form's choices by its action, and these are about one text.
	action := views.WithQuery(r.Path, url.Values{"of": {api.Fingerprint(source)}})
	data := views.BriefSectionsData{Brief: brief, Sections: r.chosenSections(source), Form: ui.NewForm(action, values, r.Refusal)}
	page := projectPage(brief.Current.Project, "Import a brief", views.BriefSectionsForm(data))
	// Live updates have no need to read the text again.
	page.Stream = r.Path
	return page, nil
}
