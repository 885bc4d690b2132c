package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// removalTarget is what an address would remove: from a case, from a message in its channel, or by changing a removal.
type removalTarget struct {
	views.RemovalData
	// from is set when the address is a case's.
	from *messaging.Case
}

func (r *Request) findTarget(ctx context.Context) (t removalTarget, err error) {
	t.What = views.ParseWhat(r.Query.Get("what"))
	switch {
	case r.Param("case") != "":
		c, err := r.findCase(ctx, r.Param("case"))
		if err != nil {
			return t, err
		}
		t.Dossier, t.from, t.Back = c.Detail.Dossier, &c, r.casePath(c.ID)
	case r.Param("removal") != "":
		t.Dossier, err = messaging.GetDossier.Do(ctx, r.Messaging, messaging.DossierRequest{Removal: r.Param("removal")})
		t.Back = views.RemovalsPath
	default:
		if through := r.number("through"); through != nil && r.Query.Get("since") != "" {
			t.Since, t.Through = r.Query.Get("since"), *through
		}
		t.Dossier, err = r.dossierInChannel(ctx, t.Since, t.Through)
		t.Back, t.InChannel = views.Channels.Path(t.Channel), t.Since == ""
	}
	if t.Message == nil {
		t.What = views.TheAccount
	}
	return t, err
}

// RemoveAsk asks before removing a message, a flood, an account, or the account with either.
func RemoveAsk(ctx context.Context, r *Request) (views.Page, error) {
	t, err := r.findTarget(ctx)
	if err != nil {
		return views.Page{}, err
	}
	// With the words gone, by this moderator's hand or another's, only the rest is offered.
	if t.What == views.Both && t.Messages() == 0 {
		t.What = views.TheAccount
		r.Query.Set("what", string(t.What))
	}
	fresh := url.Values{}
	if present := t.Removal(); present != nil && t.What.Account() {
		// Starting from the removal as it stands, Enter alone cannot shorten it.
		fresh.Set("length", views.ForGood)
		if present.Until != nil {
			fresh.Set("length", views.UntilChosen)
			fresh.Set("until", present.Until.In(r.Now.Location()).Format(views.ClockLayout))
		}
		if t.Message == nil {
			fresh.Set("reason", present.Reason)
		}
	}
	t.Reasons, err = r.savedReasons(ctx)
	return moderationSheet(t.Title(), views.RemovalForm(r.decisionForm(t.Dossier, fresh), t.RemovalData)), err
}

// Remove does what RemoveAsk asked about.
func Remove(ctx context.Context, r *Request) (Outcome, error) {
	t, err := r.findTarget(ctx)
	if err != nil {
		return Outcome{}, err
	}
	terms, err := r.readTerms(t.What)
	if err != nil {
		return Outcome{}, err
	}
	// A stale act goes on to the service's refusal, which comes first.
	if t.What.Account() && terms.shortens(t.Dossier) && !r.isStale(t.Dossier) && !r.Posted.Has(views.ShortenField) {
		return Outcome{}, api.Invalid(views.ShortenField, "This would end the removal sooner, at %s. Confirm that you mean to shorten it.",
			ui.Exact(ui.WithNow(ctx, r.Now), *terms.until))
	}
	done, err := r.remove(ctx, t.RemovalData, terms, r.seen())
	if err != nil {
		return Outcome{}, err
	}
	if failure := r.saveReason(ctx, terms); failure != "" {
		done += ". " + failure
	}
	if t.from == nil {
		return Outcome{To: t.Back, Toast: done, Stay: true}, nil
	}
	return Outcome{To: r.afterCase(ctx, *t.from, ""), Toast: done}, nil
}

// remove takes out the words and then the account, and says what it did. If only the first part is done, its error says so.
func (r *Request) remove(ctx context.Context, t views.RemovalData, terms removalTerms, seen messaging.Seen) (done string, err error) {
	if t.What.Account() && !t.Removable {
		return "", api.Invalid("", "Neither the owner of %s nor your own account can be removed from it.", t.Mark)
	}
	if t.What != views.TheAccount {
		var n int
		if n, terms.reason, err = r.removeWords(ctx, t, terms.reason, seen); n == 0 && err != nil {
			return "", err
		}
		if done = "The message is removed"; t.Since != "" {
			done = "Removed " + ui.Count(n, "message")
		}
		// This act has moved the case on, so from here it is the account's version that guards.
		seen = messaging.Seen{Version: t.RemovalVersion}
	}
	if err == nil && t.What.Account() {
		in := messaging.RemoveMemberRequest{Participant: t.Participant, Reason: terms.reason, Seen: seen}
		if in.Channel = t.Channel; terms.until != nil {
			in.Until = terms.until.Format(time.RFC3339)
		}
		if _, err = messaging.RemoveMember.Do(ctx, r.Messaging, in); err == nil {
			out := fmt.Sprintf("%s is out of %s %s", t.Account, t.Mark, views.RemovalSpan(ui.WithNow(ctx, r.Now), terms.until))
			if done != "" {
				return done + ", and " + out, nil
			}
			return out, nil
		}
	}
	if err != nil && done != "" && !errors.Is(err, store.ErrSignedOut) {
		rest := api.AsError(err)
		return "", &api.Error{Status: rest.Status, Cause: rest.Cause, Message: done + ". The rest did not go through: " + rest.Message}
	}
	return done, err
}

// removeWords returns how many messages it removed, and the reason as the service recorded it.
func (r *Request) removeWords(ctx context.Context, t views.RemovalData, reason string, seen messaging.Seen) (n int, recorded string, err error) {
	in := messaging.RemoveFloodRequest{Since: t.Since, Through: t.Through}
	in.Channel, in.Message, in.Reason, in.Seen = t.Channel, t.Message.ID, reason, seen
	if t.Since == "" {
		removed, err := messaging.RemoveMessage.Do(ctx, r.Messaging, in.RemoveMessageRequest)
		if err != nil {
			return 0, "", err
		}
		return 1, cmp.Or(removed.Reason, reason), nil
	}
	for {
		removed, err := messaging.RemoveFlood.Do(ctx, r.Messaging, in)
		if n += removed.Removed; err != nil || removed.Left == 0 {
			return n, removed.Reason, err
		}
		in.Reason, in.Seen = removed.Reason, messaging.Seen{}
	}
}
