package handlers

import (
	"cmp"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/views"
)

// removalTerms are a removal form's answers.
type removalTerms struct {
	reason string
	// until is nil for a permanent removal.
	until *time.Time
}

// shortens reports whether these terms would end the account's current removal sooner.
func (t removalTerms) shortens(dossier messaging.Dossier) bool {
	current := dossier.Removal()
	if current == nil || t.until == nil {
		return false
	}
	// A form shows an end to the minute, so the same minute is the same end.
	return current.Until == nil || t.until.Before(current.Until.Truncate(time.Minute))
}

// postedTerms checks the whole form before any part of an action is done. A dismissal has no terms.
func (r *Request) postedTerms(action views.CaseAction) (removalTerms, error) {
	if action == views.Dismiss {
		return removalTerms{}, nil
	}
	reason := cmp.Or(strings.TrimSpace(r.Posted.Get("reason")), r.Posted.Get("saved"))
	if err := check.RequiredLine("reason", &reason, messaging.MaxReason); err != nil {
		return removalTerms{}, err
	}
	length := r.Posted.Get("length")
	if !action.RemovesAccount() || length == views.Permanently {
		return removalTerms{reason: reason}, nil
	}
	until, err := removalEnd(length, r.Posted.Get("until"), r.Now)
	if err != nil {
		return removalTerms{}, err
	}
	return removalTerms{reason: reason, until: &until}, nil
}

// removalEnd reads one of the fixed lengths, or a time that was typed.
func removalEnd(length, typed string, now time.Time) (time.Time, error) {
	if length == views.UntilChosen {
		return typedRemovalEnd(typed, now)
	}
	for _, choice := range views.RemovalLengths {
		if choice.Value == length {
			return now.Add(choice.Length), nil
		}
	}
	return time.Time{}, api.Invalid("length", "Choose how long the removal lasts.")
}

// typedRemovalEnd reads a time on the reader's own clock, with or without seconds.
func typedRemovalEnd(typed string, now time.Time) (time.Time, error) {
	typed = strings.Join(strings.Fields(strings.ToUpper(typed)), "T")
	layout := views.ClockLayout
	if strings.Count(typed, ":") > 1 {
		layout += ":05"
	}
	end, err := time.ParseInLocation(layout, typed, now.Location())
	if err != nil {
		example := now.AddDate(0, 0, 1).Format(time.DateOnly) + " 09:00"
		return time.Time{}, api.Invalid("until", "Give the date and time at which the removal ends, such as %s.", example)
	}

	// The same text has just been read, and UTC skips no hour.
	asTyped, _ := time.Parse(layout, typed)
	switch {
	case end.Format(layout) != asTyped.Format(layout):
		return time.Time{}, api.Invalid("until", "The clocks skip that time in %s. Choose another.", now.Location())
	case end.Before(now.Add(time.Minute)):
		// The service reads a time that has passed as lifting the removal, so one that is about to pass is refused too.
		return time.Time{}, api.Invalid("until", "Choose a time in the future. It is now %s.", now.Format("15:04 on 2 Jan 2006 (MST)"))
	case end.After(now.AddDate(messaging.MaxRemovalYears, 0, -1)):
		return time.Time{}, api.Invalid("until", "Choose a time within %d years, or make the removal permanent.", messaging.MaxRemovalYears)
	}
	return end, nil
}
