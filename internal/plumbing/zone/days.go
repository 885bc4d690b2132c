package zone

import "time"

// LastDays returns the midnights that bound the last few days in a zone: the start of each, and then the end of today.
func LastDays(location *time.Location, days int) []time.Time {
	year, month, today := time.Now().In(location).Date()
	midnights := make([]time.Time, days+1)
	for i := range midnights {
		midnights[i] = time.Date(year, month, today-days+1+i, 0, 0, 0, 0, location)
	}
	return midnights
}
