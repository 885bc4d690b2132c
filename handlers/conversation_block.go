package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ConversationBlockForm asks before the other participant of a conversation is blocked.
func ConversationBlockForm(ctx context.Context, r *Request) (views.Page, error) {
	other, err := r.loadOtherParticipant(ctx)
	if err != nil {
		return views.Page{}, err
	}
	back := views.Messages.Path(r.Param("channel"))
	return dialog(views.Messages, "Block "+other.Handle+"?", views.ConversationBlockForm(r.form(nil), other, back)), nil
}

// ConversationBlock refuses that participant's direct messages.
func ConversationBlock(ctx context.Context, r *Request) (Outcome, error) {
	other, err := r.loadOtherParticipant(ctx)
	if err != nil {
		return Outcome{}, err
	}
	blocked, err := messaging.Block.Do(ctx, r.Messaging, messaging.BlockRequest{Participant: other.ID})
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(blocked.Effect, "Blocked "+other.Handle, other.Handle+" was blocked already")
	return Outcome{To: views.Messages.Path(r.Param("channel")), Toast: toast, Stay: true}, nil
}

// loadOtherParticipant returns the other side of the conversation that the address names.
func (r *Request) loadOtherParticipant(ctx context.Context) (messaging.Party, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return messaging.Party{}, err
	}
	if len(info.Parties) == 0 {
		return messaging.Party{}, messaging.ErrChannelNotFound.New("That is not a direct conversation.")
	}
	return info.Parties[1], nil
}
