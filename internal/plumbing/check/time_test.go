package check_test

import (
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

var timesAsTyped = map[string]string{
	"2030-01-31T09:00:00Z":                "2030-01-31T09:00:00Z",
	"  2030-01-31 09:00:00z  \r\n":        "2030-01-31T09:00:00Z",
	"2030-01-31T09:00:00+05:45":           "2030-01-31T03:15:00Z",
	"2030-01-31T09:00:00+24:00":           "2030-01-30T09:00:00Z",
	"2030-01-31T09:00:00.123456789Z":      "2030-01-31T09:00:00.123456Z",
	"1970-01-01T00:00:00Z":                "1970-01-01T00:00:00Z",
	"0001-01-01T00:00:00Z":                "1970-01-01T00:00:00Z",
	"0000-01-01T00:00:00+23:59":           "1970-01-01T00:00:00Z",
	"9998-12-31T23:59:59Z":                "9998-12-31T23:59:59Z",
	"9999-12-31T23:59:00-05:00":           "9999-01-01T00:00:00Z",
	"9999-12-31T23:59:59.999999999-24:00": "9999-01-01T00:00:00Z",
}

func TestTimeIsReadAsItWouldBeStored(t *testing.T) {
	for typed, want := range timesAsTyped {
		t.Run(typed, func(t *testing.T) {
			got, err := check.Time("until", typed)
			if err != nil {
				t.Fatal(err)
			}
			if got.Format(time.RFC3339Nano) != want {
				t.Errorf("got %v, want %s", got, want)
			}
		})
	}
}

func TestABlankTimeIsNone(t *testing.T) {
	got, err := check.Time("until", " ")
	if err != nil {
		t.Fatal(err)
	}
	if got != nil {
		t.Errorf("got %v", got)
	}
}

func TestWhatIsNotATimeIsRefusedAtItsField(t *testing.T) {
	for _, typed := range []string{
		"tomorrow", "infinity", "2030-01-31", "2030-01-31T09:00:00", "2030-02-30T09:00:00Z", "10000-01-01T00:00:00Z",
	} {
		t.Run(typed, func(t *testing.T) {
			_, err := check.Time("field", typed)
			wantRefusal(t, err, "`field` must be a date and time with its zone, such as 2030-01-31T09:00:00Z.")
		})
	}
}

func FuzzAnAcceptedTimeCanBeWrittenAndReadInEveryZone(f *testing.F) {
	for typed := range timesAsTyped {
		f.Add(typed, int16(14*60))
		f.Add(typed, int16(-12*60))
	}
	f.Fuzz(func(t *testing.T, typed string, minutesEast int16) {
		accepted, err := check.Time("until", typed)
		if err != nil || accepted == nil {
			return
		}
		text, err := accepted.In(time.FixedZone("", int(minutesEast)%(24*60)*60)).MarshalText()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := check.Time("until", string(text)); err != nil || !again.Equal(*accepted) {
			t.Errorf("%v was written as %s, and read as %v: %v", accepted, text, again, err)
		}
	})
}
