package messaging

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

const (
	participantPrefix = "p_"
	channelPrefix     = "c_"
)

// address is a participant or a channel, however it was typed.
type address struct {
	// key is an id, a handle or a channel's mark, in lower case.
	key string
}

// isMark reports whether it is written as a channel's name.
func (a address) isMark() bool { return strings.Contains(a.key, "#") }

// idPattern is what follows an id's prefix.
var idPattern = regexp.MustCompile(`^[0-9a-z]{26}$`)

// isID reports whether a key has the form of an id. A name may have it too, so an id that finds nothing is then tried as a name.
func isID(key, prefix string) bool {
	rest, ok := strings.CutPrefix(key, prefix)
	return ok && idPattern.MatchString(rest)
}

// parseAddress understands a leading @, spaces around a name, and a pasted link to a public page.
func parseAddress(typed string) address {
	key := strings.TrimSpace(typed)
	if link, err := url.Parse(key); err == nil && link.Host != "" && guard.IsText(link.Path) {
		key = strings.TrimRight(link.Path, "/")
		if name, ok := strings.CutPrefix(key, "/c/"); ok {
			key = "#" + name
		}
		key = strings.TrimPrefix(key, "/")
	}
	return address{key: strings.ToLower(check.Bare(key))}
}
