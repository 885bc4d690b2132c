package projects

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

const (
	// maxText bounds a description, an entry, a summary, a comment and a note; maxLine their shorter kin.
	maxText = 2000
	maxLine = 500
	maxURL  = 2000
)

// asStatus reads "In progress" and "in-progress" as in_progress.
func asStatus(typed wire.Status) wire.Status {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(string(typed))), func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' })
	return wire.Status(strings.Join(words, "_"))
}

// checkStatus accepts one of the project's columns, or none.
func (v *visit) checkStatus(field string, status *wire.Status) error {
	*status = asStatus(*status)
	return optional(field, status, v.project.Statuses())
}

func optional[T ~string](field string, value *T, allowed []T) error {
	return check.OneOf(field, value, append([]T{""}, allowed...)...)
}

func required(field string, value *string, allowed []string) error {
	if strings.TrimSpace(*value) == "" {
		return api.Invalid(field, "The %s is required, and is one of: %s.", field, strings.Join(allowed, ", "))
	}
	return check.OneOf(field, value, allowed...)
}

func requiredText(field string, value *string) error {
	if err := check.Paragraphs(field, value, maxText); err != nil || *value != "" {
		return err
	}
	return api.Invalid(field, "The %s is required.", field)
}

// between is check.Between in words that can stand beside a form's field.
func between(field, what string, value, low, high int) error {
	if check.Between(field, value, low, high) != nil {
		return api.Invalid(field, "%s must be a whole number from %d to %d.", what, low, high)
	}
	return nil
}

func checkQuery(query *string) error {
	if err := check.Line("q", query, fold.MaxQuery); err != nil || utf8.RuneCountInString(*query) >= 2 {
		return err
	}
	return api.Invalid("q", "A search needs at least 2 characters.")
}

// checkFile gives every spelling of a path one form. Empty stays empty.
func checkFile(field string, file *string) error {
	typed := strings.TrimSpace(*file)
	if *file = typed; typed == "" {
		return nil
	}
	*file = path.Clean(strings.TrimLeft(strings.ReplaceAll(norm.NFC.String(typed), `\`, "/"), "/"))
	switch {
	// Folding can lengthen a name, and an index holds the folded one.
	case len(fold.Text(*file)) > maxLine:
		return api.Invalid(field, "A path may be %d bytes at most.", maxLine)
	case *file == "." || *file == ".." || strings.HasPrefix(*file, "../") || strings.ContainsFunc(*file, unicode.IsControl):
		return api.Invalid(field, "%.80q is not a file in the repository. Give its path from the repository's root.", typed)
	}
	return nil
}

// checkFiles drops blanks and repeats.
func checkFiles(field string, files *[]string, least, most int) error {
	kept, seen := []string{}, map[string]bool{"": true}
	for _, file := range *files {
		if err := checkFile(field, &file); err != nil {
			return err
		}
		if folded := fold.Text(file); !seen[folded] {
			kept, seen[folded] = append(kept, file), true
		}
	}
	if *files = kept; len(kept) < least || len(kept) > most {
		return api.Invalid(field, "List from %d to %d files. This has %d.", least, most, len(kept))
	}
	return nil
}

func foldAll(files []string) []string {
	folded := slices.Clone(files)
	for i := range folded {
		folded[i] = fold.Text(folded[i])
	}
	return folded
}

// checkURL accepts only what is safe to link to.
func checkURL(field string, address *string) error {
	*address = strings.TrimSpace(*address)
	parsed, err := url.Parse(*address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || parsed.User != nil || len(*address) > maxURL {
		return api.Invalid(field, "%.80q is not a web address. Give one that starts with https://, holds no password and has %d characters at most.", *address, maxURL)
	}
	return nil
}
