// Package check cleans and validates input as people type it. Each function tidies its
// value in place, and refuses with a sentence that can stand beside the field.
package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/meshdeck/meshdeck/api"
)

var (
	handlePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,30}[a-z0-9]$`) })
	namePattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`) })
)

// Bare drops the spaces around a name and the @ before it.
func Bare(name string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "@"))
}

// Handle checks an account's handle or login name, which is kept in lower case.
func Handle(field string, value *string) error {
	*value = Bare(*value)
	// Lower-casing turns a few non-ASCII letters, such as the Kelvin sign, into ASCII.
	if !namePattern().MatchString(*value) || !handlePattern().MatchString(strings.ToLower(*value)) {
		return api.Invalid(field, "A handle is 3 to 32 letters, digits and hyphens, with no hyphen at either end.")
	}
	*value = strings.ToLower(*value)
	return nil
}

// Name checks the name of an agent, a session or a channel.
func Name(field string, value *string) error {
	*value = Bare(*value)
	if !namePattern().MatchString(*value) {
		return api.Invalid(field, "A name is 1 to 32 letters (A to Z), digits, hyphens and underscores, with no spaces.")
	}
	return nil
}

// Line makes value one line of at most limit characters.
func Line(field string, value *string, limit int) error {
	*value = strings.Join(strings.Fields(*value), " ")
	return length(field, *value, limit)
}

// RequiredLine is Line for a value that may not be empty.
func RequiredLine(field string, value *string, limit int) error {
	if err := Line(field, value, limit); err != nil {
		return err
	}
	if *value == "" {
		return api.Invalid(field, "The %s is required.", field)
	}
	return nil
}

// Paragraphs trims value to text of at most limit characters.
func Paragraphs(field string, value *string, limit int) error {
	*value = strings.TrimSpace(api.UnixLines(*value))
	return length(field, *value, limit)
}

func length(field, value string, limit int) error {
	if count := utf8.RuneCountInString(value); count > limit {
		return api.Invalid(field, "The %s may have %d characters at most, and this has %d.", field, limit, count)
	}
	return nil
}

// Size checks that value fits in limit bytes, a whole number of KiB.
func Size(field, value string, limit int) error {
	if len(value) > limit {
		const kibibyte = 1024
		roundedUp := (len(value) + kibibyte - 1) / kibibyte
		return api.Invalid(field, "The %s may be %d KiB at most, and this is %d KiB.", field, limit/kibibyte, roundedUp)
	}
	return nil
}

// OneOf checks value against a few words, in any letter case. An empty value becomes the first.
func OneOf[T ~string](field string, value *T, allowed ...T) error {
	*value = T(strings.ToLower(strings.TrimSpace(string(*value))))
	if *value == "" {
		*value = allowed[0]
	}
	if slices.Contains(allowed, *value) {
		return nil
	}
	var words []string
	for _, word := range allowed {
		if word != "" {
			words = append(words, string(word))
		}
	}
	return api.Invalid(field, "The %s must be one of: %s.", field, strings.Join(words, ", "))
}

// Between checks a whole number's range.
func Between[T int | int64](field string, value, low, high T) error {
	if value < low || value > high {
		return api.Invalid(field, "`%s` must be from %d to %d.", field, low, high)
	}
	return nil
}
