package zone

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryZoneIsFoundHoweverItIsTyped(t *testing.T) {
	for name := range strings.FieldsSeq(names) {
		for _, typed := range []string{name, strings.ToLower(name), " " + strings.ToUpper(strings.ReplaceAll(name, "_", " ")) + "\n"} {
			if found, err := Find("zone", typed); err != nil || found.String() != name {
				t.Errorf("%q: got %v, %v", typed, found, err)
			}
		}
	}
}

func TestWhatIsNoZoneIsRefused(t *testing.T) {
	for _, typed := range []string{"Local", "localtime", "Europe", "../zoneinfo/UTC", "Mars/Olympus"} {
		if found, err := Find("zone", typed); err == nil {
			t.Errorf("%q was taken for %v", typed, found)
		}
	}
}

func TestPlacesAreSuggested(t *testing.T) {
	for name, want := range map[string]bool{"Europe/Berlin": true, "America/Port-au-Prince": true, "UTC": true, "Etc/GMT+5": false} {
		if slices.Contains(Suggestions(), name) != want {
			t.Errorf("%s: want suggested to be %v", name, want)
		}
	}
}
