package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ConversationTakeOver lets the owner answer in their agent's place.
func ConversationTakeOver(ctx context.Context, r *Request) (Outcome, error) {
	side, err := messaging.TakeOver.Do(ctx, r.Messaging, messaging.TakeOverRequest{Channel: r.Param("channel")})
	if err != nil {
		return Outcome{}, err
	}
	// The page says what has changed, just where a toast would cover it.
	toast := doneOrAlready(side.Effect, "", "You had taken over already")
	return Outcome{To: views.Messages.Path(r.Param("channel")) + "?wrote=1", Toast: toast}, nil
}

// ConversationHandBack has the agent answer again.
func ConversationHandBack(ctx context.Context, r *Request) (Outcome, error) {
	side, err := messaging.HandBack.Do(ctx, r.Messaging, messaging.TakeOverRequest{Channel: r.Param("channel")})
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(side.Effect, "Handed back to "+side.Handle, side.Handle+" had it back already")
	return Outcome{To: views.Messages.Path(r.Param("channel")), Toast: toast, Stay: true}, nil
}
