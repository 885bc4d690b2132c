package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// MessageEraseForm asks before a message is erased.
func MessageEraseForm(ctx context.Context, r *Request) (views.Page, error) {
	message, history, err := r.loadAddressedMessage(ctx)
	if err != nil {
		return views.Page{}, err
	}
	back := views.MessagePane{HistoryPage: history}.Path()
	why := ""
	switch {
	case message.Removed:
		why = "The words of this message are gone already."
	case !views.MayErase(history, message):
		why = "Only its sender's owner erases a message, and " + message.Sender + " is not yours."
	}
	if why != "" && r.Refusal == nil {
		return dialog(views.Messages, "Nothing to erase", views.NothingToDo(why, nil, back)), nil
	}
	return dialog(views.Messages, "Erase this message?", views.MessageEraseForm(r.form(nil), message, history, back)), nil
}

// MessageErase erases the message that the address names by its channel and its number.
func MessageErase(ctx context.Context, r *Request) (Outcome, error) {
	message, history, err := r.loadAddressedMessage(ctx)
	if err != nil {
		return Outcome{}, err
	}
	erased, err := messaging.Erase.Do(ctx, r.Messaging, messaging.EraseRequest{Message: message.ID})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{
		To:    views.Permalink(views.MessagePane{HistoryPage: history}.Path(), message.ID),
		Toast: doneOrAlready(erased.Effect, "Erased the message from "+message.Sender, "That message was erased already"),
		Stay:  true,
	}, nil
}
