package alerts

import (
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

// After an alert, further items of its sort wait so long, and then come as one.
const (
	urgentGap   = 10 * time.Second
	ordinaryGap = 30 * time.Second
	strangerGap = time.Minute
)

// All strangers share one budget: so many alerts, and then one for each period.
const (
	strangerBurst  = 3
	strangerPeriod = 20 * time.Minute
)

// quietHours is a span of the clock in a zone, in minutes after midnight. Its two ends differ.
type quietHours struct {
	Quiet                 bool
	QuietFrom, QuietUntil int
	Zone                  string
	AllowUrgent           bool
}

// end returns the first moment from now on that is not quiet.
func (q quietHours) end(now time.Time) time.Time {
	if !q.Quiet {
		return now
	}
	location, err := zone.Find("zone", q.Zone)
	if err != nil {
		// It was a zone when it was saved.
		location = time.UTC
	}
	// Following the clock needs no rule for a time of day that a change to summer time skips or repeats.
	for q.covers(now.In(location)) {
		now = now.Truncate(time.Minute).Add(time.Minute)
	}
	return now
}

func (q quietHours) covers(local time.Time) bool {
	minute := local.Hour()*60 + local.Minute()
	if q.QuietFrom <= q.QuietUntil {
		return q.QuietFrom <= minute && minute < q.QuietUntil
	}
	return q.QuietFrom <= minute || minute < q.QuietUntil
}

// endFor is end for an item, which may be let through.
func (q quietHours) endFor(urgent bool, now time.Time) time.Time {
	if urgent && q.AllowUrgent {
		return now
	}
	return q.end(now)
}

// class is a sort of item. Each is grouped by itself, so that none uses up or delays another's alerts.
type class string

const (
	urgentClass   class = "urgent"
	ordinaryClass class = "ordinary"
	strangerClass class = "stranger"
)

// classes has the most important first.
var classes = []class{urgentClass, ordinaryClass, strangerClass}

// schedule is when one person may be alerted.
type schedule struct {
	quietHours
	LookingUntil                           time.Time
	NextUrgent, NextOrdinary, NextStranger time.Time
	StrangerRefill                         time.Time
}

// heldUntil returns when to look again at items of a class, which is now if they may be alerted.
func (s schedule) heldUntil(c class, now time.Time) time.Time {
	next := s.NextOrdinary
	switch c {
	case urgentClass:
		next = s.NextUrgent
	case strangerClass:
		next = s.NextStranger
	case ordinaryClass:
	}
	return s.endFor(c == urgentClass, later(now, later(next, s.LookingUntil)))
}

// spend notes that items of a class have been alerted.
func (s *schedule) spend(c class, now time.Time) {
	switch c {
	case urgentClass:
		s.NextUrgent = now.Add(urgentGap)
	case ordinaryClass:
		s.NextOrdinary = now.Add(ordinaryGap)
	case strangerClass:
		s.StrangerRefill = later(s.StrangerRefill, now).Add(strangerPeriod)
		s.NextStranger = later(now.Add(strangerGap), s.StrangerRefill.Add(-(strangerBurst-1)*strangerPeriod))
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
