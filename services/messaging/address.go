package messaging

import (
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/guard"
)

const (
	participantPrefix = "p_"
	channelPrefix     = "c_"
)

// address is a participant or a channel, however it was typed.
type address struct {
	// key is an id, a handle or a channel's mark, in lower case.
	key     string
	channel bool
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
	key = strings.ToLower(check.Bare(key))
	return address{key: key, channel: strings.Contains(key, "#") || strings.HasPrefix(key, channelPrefix)}
}
