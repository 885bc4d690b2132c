package ui

import (
	"strings"

	"github.com/a-h/templ"
)

// Name is a participant's handle among others'. A bare name is always one of the reader's own, as in Write,
// so a handle that has no account in it is shown with an @.
type Name struct {
	ID, Handle string
	// Short puts the account out of sight. It is still copied, found and read aloud.
	Short bool
	// Uncoloured leaves the colour to the mark alone.
	Uncoloured bool
}

// Component draws the name alone.
func (n Name) Component() templ.Component { return templ.Raw(n.html(`<b class="who"`)) }

// MarkedHTML is the name in its colour, after its Mark.
func (n Name) MarkedHTML() string {
	classes := MarkClasses(n.ID)
	if n.Uncoloured {
		classes += " uncoloured"
	}
	return n.html(`<b class="who ` + classes + `" data-mark="` + Initials(n.Handle) + `"`)
}

func (n Name) html(tag string) string {
	handle := templ.EscapeString(n.Handle)
	account, name, hasAccount := strings.Cut(handle, "/")
	switch {
	case !hasAccount:
		return tag + `><span class="at">` + handle + `</span></b>`
	case n.Short:
		return tag + ` title="` + handle + `"><span>` + account + `/</span>` + name + `</b>`
	}
	return tag + `>` + handle + `</b>`
}
