package views

import "time"

// SnoozeChoice is a time until which an item can be snoozed.
type SnoozeChoice struct {
	Value, Label string
	Until        time.Time
}

// The hours at which a snooze ends, on the reader's clock.
const (
	morningHour = 9
	eveningHour = 18
)

// SnoozeChoices are those that there are at a time, in its zone. Each keeps its place, which is its key. One that has passed is zero.
func SnoozeChoices(now time.Time) []SnoozeChoice {
	onDay := func(daysLater, hour int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()+daysLater, hour, 0, 0, 0, now.Location())
	}
	const week = 7
	sinceMonday := (int(now.Weekday()-time.Monday) + week) % week
	evening := SnoozeChoice{"evening", "This evening", onDay(0, eveningHour)}
	if !evening.Until.After(now) {
		evening = SnoozeChoice{}
	}
	return []SnoozeChoice{
		{"hour", "For an hour", now.Add(time.Hour).Truncate(time.Minute)},
		evening,
		{"tomorrow", "Tomorrow morning", onDay(1, morningHour)},
		{"week", "Next week", onDay(week-sinceMonday, morningHour)},
	}
}

// SnoozeEnd writes when a snooze ends, on the reader's clock.
func SnoozeEnd(now, until time.Time) string {
	return until.In(now.Location()).Format("Mon 2 Jan, 15:04")
}
