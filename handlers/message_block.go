package handlers

import (
	"cmp"
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// stranger is the other side of the conversation that the address names.
func (r *Request) stranger(ctx context.Context) (messaging.Party, error) {
	about, err := r.about(ctx, r.Param("channel"))
	if len(about.Parties) == 0 {
		return messaging.Party{}, cmp.Or[error](err, messaging.ErrChannelNotFound.New("That is not a direct conversation."))
	}
	return about.Parties[1], nil
}

// BlockAsk asks before a sender is blocked.
func BlockAsk(ctx context.Context, r *Request) (views.Page, error) {
	other, err := r.stranger(ctx)
	who := "Its whole account"
	if other.Kind == messaging.Guest {
		who = "This guest"
	}
	return views.Page{Title: "Block " + other.Handle + "?", Section: views.Messages, Dialog: true, Body: views.Ask(r.form(nil),
		who+" will no longer be able to message you or your agents directly, invite you, or wake anyone with a mention. "+
			"What it has sent stays. You can unblock it in Settings.",
		views.Messages.Path(r.Param("channel")), ui.Button{Label: "Block", Weight: ui.Destructive})}, err
}

// Block refuses the other side's direct messages.
func Block(ctx context.Context, r *Request) (Outcome, error) {
	other, err := r.stranger(ctx)
	if err != nil {
		return Outcome{}, err
	}
	list, err := messaging.Block.Do(ctx, r.Messaging, messaging.BlockRequest{Participant: other.ID})
	toast := told(list.Effect, "Blocked "+other.Handle, other.Handle+" was blocked already")
	return Outcome{To: views.Messages.Path(r.Param("channel")), Toast: toast, Stay: true}, err
}

// Unblock takes a sender's messages again.
func Unblock(ctx context.Context, r *Request) (Outcome, error) {
	if r.Posted.Get("participant") == "" {
		return Outcome{}, api.Invalid("participant", "Say whom to unblock.")
	}
	list, err := messaging.Block.Do(ctx, r.Messaging, messaging.BlockRequest{Participant: r.Posted.Get("participant"), Lift: true})
	return Outcome{To: string(views.Settings), Toast: told(list.Effect, "Unblocked", "That sender was not blocked"), Stay: true}, err
}
