// Package leaks finds credentials in text: Meshdeck's own by their shape, and other services' by gitleaks' rules.
//
// It guards against accidents. A credential that is encoded, or split up, is not found.
// Nothing here runs at the program's start, and a rule is compiled only once a text has one of its keywords.
package leaks

import (
	"cmp"
	"slices"
	"strings"
)

// Masked stands in for a credential.
const Masked = "[secret]"

const (
	// genericRule goes by a name such as "key" alone. That is reason enough to mask a value, but not to call a person.
	genericRule = "generic-api-key"
	// These bound the bytes that patterns read in one text, so that one that is stuffed with keywords costs little.
	nameBudget, maskBudget = 64 << 10, 512 << 10
)

// span is a part of a text.
type span struct{ start, end int }

// Name returns the id of a rule that finds a credential in text, such as "github-pat", or "".
func Name(text string) string {
	for id := range scan(text, min(nameBudget, 4<<10+2*len(text)), false) {
		return id
	}
	return ""
}

// Mask replaces each credential in text, Meshdeck's own included, whether or not it works.
func Mask(text string) string {
	found := findOwn(text)
	for _, secret := range scan(text, maskBudget, true) {
		found = append(found, secret)
	}
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, secret := range found {
		if i == 0 || secret.start > done {
			out.WriteString(text[done:secret.start] + Masked)
		}
		done = max(done, secret.end)
	}
	return out.String() + text[done:]
}
