package handlers

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// seen is the case as the moderator's page showed it.
func (r *Request) seen() messaging.Seen {
	version, _ := strconv.Atoi(r.Query.Get("version"))
	return messaging.Seen{Case: r.Param("case"), Version: version}
}

// CaseSetState dismisses a case, or opens it again.
func CaseSetState(ctx context.Context, r *Request) (Outcome, error) {
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, messaging.CaseUpdateRequest{Seen: r.seen(), State: messaging.CaseState(r.Posted.Get("state"))})
	if updated.Case.State == messaging.CaseOpen {
		return Outcome{To: views.Moderation.Path(updated.Case.ID), Toast: "The case is open again"}, err
	}
	return Outcome{To: string(views.Moderation), Toast: "Dismissed. You can open it again under Closed"}, err
}

// caseSheet asks before an act on a case.
func caseSheet(title, act string, body func(*ui.Form, messaging.Case) templ.Component) Page {
	return func(ctx context.Context, r *Request) (views.Page, error) {
		c, err := r.findCase(ctx, r.Param("case"))
		f := r.form(nil)
		// The form acts on the case as it shows it, and says so if that is newer than the page behind it.
		f.Action = views.CaseAct(c, act)
		if seen := r.seen().Version; f.Refusal == nil && seen != 0 && seen != c.Version {
			f.Refusal = messaging.ErrStale.New("This case has changed since your page showed it. Look at what was decided before you go on.")
		}
		return views.Page{Title: title, Section: views.Moderation, Sheet: true, Body: body(f, c)}, err
	}
}

// The questions before each removal.
var (
	MessageRemoveAsk = caseSheet("Remove this message?", "remove-message", views.RemoveMessageForm)
	AccountRemoveAsk = caseSheet("Remove this account?", "remove-account", views.RemoveAccountForm)
)

// MessageRemove removes a reported message.
func MessageRemove(ctx context.Context, r *Request) (Outcome, error) {
	c, err := r.findCase(ctx, r.Param("case"))
	if err != nil {
		return Outcome{}, err
	}
	in := messaging.RemoveMessageRequest{Reason: r.Posted.Get("reason"), Seen: r.seen()}
	in.Channel, in.Message = c.Message.Channel, c.Message.ID
	_, err = messaging.RemoveMessage.Do(ctx, r.Messaging, in)
	return Outcome{To: views.Moderation.Path(c.ID), Toast: "The message is removed"}, err
}

// AccountRemove puts a reported message's account out of the channel.
func AccountRemove(ctx context.Context, r *Request) (Outcome, error) {
	i := slices.IndexFunc(views.RemovalLengths, func(l views.RemovalLength) bool { return l.Value == r.Posted.Get("length") })
	if i < 0 {
		return Outcome{}, api.Invalid("length", "Choose how long the removal lasts.")
	}
	c, err := r.findCase(ctx, r.Param("case"))
	if err != nil {
		return Outcome{}, err
	}
	in := messaging.RemoveMemberRequest{Participant: c.Message.SenderID, Reason: r.Posted.Get("reason"), Seen: r.seen()}
	in.Channel = c.Message.Channel
	if length := views.RemovalLengths[i].Length; length > 0 {
		in.Until = time.Now().Add(length).Format(time.RFC3339)
	}
	_, err = messaging.RemoveMember.Do(ctx, r.Messaging, in)
	return Outcome{To: views.Moderation.Path(c.ID), Toast: c.Detail.Account + " is out of " + c.Mark}, err
}
