package handlers

import (
	"cmp"
	"slices"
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

// readTerms checks the whole form before any part of an act is done.
func (r *Request) readTerms(what views.What) (t removalTerms, err error) {
	t.reason = cmp.Or(strings.TrimSpace(r.Posted.Get("reason")), r.Posted.Get("saved"))
	err = check.RequiredLine("reason", &t.reason, messaging.MaxReason)
	if err == nil && what.Account() {
		t.until, err = removalEnd(r.Posted.Get("length"), r.Posted.Get("until"), r.Now)
	}

	return t, err
}

// removalEnd reads a length, or a time on the reader's own clock.
func removalEnd(length, typed string, now time.Time) (*time.Time, error) {
	i := slices.IndexFunc(views.RemovalLengths, func(l views.RemovalLength) bool { return l.Value == length })
	switch {
	case i < 0:
		return nil, api.Invalid("length", "Choose how long the removal lasts.")
	case views.RemovalLengths[i].Length > 0:
		return new(now.Add(views.RemovalLengths[i].Length)), nil
	case length != views.UntilChosen:
		return nil, nil
	}
	typed = strings.Join(strings.Fields(strings.ToUpper(typed)), "T")
	for _, layout := range []string{views.ClockLayout, views.ClockLayout + ":05"} {
		end, err := time.ParseInLocation(layout, typed, now.Location())
		asTyped, _ := time.Parse(layout, typed)
		switch {
		case err != nil:
			continue
		case end.Format(layout) != asTyped.Format(layout):
			return nil, api.Invalid("until", "The clocks skip that time in %s. Choose another.", now.Location())
		case end.Before(now.Add(time.Minute)):
			// The service reads a time that has passed as lifting the removal, so one that is about to pass is refused too.
			return nil, api.Invalid("until", "Choose a time in the future. It is now %s.", now.Format("15:04 on 2 Jan 2006 (MST)"))
		case end.After(now.AddDate(messaging.MaxRemovalYears, 0, -1)):
			return nil, api.Invalid("until", "Choose a time within %d years, or make the removal permanent.", messaging.MaxRemovalYears)
		}
		return &end, nil
	}
	return nil, api.Invalid("until", "Give the date and time at which the removal ends, such as %s.", now.AddDate(0, 0, 1).Format(time.DateOnly)+" 09:00")
}

// shortens reports whether these terms would end the account's present removal sooner.
func (t removalTerms) shortens(d messaging.Dossier) bool {
	present := d.Removal()
	// A form shows an end to the minute, so the same minute is the same end.
	return present != nil && t.until != nil && (present.Until == nil || t.until.Before(present.Until.Truncate(time.Minute)))
}
