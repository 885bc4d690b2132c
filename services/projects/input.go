package projects

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// lazyRegexp compiles a pattern when it is first used. The binary is also every hook of the plugin, which must start at once.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// snakeCase reads "In progress" and "in-progress" as in_progress.
func snakeCase[T ~string](typed T) T {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' }
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(string(typed))), isSeparator)
	return T(strings.Join(words, "_"))
}

// checkStatus accepts one of the project's columns, or none.
func (c *projectCall) checkStatus(field string, status *wire.Status) error {
	*status = snakeCase(*status)
	return optionalOneOf(field, status, c.project.Statuses())
}

// optionalOneOf is check.OneOf where an empty value stays empty.
func optionalOneOf[T ~string](field string, value *T, allowed []T) error {
	return check.OneOf(field, value, append([]T{""}, allowed...)...)
}

// requiredOneOf is check.OneOf where an empty value is refused.
func requiredOneOf(field string, value *string, allowed []string) error {
	if strings.TrimSpace(*value) == "" {
		return api.Invalid(field, "The %s is required, and is one of: %s.", field, strings.Join(allowed, ", "))
	}
	return check.OneOf(field, value, allowed...)
}

func requiredText(field string, value *string) error {
	if err := check.Paragraphs(field, value, wire.MaxText); err != nil {
		return err
	}
	if *value == "" {
		return api.Invalid(field, "The %s is required.", field)
	}
	return nil
}

// checkRange is check.Between in words that can stand beside a form's field.
func checkRange(field, label string, value, low, high int) error {
	if value < low || value > high {
		return api.Invalid(field, "%s must be a whole number from %d to %d.", label, low, high)
	}
	return nil
}

func checkQuery(query *string) error {
	if err := check.Line("q", query, wire.MaxQuery); err != nil {
		return err
	}
	if utf8.RuneCountInString(*query) < 2 {
		return api.Invalid("q", "A search needs at least 2 characters.")
	}
	return nil
}

// checkURL accepts only what is safe to link to.
func checkURL(field string, address *string) error {
	*address = strings.TrimSpace(*address)
	if !isWebAddress(*address) || len(*address) > wire.MaxURL {
		return api.Invalid(field,
			"%.80q is not a web address. Give one that starts with https://, holds no password and has %d characters at most.",
			*address, wire.MaxURL)
	}
	return nil
}

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil
}
