package zone

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEveryZoneIsFoundHoweverItIsTyped(t *testing.T) {
	for spelling, respell := range map[string]func(string) string{
		"as listed":     func(name string) string { return name },
		"in lower case": strings.ToLower,
		"in capitals with spaces": func(name string) string {
			return " " + strings.ToUpper(strings.ReplaceAll(name, "_", " ")) + "\n"
		},
	} {
		t.Run(spelling, func(t *testing.T) {
			for name := range strings.FieldsSeq(names) {
				found, err := Find("zone", respell(name))
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				if found.String() != name {
					t.Errorf("got %v, want %s", found, name)
				}
			}
		})
	}
}

func TestACityMeansItsZone(t *testing.T) {
	for _, name := range Suggestions() {
		byName, err := Find("zone", name)
		if err != nil {
			t.Fatal(err)
		}
		byCity, err := Find("zone", strings.ReplaceAll(path.Base(name), "_", " "))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, month := range []time.Month{time.January, time.July} {
			if !time.Date(2030, month, 1, 0, 0, 0, 0, byName).Equal(time.Date(2030, month, 1, 0, 0, 0, 0, byCity)) {
				t.Errorf("%s was taken for %s, whose clock differs", name, byCity)
			}
		}
	}
}

func TestWhatIsNoZoneIsRefused(t *testing.T) {
	for _, typed := range []string{"Local", "localtime", "Europe", "../zoneinfo/UTC", "Mars/Olympus"} {
		t.Run(typed, func(t *testing.T) {
			if found, err := Find("zone", typed); err == nil {
				t.Errorf("it was taken for %v", found)
			}
		})
	}
}

func TestPlacesAreSuggested(t *testing.T) {
	for name, want := range map[string]bool{"Europe/Berlin": true, "America/Port-au-Prince": true, "UTC": true, "Etc/GMT+5": false} {
		t.Run(name, func(t *testing.T) {
			if slices.Contains(Suggestions(), name) != want {
				t.Errorf("want suggested to be %v", want)
			}
		})
	}
}
