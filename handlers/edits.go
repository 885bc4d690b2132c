package handlers

import (
	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views/ui"
)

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

// ticked is a checkbox's value.
func ticked(on bool) string {
	if on {
		return "true"
	}
	return ""
}

// ifEdited is edited for a field that has been read already.
func ifEdited[T any](r *Request, name string, value T) api.Field[T] {
	return editedAs(r, name, func(string) T { return value })
}
