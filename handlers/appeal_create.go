package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AppealCreateForm asks a removed owner why the removal should be lifted.
func AppealCreateForm(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Removals.Do(ctx, r.Messaging, messaging.RemovalsRequest{Own: true, Removal: r.Param("removal")})
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.Overview, "Appeal against this removal", views.AppealCreateForm(r.form(nil), list.Removals[0])), nil
}

// AppealCreate puts the appeal in the moderators' queue.
func AppealCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.AppealRequest{Removal: r.Param("removal"), Text: r.Posted.Get("text")}
	appealed, err := messaging.AppealRemoval.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	moderators := "the moderators of " + appealed.Mark
	toast := doneOrAlready(appealed.Effect, "Your appeal is with "+moderators, "Your appeal was already with "+moderators)
	return Outcome{To: views.OwnRemovalsPath, Toast: toast, Stay: true}, nil
}
