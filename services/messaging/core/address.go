package core

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// The prefixes of ids.
const (
	participantPrefix = "p_"
	channelPrefix     = "c_"
	messagePrefix     = "m_"
)

// NameKey returns the id, the handle or the channel's mark that was typed, in lower case.
// It understands a leading @, spaces around a name, and a pasted link to a public page.
func NameKey(typed string) string {
	key := strings.TrimSpace(typed)
	if path, ok := pathOfLink(key); ok {
		key = strings.TrimRight(path, "/")
		if name, ok := strings.CutPrefix(key, "/c/"); ok {
			key = "#" + name
		}
		key = strings.TrimPrefix(key, "/")
	}
	return strings.ToLower(check.Bare(key))
}

func pathOfLink(text string) (path string, ok bool) {
	link, err := url.Parse(text)
	if err != nil {
		return "", false
	}
	return link.Path, link.Host != "" && guard.IsText(link.Path)
}

// IsMark reports whether a key is written as a channel's name.
func IsMark(key string) bool { return strings.Contains(key, "#") }

// namesChannel reports whether a key is written as a channel's name or id.
func namesChannel(key string) bool { return IsMark(key) || isID(key, channelPrefix) }

// asMark reads a bare name as a public channel's.
func asMark(key string) string {
	if IsMark(key) {
		return key
	}
	return "#" + key
}

// idPattern is what follows an id's prefix.
var idPattern = regexp.MustCompile(`^[0-9a-z]{26}$`)

// isID reports whether a key has the form of an id. A name may have it too, so an id that finds nothing is then tried as a name.
func isID(key, prefix string) bool {
	rest, ok := strings.CutPrefix(key, prefix)
	return ok && idPattern.MatchString(rest)
}
