// Package zone finds time zones by name.
package zone

import (
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/meshdeck/meshdeck/api"
)

const longestName = 64

// known saves parsing a zone's rules for every page.
var known, _ = lru.New[string, *time.Location](128)

// Find returns the zone with a name such as "America/New_York", which may be typed "america/new york". Empty is UTC.
func Find(field, name string) (*time.Location, error) {
	if found, ok := known.Get(name); ok {
		return found, nil
	}
	spaced := strings.ReplaceAll(strings.TrimSpace(name), "_", " ")
	for _, spelling := range []string{spaced, cases.Title(language.English).String(spaced), strings.ToUpper(spaced)} {
		if found, err := time.LoadLocation(strings.ReplaceAll(spelling, " ", "_")); err == nil && found != time.Local && len(name) <= longestName {
			known.Add(name, found)
			return found, nil
		}
	}
	return nil, api.Invalid(field, "That is not a time zone. Write one such as Europe/Berlin or America/New_York.")
}
