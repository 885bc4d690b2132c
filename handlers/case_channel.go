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

// messageInChannel returns the message that the address names by its channel and number, and that channel's mark.
func (r *Request) messageInChannel(ctx context.Context) (m messaging.Message, mark string, err error) {
	seq, _ := strconv.ParseInt(r.Param("seq"), 10, 64)
	found, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: r.Param("venue"), Around: &seq, Limit: 1})
	if api.HasStatus(err, http.StatusForbidden) || err == nil && (len(found.Messages) == 0 || found.Messages[0].Seq != seq) {
		err = errNoMessage
	}
	if err != nil {
		return m, "", err
	}
	return found.Messages[0], found.Channel.Mark, nil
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
	m, mark, err := r.messageInChannel(ctx)
	return moderationSheet("Report this message?", views.ReportForm(r.form(nil), m, mark)), err
}

// MessageReport reports it, as the owner in person.
func MessageReport(ctx context.Context, r *Request) (Outcome, error) {
	m, mark, err := r.messageInChannel(ctx)
	if err == nil {
		in := messaging.ReportRequest{Note: r.Posted.Get("note")}
		in.Channel, in.Message = m.Channel, m.ID
		_, err = messaging.ReportMessage.Do(ctx, r.Messaging, in)
	}
	return Outcome{To: views.Channels.Path(m.Channel), Stay: true, Toast: "Reported to the moderators of " + mark}, err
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
