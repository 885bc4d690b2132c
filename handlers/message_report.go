package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// MessageReportForm asks a reader what is wrong with a message.
func MessageReportForm(ctx context.Context, r *Request) (views.Page, error) {
	message, history, err := r.loadAddressedMessage(ctx)
	if err != nil {
		return views.Page{}, err
	}
	if why := whyNotReportable(message, history); why != "" && r.Refusal == nil {
		return dialog(views.Moderation, "Nothing to report", views.NothingToDo(why, nil, views.Channels.Path(message.Channel))), nil
	}
	return dialog(views.Moderation, "Report this message?", views.MessageReportForm(r.form(nil), message, history.Channel.Mark)), nil
}

// whyNotReportable is "" for a message that can be reported.
func whyNotReportable(message messaging.Message, history messaging.HistoryPage) string {
	switch {
	case history.Channel.Kind != messaging.PublicChannel:
		return "Only a public channel has moderators."
	case message.Kind != messaging.Said:
		return "This is a notice, not a member's message."
	case message.Removed:
		return "This message has been removed already."
	case slices.Contains(history.OwnSenders, message.SenderID):
		return "This message is your own account's."
	}
	return ""
}

// MessageReport reports it, as the owner in person.
func MessageReport(ctx context.Context, r *Request) (Outcome, error) {
	message, history, err := r.loadAddressedMessage(ctx)
	if err != nil {
		return Outcome{}, err
	}
	back := views.Channels.Path(message.Channel)
	if message.Removed {
		return Outcome{To: back, Toast: "This message has been removed already", Stay: true}, nil
	}

	in := messaging.ReportRequest{Note: r.Posted.Get("note")}
	in.Channel = message.Channel
	in.Message = message.ID
	reported, err := messaging.ReportMessage.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if reported.Outcome == messaging.ReportAtLimit {
		const atLimit = "Not added: you have reported this message %d times, which is the limit."
		return Outcome{}, api.Invalid("note", atLimit, messaging.MaxReports)
	}
	return Outcome{To: back, Toast: reportToast(reported, history.Channel.Mark), Stay: true}, nil
}

func reportToast(reported messaging.Reported, channelName string) string {
	switch {
	case reported.NoModerator:
		return "Nobody else moderates " + channelName + ", so your report waits unseen until someone does"
	case reported.Outcome == "" && reported.Reached == 0:
		// A vendor's service keeps no cases, and says no more than this.
		return "No moderator of " + channelName + " received this: you had reported it already, or none takes your messages"
	case reported.Outcome == messaging.ReportReopened:
		return "Your note is added, and the moderators of " + channelName + " will look again"
	case reported.Outcome == messaging.ReportNoted:
		return "Your note is added to your report"
	}
	return doneOrAlready(reported.Effect, "Reported to the moderators of "+channelName, "You had already reported this message")
}
