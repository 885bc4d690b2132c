package ui

import (
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
)

// Form is what a form holds, and why it was refused if it was.
type Form struct {
	// ID is needed only by a form that has a button outside it.
	ID      string
	Action  string
	Values  url.Values
	Refusal *api.Error
	// conflicts are, by field, what saving the form again would replace.
	conflicts map[string]conflict
	// claimed are the fields that have shown their part of the refusal, and placed says that this was all of it.
	claimed []string
	placed  bool
}

// NewForm returns a form that posts to action. Refusal may be nil.
func NewForm(action string, values url.Values, refusal error) *Form {
	f := &Form{Action: action, Values: values}
	if refusal != nil {
		f.Refusal = ForPeople(api.AsError(refusal))
	}
	return f
}

// showRefusalOf returns what the refusal says of this field. Once fields have claimed all of it, it is not shown again.
func (f *Form) showRefusalOf(name string) string {
	if f.Refusal == nil || f.Refusal.About(name) == "" {
		return ""
	}
	if !slices.Contains(f.claimed, name) {
		f.claimed = append(f.claimed, name)
	}
	f.placed = len(f.claimed) >= len(f.Refusal.Faults)
	return f.Refusal.About(name)
}

type conflict struct{ heading, text string }

// ShowConflict shows, under a field, a text from elsewhere that saving the form would replace.
func (f *Form) ShowConflict(name, heading, text string) {
	if f.conflicts == nil {
		f.conflicts = map[string]conflict{}
	}
	f.conflicts[name] = conflict{heading, text}
}

// HasConflicts reports whether any field shows one.
func (f *Form) HasConflicts() bool { return len(f.conflicts) > 0 }

// labelConflict names a conflicting field's value as its option does.
func (f *Form) labelConflict(name string, options []Option) {
	other, conflicting := f.conflicts[name]
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Value == other.text }); conflicting && i >= 0 {
		f.ShowConflict(name, other.heading, options[i].Label)
	}
}

// Was names the hidden field that remembers what a field held when the form was opened.
func Was(name string) string { return "was." + name }

// Track fills in a field so that Changed can later tell whether it was edited.
func Track(values url.Values, name, text string) {
	values.Set(name, text)
	values.Set(Was(name), api.Fingerprint(text))
}

// Changed reports whether a tracked field was sent, and differs from what it held. Sending only
// those keeps an edit from undoing what someone else has changed meanwhile.
func Changed(values url.Values, name string) bool {
	return values.Has(name) && api.Fingerprint(values.Get(name)) != values.Get(Was(name))
}

// Field describes one input.
type Field struct {
	Name, Label, Hint, Placeholder string
	// Type is an input's type, text by default.
	Type, Autocomplete        string
	Mono, Required, Autofocus bool
	// Suggestions are offered as an input is typed in.
	Suggestions []string
}

func (f Field) id() string { return "field-" + f.Name }

func (f Field) describedBy(refusal string) string {
	var ids []string
	if refusal != "" {
		ids = append(ids, f.id()+"-error")
	}
	if f.Hint != "" {
		ids = append(ids, f.id()+"-hint")
	}
	return strings.Join(ids, " ")
}

// Option is one of a field's choices.
type Option struct{ Value, Label, Hint string }
