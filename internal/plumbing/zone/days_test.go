package zone

import (
	"testing"
	"time"
)

func TestEveryDayStartsAtItsFirstMoment(t *testing.T) {
	for _, name := range Suggestions() {
		location, err := Find("zone", name)
		if err != nil {
			t.Fatal(err)
		}
		for day := 1; day <= 365; day++ {
			date := time.Date(2025, time.January, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			start := StartOfDay(location, 2025, time.January, day)
			if start.Format(time.DateOnly) != date || start.Add(-time.Second).Format(time.DateOnly) == date {
				t.Errorf("%s in %s starts at %s", date, name, start)
			}
		}
	}
}
