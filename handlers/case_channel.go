package handlers

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

var errNoMessage = messaging.ErrMessageNotFound.New("There is no such message in a channel that you read.")

// messageInChannel returns the message that the address names by its channel and number, and the page of history that holds it.
func (r *Request) messageInChannel(ctx context.Context) (m messaging.Message, found messaging.HistoryPage, err error) {
	seq, _ := strconv.ParseInt(r.Param("seq"), 10, 64)
	found, err = messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: r.Param("channel"), Around: &seq, Limit: 1})
	if err != nil && !api.HasStatus(err, http.StatusForbidden) {
		return m, found, err
	}
	if len(found.Messages) == 0 || found.Messages[0].Seq != seq {
		return m, found, errNoMessage
	}
	return found.Messages[0], found, nil
}

func (r *Request) dossierInChannel(ctx context.Context, since string, through int64) (messaging.Dossier, error) {
	m, _, err := r.messageInChannel(ctx)
	if err != nil {
		return messaging.Dossier{}, err
	}
	return messaging.GetDossier.Do(ctx, r.Messaging, messaging.DossierRequest{Channel: m.Channel, Message: m.ID, Since: since, Through: through})
}

// MessageReportAsk asks a reader what is wrong with a message.
func MessageReportAsk(ctx context.Context, r *Request) (views.Page, error) {
	m, found, err := r.messageInChannel(ctx)
	if why := unreportable(m, found); why != "" && r.Refusal == nil {
		return moderationSheet("Nothing to report", views.NothingToDo(why, nil, views.Channels.Path(m.Channel))), err
	}
	return moderationSheet("Report this message?", views.ReportForm(r.form(nil), m, found.Channel.Mark)), err
}

// unreportable says why a message cannot be reported, or is "".
func unreportable(m messaging.Message, found messaging.HistoryPage) string {
	switch {
	case found.Channel.Kind != messaging.PublicChannel:
		return "Only a public channel has moderators."
	case m.Kind != messaging.Said:
		return "This is a notice, not a member's message."
	case m.Removed:
		return "This message has been removed already."
	case slices.Contains(found.OwnSenders, m.SenderID):
		return "This message is your own account's."
	}
	return ""
}

// MessageReport reports it, as the owner in person.
func MessageReport(ctx context.Context, r *Request) (Outcome, error) {
	m, found, err := r.messageInChannel(ctx)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{To: views.Channels.Path(m.Channel), Stay: true, Toast: "This message has been removed already"}
	if m.Removed {
		return outcome, nil
	}
	in := messaging.ReportRequest{Note: r.Posted.Get("note")}
	in.Channel, in.Message = m.Channel, m.ID
	reported, err := messaging.ReportMessage.Do(ctx, r.Messaging, in)
	if reported.Outcome == messaging.ReportAtLimit {
		return Outcome{}, api.Invalid("note", "Not added: you have reported this message %d times, which is the limit.", messaging.MaxReports)
	}
	outcome.Toast = reportWords(reported, found.Channel.Mark)
	return outcome, err
}

func reportWords(reported messaging.Reported, mark string) string {
	switch {
	case reported.NoModerator:
		return "Nobody else moderates " + mark + ", so your report waits unseen until someone does"
	case reported.Outcome == "" && reported.Reached == 0:
		// A vendor's service keeps no cases, and says no more than this.
		return "No moderator of " + mark + " received this: you had reported it already, or none takes your messages"
	case reported.Outcome == messaging.ReportReopened:
		return "Your note is added, and the moderators of " + mark + " will look again"
	case reported.Outcome == messaging.ReportNoted:
		return "Your note is added to your report"
	}
	return told(reported.Effect, "Reported to the moderators of "+mark, "You had already reported this message")
}

// FloodShow lists what a message's account has said lately, so that all of it can be removed at once.
func FloodShow(ctx context.Context, r *Request) (views.Page, error) {
	m, _, err := r.messageInChannel(ctx)
	if err != nil {
		return views.Page{}, err
	}
	i := slices.IndexFunc(views.FloodWindows, func(w views.RemovalLength) bool { return w.Value == r.Query.Get("last") })
	if i < 0 {
		// Left to itself, the window is the shortest that holds the message.
		for i = 0; i < len(views.FloodWindows)-1 && r.Now.Sub(m.At) > views.FloodWindows[i].Length; {
			i++
		}
	}
	d := views.FloodData{Window: views.FloodWindows[i].Value, Since: r.Now.Add(-views.FloodWindows[i].Length).UTC().Format(time.RFC3339)}
	d.Dossier, err = messaging.GetDossier.Do(ctx, r.Messaging, messaging.DossierRequest{Channel: m.Channel, Message: m.ID, Since: d.Since})
	return views.Page{
		Title: "Recent messages", Section: views.Moderation, Body: views.FloodPage(d),
		Watch: []api.Event{{Kind: messaging.EventMessage, ID: m.Channel}},
	}, err
}
