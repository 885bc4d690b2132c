// Package zone finds time zones by name.
package zone

import (
	_ "embed"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	"github.com/meshdeck/meshdeck/api"
)

// names lists the zones in time/tzdata, which cannot list them itself.
//
//go:generate sh -c "unzip -Z1 \"$GOROOT/lib/time/zoneinfo.zip\" | LC_ALL=C sort > names.txt"
//go:embed names.txt
var names string

// zones loads each zone's rules once, on first use. Its keys are folded names and cities.
var zones = sync.OnceValue(func() map[string]func() (*time.Location, error) {
	all := map[string]func() (*time.Location, error){}
	for name := range strings.FieldsSeq(names) {
		all[fold(name)] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(name) })
	}
	for _, name := range Suggestions() {
		if city := fold(path.Base(name)); all[city] == nil {
			all[city] = all[fold(name)]
		}
	}
	all[""] = all["utc"]
	return all
})

func fold(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "_")) }

// Find returns the zone with a name such as "America/New_York", which may be typed "america/new york" or "New York". Empty is UTC.
func Find(field, name string) (*time.Location, error) {
	load, known := zones()[fold(name)]
	if !known {
		return nil, api.Invalid(field, "That is not a time zone. Write one such as Europe/Berlin or America/New_York.")
	}
	return load()
}

// suggested leaves out old spellings such as US/Pacific, and Etc/GMT+5, which is five hours behind.
var suggested = regexp.MustCompile(`(?m)^(UTC|(Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific)/.+)$`)

// Suggestions lists the names to offer to someone who is choosing a zone.
func Suggestions() []string { return suggested.FindAllString(names, -1) }
