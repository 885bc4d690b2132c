package guard

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/meshdeck/meshdeck/api"
)

const maxReturnPath = 2000

// LocalPath returns path if it stays on this site, or else fallback. It stops open redirects.
func LocalPath(path, fallback string) string {
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || len(path) > maxReturnPath {
		return fallback
	}
	// Browsers read a backslash as a slash, and drop tabs and line ends.
	if strings.Contains(path, `\`) || strings.ContainsFunc(path, unicode.IsControl) {
		return fallback
	}
	if _, err := url.Parse(path); err != nil {
		return fallback
	}
	return path
}

// ErrNotText refuses input that no column could hold.
var ErrNotText = api.Errorf(http.StatusBadRequest, "Text must be valid UTF-8 with no NUL character.")

// IsText reports whether s can be stored as it is.
func IsText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// BodyError words a failure to read a request's body.
func BodyError(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return api.Errorf(http.StatusRequestEntityTooLarge, "The request is larger than the limit of 1 MiB. Send less at a time.")
	}
	return api.Errorf(http.StatusBadRequest, "The request could not be read. Send it again.")
}

// ParseForm fills r.Form and r.PostForm from either encoding, and refuses what is not text.
func ParseForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return BodyError(err)
	}
	if err := r.ParseMultipartForm(MaxBody); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return BodyError(err)
	}
	if !IsText(r.URL.Path) {
		return ErrNotText
	}
	for _, values := range r.Form {
		for _, value := range values {
			if !IsText(value) {
				return ErrNotText
			}
		}
	}
	return nil
}
