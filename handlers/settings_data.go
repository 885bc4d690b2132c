package handlers

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// SettingsData shows the account's retention, and the ways to delete.
func SettingsData(ctx context.Context, r *Request) (views.Page, error) {
	retention, err := messaging.GetRetention.Do(ctx, r.Messaging, messaging.RetentionRequest{})
	if err != nil {
		return views.Page{}, err
	}
	return views.Page{Title: "Retention and deletion", Section: views.Settings, Body: views.SettingsDataPage(retention.Days)}, nil
}

// RetentionSetForm offers some retentions, each with what it would erase now.
func RetentionSetForm(ctx context.Context, r *Request) (views.Page, error) {
	current, err := messaging.GetRetention.Do(ctx, r.Messaging, messaging.RetentionRequest{})
	if err != nil {
		return views.Page{}, err
	}
	offered := []int{365, 90, 30, 7}
	if current.Days != 0 && !slices.Contains(offered, current.Days) {
		offered = append(offered, current.Days)
	}
	choices := make([]views.RetentionChoice, len(offered))
	var previews []func() error
	for i, days := range offered {
		choices[i].Days = days
		previews = append(previews, func() (err error) {
			choices[i].Erases, err = messaging.GetRetention.Do(ctx, r.Messaging, messaging.RetentionRequest{Preview: days})
			return err
		})
	}
	if err := inParallel(previews...); err != nil {
		return views.Page{}, err
	}
	form := r.form(url.Values{"days": {strconv.Itoa(current.Days)}})
	return dialog(views.Settings, "How long to keep messages", views.RetentionSetForm(form, choices)), nil
}

// RetentionSet saves the retention. It asks first if that erases anything now.
func RetentionSet(ctx context.Context, r *Request) (Outcome, error) {
	days, err := strconv.Atoi(r.Posted.Get("days"))
	if err != nil || days < 0 || days > messaging.MaxRetention {
		return Outcome{}, api.Invalid("days", "Choose how long to keep messages.")
	}
	preview, err := messaging.GetRetention.Do(ctx, r.Messaging, messaging.RetentionRequest{Preview: days})
	if err != nil {
		return Outcome{}, err
	}
	if preview.Messages > 0 && days != preview.Days {
		// The question has no count, which would move on a busy account and have it asked again.
		question := "Your messages older than " + ui.Count(days, "day") + " will be erased now, for everyone. This cannot be undone."
		if err := r.requireConfirmation(question); err != nil {
			return Outcome{}, err
		}
	}
	saved, err := messaging.RetentionSet.Do(ctx, r.Messaging, messaging.RetentionSetRequest{Days: &days})
	if err != nil {
		return Outcome{}, err
	}
	state := "messages are kept for good"
	if saved.Days > 0 {
		state = "messages are erased after " + ui.Count(saved.Days, "day")
	}
	return Outcome{To: string(views.YourData), Toast: doneOrAlready(saved.Effect, "Saved: "+state, "No change: "+state), Stay: true}, nil
}
