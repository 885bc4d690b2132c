package check

import (
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Earliest and Latest bound every time. Between them a time has a four-digit year in every zone, which JSON and RFC 3339 need.
var (
	Earliest = time.Date(1970, time.January, 1, 0, 0, 0, 0, time.UTC)
	Latest   = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// BoundTime returns t as it would be stored: in UTC, to the microsecond, and from Earliest to Latest.
func BoundTime(t time.Time) time.Time {
	switch {
	case t.Before(Earliest):
		return Earliest
	case t.After(Latest):
		return Latest
	}
	return t.UTC().Truncate(time.Microsecond)
}

// Time reads an RFC 3339 time, which may have a space for its T. Empty is nil.
// One past the bounds is moved to them, not refused: programs write the years 1 and 9999 for "always" and "never".
func Time(field, value string) (*time.Time, error) {
	value = strings.ToUpper(strings.TrimSpace(value))
	if value == "" {
		return nil, nil
	}
	t, err := time.Parse(time.RFC3339, strings.Replace(value, " ", "T", 1))
	if err != nil {
		return nil, api.Invalid(field, "`%s` must be a date and time with its zone, such as 2030-01-31T09:00:00Z.", field)
	}
	return new(BoundTime(t)), nil
}
