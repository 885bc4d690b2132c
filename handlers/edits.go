package handlers

import (
	"maps"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views/ui"
)

// editForm tracks its fields, so that only those that are edited are sent. After a refusal it shows what
// someone else has put in the same fields, and from then on saving it replaces that.
func (r *Request) editForm(saved api.Fields) *ui.Form {
	values := once()
	for name, text := range saved {
		ui.Track(values, name, text)
	}
	f := r.form(values)
	for _, name := range r.contested(saved) {
		f.Contest(name, "Someone else has saved this meanwhile", saved[name])
		f.Values.Set(ui.Was(name), values.Get(ui.Was(name)))
	}
	return f
}

// contested names the edited fields in which saving the form would replace a version other than the one that it began from.
func (r *Request) contested(saved api.Fields) []string {
	posted := maps.Clone(saved)
	for name := range saved {
		posted[name] = api.UnixLines(r.Posted.Get(name))
	}
	return r.expected().Replaced(saved, posted)
}

// edited returns a field that is sent only if the person changed it.
func edited[T ~string](r *Request, name string) api.Field[T] {
	return editedAs(r, name, func(text string) T { return T(text) })
}

func editedAs[T any](r *Request, name string, parse func(string) T) api.Field[T] {
	if !ui.Changed(r.Posted, name) {
		return api.Field[T]{}
	}
	return api.Set(parse(api.UnixLines(r.Posted.Get(name))))
}

// expected is the version of each field that the form began from, which the service checks as it writes.
func (r *Request) expected() api.Versions {
	versions := api.Versions{}
	for name := range r.Posted {
		if version := r.Posted.Get(ui.Was(name)); version != "" && ui.Changed(r.Posted, name) {
			versions[name] = version
		}
	}
	return versions
}

// ifEdited is edited for a field that has been read already.
func ifEdited[T any](r *Request, name string, value T) api.Field[T] {
	return editedAs(r, name, func(string) T { return value })
}
