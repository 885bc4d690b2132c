package zone

import "time"

// StartOfDay is a date's first moment in a zone: midnight, unless the clocks skip that. A day past its month's end runs into the next.
func StartOfDay(location *time.Location, year int, month time.Month, day int) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, location)
	// West of Greenwich, a skipped midnight comes out as the evening before.
	if start.Hour() > 12 {
		_, clocksChange := start.ZoneBounds()
		return clocksChange
	}
	return start
}

// LastDays returns the midnights that bound the last few days in a zone: the start of each, and then the end of today.
func LastDays(location *time.Location, days int) []time.Time {
	year, month, today := time.Now().In(location).Date()
	midnights := make([]time.Time, days+1)
	for i := range midnights {
		midnights[i] = StartOfDay(location, year, month, today-days+1+i)
	}
	return midnights
}
