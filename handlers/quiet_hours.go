package handlers

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
	"github.com/meshdeck/meshdeck/views"
)

// QuietHoursSetForm asks when alerts are to wait.
func QuietHoursSetForm(ctx context.Context, r *Request) (views.Page, error) {
	saved, err := messaging.QuietHoursSet.Do(ctx, r.Messaging, messaging.QuietHoursRequest{})
	if err != nil {
		return views.Page{}, err
	}
	form := r.editForm(saved.QuietHours.Fields())
	if !saved.QuietHours.On && r.Refusal == nil {
		form.Values.Set("zone", r.Now.Location().String())
	}
	return dialog(views.Settings, "Quiet hours", views.QuietHoursForm(form, zone.Suggestions())), nil
}

// QuietHoursSet saves the quiet hours, and turns them on.
func QuietHoursSet(ctx context.Context, r *Request) (Outcome, error) {
	from, err := timeOfDay("from", r.Posted.Get("from"))
	if err != nil {
		return Outcome{}, err
	}
	until, err := timeOfDay("until", r.Posted.Get("until"))
	if err != nil {
		return Outcome{}, err
	}
	if hour := strings.TrimSpace(r.Posted.Get("from")); hourOfEitherHalf.MatchString(hour) && until < from {
		return Outcome{}, api.Invalid("from", "Is that in the morning or the evening? Write %s am or %s pm.", hour, hour)
	}
	in := messaging.QuietHoursRequest{
		On:          new(true),
		From:        ifEdited(r, "from", from).Value,
		Until:       ifEdited(r, "until", until).Value,
		Zone:        ifEdited(r, "zone", cmp.Or(strings.TrimSpace(r.Posted.Get("zone")), r.Now.Location().String())).Value,
		AllowUrgent: ifEdited(r, "allow_urgent", new(isTicked(r.Posted.Get("allow_urgent")))).Value,
		Expected:    r.expectedVersions(),
	}
	saved, err := messaging.QuietHoursSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	state := "quiet from " + views.QuietSpan(saved.QuietHours)
	return stayOnAlerts(doneOrAlready(saved.Effect, "Saved: "+state, "No change: "+state)), nil
}

// QuietHoursTurnOff lets alerts come at any hour.
func QuietHoursTurnOff(ctx context.Context, r *Request) (Outcome, error) {
	saved, err := messaging.QuietHoursSet.Do(ctx, r.Messaging, messaging.QuietHoursRequest{On: new(false)})
	if err != nil {
		return Outcome{}, err
	}
	return stayOnAlerts(doneOrAlready(saved.Effect, "Quiet hours are turned off", "Quiet hours were off already")), nil
}

var (
	// typedTime has the hour, any minutes, and the a or p of am or pm.
	typedTime  = regexp.MustCompile(`^(\d{1,2})(?:[:.h]?(\d\d)|h)?(?:([ap])\.?(?:m\.?)?)?$`)
	namedTimes = map[string]string{"noon": "12", "midday": "12", "midnight": "0", "24": "0", "24:00": "0"}
	// hourOfEitherHalf is read as a morning's, unless that would make the quiet hours last over midnight, as 10 to 7 would.
	hourOfEitherHalf = regexp.MustCompile(`^([1-9]|1[0-2])$`)
)

// timeOfDay reads a time as people type it, such as 7, 0730, 22.00 or 10:30 pm, and writes it as the service wants it.
func timeOfDay(field, typed string) (string, error) {
	unreadable := api.Invalid(field, "Write a time of day, such as 22:00 or 10 pm.")
	text := strings.ToLower(strings.Join(strings.Fields(typed), ""))
	if hour, named := namedTimes[text]; named {
		text = hour
	}
	parts := typedTime.FindStringSubmatch(text)
	if parts == nil {
		return "", unreadable
	}
	hour, minutes, half := parts[1], parts[2], parts[3]
	if minutes == "" {
		minutes = "00"
	}
	layout, plain := "15:04", hour+":"+minutes
	if half != "" {
		layout, plain = "3:04pm", plain+half+"m"
	}
	parsed, err := time.Parse(layout, plain)
	if err != nil {
		return "", unreadable
	}
	return parsed.Format("15:04"), nil
}
