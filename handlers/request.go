// Package handlers loads each page and carries out each action, by calling the services as the signed-in person.
//
// A page handler is a function of its address alone, because live updates call it again after every change.
package handlers

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// pageSize is how many rows a list shows at once.
const pageSize = 50

// Request is one look at a page, or one submission of a form.
type Request struct {
	Messaging, Projects, Identity api.Client
	// Account is the signed-in account's id, and Store the dashboard's own tables.
	Account string
	Store   *store.Store
	// Now is the present, in the reader's zone: the account's Zone, or with none the browser's.
	Now   time.Time
	Zone  string
	Theme ui.Theme
	// Origin is the public URL of the service that the page is about, for lines that people copy, and ProjectsOrigin that of the projects service.
	Origin, ProjectsOrigin string
	Path                   string
	Query                  url.Values
	// Param returns a wildcard of the route.
	Param func(name string) string
	// Posted is what a form sent. Refusal is why its action failed, when its page is shown again.
	Posted  url.Values
	Refusal error
	// Summary asks for the account's totals once, for the page and its sidebar.
	Summary func() (messaging.Summary, error)

	// pastEnd says that the address names a page of a list that has since become shorter.
	pastEnd bool
}

// Page loads a page.
type Page func(context.Context, *Request) (views.Page, error)

// Load runs a page's handler. If the rows of its page have all gone, it shows the page before, and failing that the first.
func (page Page) Load(ctx context.Context, r *Request) (views.Page, error) {
	trail := r.Query["page"]
	for _, shorter := range [][]string{trail[:max(0, len(trail)-1)], nil} {
		if loaded, err := page(ctx, r); err != nil || !r.pastEnd {
			return loaded, err
		}
		r.Query["page"], r.pastEnd = shorter, false
	}
	return page(ctx, r)
}

// Action carries out a form. If it fails, the form's page is shown again with the refusal.
type Action func(context.Context, *Request) (Outcome, error)

// Download prepares a file. What can be refused is refused here, before the first byte.
type Download func(context.Context, *Request) (File, error)

// File is streamed to the browser, which saves it. The end of its name gives its type.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Outcome is what follows an action that succeeded.
type Outcome struct {
	// To is where the person goes next.
	To    string
	Toast string
	// Stay keeps a person whose page is live where they are, since it shows the change by itself.
	Stay bool
	// Show is shown in place of going anywhere: something that exists only in this answer.
	Show *views.Page
}

// told is what a person is told of a write: that it was done, or that it was so already.
func told(effect api.Effect, done, already string) string {
	if effect.Unchanged {
		return already
	}
	return done
}

// form returns the page's form: as it was sent if it was refused, and otherwise with these values.
func (r *Request) form(fresh url.Values) *ui.Form {
	if r.Refusal == nil {
		return ui.NewForm(r.Path, fresh, nil)
	}
	values := maps.Clone(r.Posted)
	// A form whose id is spent could never be sent again. Its person now knows what became of it.
	if api.HasStatus(r.Refusal, http.StatusConflict) && fresh.Has("client_id") {
		values["client_id"] = fresh["client_id"]
	}
	return ui.NewForm(r.Path, values, r.Refusal)
}

// confirmed refuses with a question until the form comes back with that very question ticked.
func (r *Request) confirmed(consequences ...string) error {
	question := strings.Join(consequences, " ")
	if question == "" || r.Posted.Get("confirm") == api.Fingerprint(question) {
		return nil
	}
	return api.Errorf(http.StatusUnprocessableEntity, "%s", question).At("confirm")
}

// picked is the rows that were selected, whether on their way to a dialog or back from it.
func (r *Request) picked() []string {
	if r.Posted.Has("pick") {
		return r.Posted["pick"]
	}
	return r.Query["pick"]
}

// midnight reads a date from the query, as the start of that day in the reader's zone and some days later. No date is "".
func (r *Request) midnight(name string, days int) (string, error) {
	typed := strings.TrimSpace(r.Query.Get(name))
	if typed == "" {
		return "", nil
	}
	date, err := time.ParseInLocation("2006-1-2", strings.NewReplacer("/", "-", ".", "-").Replace(typed), r.Now.Location())
	if err != nil {
		return "", api.Invalid(name, "Write a date with its year first, such as 2030-01-31.")
	}
	return check.BoundTime(date.AddDate(0, 0, days)).Format(time.RFC3339), nil
}

// paging asks for the page that the address names. The address holds the cursor of every page so far, which gives the way back.
func (r *Request) paging() api.Paging {
	paging := api.Paging{Limit: pageSize}
	if trail := r.Query["page"]; len(trail) > 0 {
		paging.Cursor = trail[len(trail)-1]
	}
	return paging
}

// pager links to the neighbouring pages of the list at path, keeping the named parts of the query.
func (r *Request) pager(path string, paged api.Paged, shown int, keep ...string) ui.Pager {
	trail := r.Query["page"]
	link := func(trail []string) string {
		query := r.only(keep...)
		query["page"] = trail
		return views.WithQuery(path, query)
	}
	r.pastEnd = len(trail) > 0 && shown == 0
	// Rows of earlier pages may have gone since they were passed.
	pager := ui.Pager{First: max(1, min(len(trail)*pageSize+1, paged.Total-shown+1)), Shown: shown, Total: paged.Total}
	if len(trail) > 0 {
		pager.Previous = link(trail[:len(trail)-1])
	}
	if paged.NextCursor != "" {
		pager.Next = link(append(slices.Clone(trail), paged.NextCursor))
	}
	return pager
}

// only returns the named parts of the query.
func (r *Request) only(names ...string) url.Values {
	query := url.Values{}
	for _, name := range names {
		query[name] = r.Query[name]
	}
	return query
}
