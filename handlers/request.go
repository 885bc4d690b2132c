// Package handlers loads each page and carries out each action, by calling the services as the signed-in person.
//
// A page handler is a function of its address alone, because live updates call it again after every change.
// It may only leave out a list that the tab has already (Request.ShownList).
//
// Names are a noun and then a verb, here and in package views, whose files have the same prefixes:
//
//   - AgentList loads a page, which views.AgentListPage draws.
//   - AgentEditForm loads a form, which views.AgentEditForm draws, and AgentEdit is what that form posts to.
package handlers

import (
	"context"
	"io"
	"mime/multipart"
	"net/url"
	"time"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Request is one look at a page, or one submission of a form.
type Request struct {
	Messaging, Projects, Identity api.Client
	// Account is the signed-in account's id, and Store the dashboard's own tables.
	Account string
	Store   *store.Store
	// SignIn stands for this browser's sign-in, and opens nothing. Only the handlers of its alerts are given it.
	SignIn string
	// Now is the current time, in the reader's zone: the account's Zone, or with none the browser's.
	Now   time.Time
	Zone  string
	Theme ui.Theme
	// Origin is the public URL of the service that the page is about, for lines that people copy.
	// ProjectsOrigin is that of the projects service, and OwnOrigin the dashboard's.
	Origin, ProjectsOrigin, OwnOrigin string
	// PluginOrigin is the URL to give `meshdeck connect`, or "" if that would not work. It knows best after a call to messaging.
	PluginOrigin func() string
	Path         string
	Query        url.Values
	// From returns the address of the dashboard's page that the browser came from. Live updates do not know it.
	From func() string
	// Param returns a wildcard of the route.
	Param func(name string) string
	// Posted is what a form sent. Refusal is why its action failed, when its page is shown again.
	Posted  url.Values
	Refusal error
	// FormFile opens a file that the form sent. Its error is http.ErrMissingFile or http.ErrNotMultipart if there is none.
	FormFile func(name string) (multipart.File, *multipart.FileHeader, error)
	// InDialog says that the answer opens over another page.
	InDialog bool
	// ShownList is the address of the list that the tab has already. A page with that very list answers with its pane alone.
	ShownList string
	// ListBehind is that address when a form is posted from a pane. A refusal draws the list again, with the pane.
	ListBehind string
	// Offers is false for an address that the services cannot serve.
	Offers func(href string) bool
	// ReadUpload reads the large file that an import's form sent. Only actions have it.
	ReadUpload func() (store.Upload, error)
	// Summary asks for the account's totals once, for the page and its sidebar.
	Summary func() (messaging.Summary, error)

	// pastEnd says that the address names a page of a list that has since become shorter.
	pastEnd bool
}

// Page loads a page.
type Page func(context.Context, *Request) (views.Page, error)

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
	// Regions follow what is being typed: the answer to a post in the background patches these ui.Live regions.
	Regions templ.Component
	// Sent is the number of a message that was sent, by which the page knows when it shows it.
	Sent int64
}

// dialog is a small page, which opens over the one that links to it.
func dialog(section views.Section, title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: section, Dialog: true, Body: body}
}

// doneOrAlready picks the words for a write: that it was done, or that it was so already.
func doneOrAlready(effect api.Effect, done, already string) string {
	if effect.Unchanged {
		return already
	}
	return done
}
