package handlers

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// form returns the page's form: as it was sent if it was refused, and otherwise with these values.
func (r *Request) form(initial url.Values) *ui.Form {
	if r.Refusal == nil {
		return ui.NewForm(r.Path, initial, nil)
	}
	values := maps.Clone(r.Posted)
	// A form whose id is spent could never be sent again. Its person now knows what became of it.
	if api.HasStatus(r.Refusal, http.StatusConflict) && initial.Has("client_id") {
		values["client_id"] = initial["client_id"]
	}
	return ui.NewForm(r.Path, values, r.Refusal)
}

// newClientID gives a form an id, by which the service tells a double click or a resend from a second request.
func newClientID() url.Values {
	return url.Values{"client_id": {rand.Text()}}
}

// prefilledForm has one field filled in from the address. Its action keeps that, since a draft belongs to one recipient.
func (r *Request) prefilledForm(field string, initial url.Values) *ui.Form {
	initial.Set(field, r.Query.Get(field))
	form := r.form(initial)
	form.Action = views.WithQuery(r.Path, r.queryWith(field))
	return form
}

// requireConfirmation refuses with a question until the form comes back with that very question ticked.
func (r *Request) requireConfirmation(consequences ...string) error {
	question := strings.Join(consequences, " ")
	if question == "" || r.Posted.Get("confirm") == api.Fingerprint(question) {
		return nil
	}
	return api.Errorf(http.StatusUnprocessableEntity, "%s", question).At("confirm")
}

// selectedRows are the rows that were ticked, whether on their way to a dialog or back from it.
func (r *Request) selectedRows() []string {
	if r.Posted.Has("pick") {
		return r.Posted["pick"]
	}
	return r.Query["pick"]
}

// postedSwitch is where a switch was put, or nil if the form was another switch's.
func (r *Request) postedSwitch(name string) *bool {
	if !r.Posted.Has(name) {
		return nil
	}
	return new(r.Posted.Get(name) == "true")
}
