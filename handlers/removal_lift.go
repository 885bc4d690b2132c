package handlers

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// RemovalLiftForm asks before letting an account back in.
func RemovalLiftForm(ctx context.Context, r *Request) (views.Page, error) {
	dossier, err := r.loadRemovalDossier(ctx)
	if err != nil {
		return views.Page{}, err
	}
	if dossier.Removal() == nil && r.Refusal == nil {
		body := views.NothingToDo("There is nothing to lift.", dossier.Decisions, views.RemovalsPath)
		return dialog(views.Moderation, "This removal is over", body), nil
	}
	return dialog(views.Moderation, "Lift this removal?", views.RemovalLiftForm(r.decisionForm(dossier, nil, nil), dossier)), nil
}

// RemovalLift lets it back in.
func RemovalLift(ctx context.Context, r *Request) (Outcome, error) {
	dossier, err := r.loadRemovalDossier(ctx)
	if err != nil {
		return Outcome{}, err
	}
	lifted, err := messaging.RemoveMember.Do(ctx, r.Messaging, messaging.RemoveMemberRequest{
		ChannelRequest: messaging.ChannelRequest{Channel: dossier.Channel},
		Participant:    dossier.Participant,
		Reason:         r.Posted.Get("reason"),
		Seen:           r.seen(),
		// The protocol lifts a removal by giving it an end that has passed.
		Until: time.Unix(0, 0).UTC().Format(time.RFC3339),
	})
	if err != nil {
		return Outcome{}, err
	}
	done := "The removal of " + dossier.Account + " from " + dossier.Mark + " is lifted"
	toast := r.decidedOrAlready(ctx, lifted.Decided, done, "That removal was over already")
	return Outcome{To: views.RemovalsPath, Toast: toast, Stay: true}, nil
}

// loadRemovalDossier loads how the account stands whose removal the address names.
func (r *Request) loadRemovalDossier(ctx context.Context) (messaging.Dossier, error) {
	return messaging.GetDossier.Do(ctx, r.Messaging, messaging.DossierRequest{Removal: r.Param("removal")})
}
