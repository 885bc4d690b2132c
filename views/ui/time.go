package ui

import (
	"context"
	"time"
)

type nowKey struct{}

// WithNow sets the current time for the components rendered under ctx. Its location is the reader's zone.
func WithNow(ctx context.Context, now time.Time) context.Context {
	return context.WithValue(ctx, nowKey{}, now)
}

// Now is the current time, in the reader's zone.
func Now(ctx context.Context) time.Time {
	now, _ := ctx.Value(nowKey{}).(time.Time)
	return now
}

const day = 24 * time.Hour

// steps are the same as in static/src/time.js, which ages these words in the page.
var steps = []struct {
	unit string
	size time.Duration
}{{"year", 365 * day}, {"month", 30 * day}, {"day", day}, {"hour", time.Hour}, {"minute", time.Minute}}

func relative(now, t time.Time) string {
	gap := now.Sub(t)
	for _, step := range steps {
		if gap >= step.size {
			return Count(int(gap/step.size), step.unit) + " ago"
		}
		if gap <= -step.size {
			return "in " + Count(int(-gap/step.size), step.unit)
		}
	}
	return "just now"
}

// Exact writes a time in full, in the reader's zone.
func Exact(ctx context.Context, t time.Time) string {
	return t.In(Now(ctx).Location()).Format("2 Jan 2006, 15:04 MST")
}

// Clock is the time of day, in the reader's zone.
func Clock(ctx context.Context, t time.Time) string { return t.In(Now(ctx).Location()).Format("15:04") }

// SameDay reports whether two times fall on one day, in the reader's zone.
func SameDay(ctx context.Context, a, b time.Time) bool {
	zone := Now(ctx).Location()
	yearA, monthA, dayA := a.In(zone).Date()
	yearB, monthB, dayB := b.In(zone).Date()
	return yearA == yearB && monthA == monthB && dayA == dayB
}

// Day names the day on which t falls, in the reader's zone.
func Day(ctx context.Context, t time.Time) string {
	return t.In(Now(ctx).Location()).Format("Monday 2 January 2006")
}
