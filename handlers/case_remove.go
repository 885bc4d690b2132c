package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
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

// moot returns the page that stands in for a form that could do nothing.
func (t removalTarget) moot() (views.Page, bool) {
	switch {
	case t.What.Account() && !t.Removable:
		return moderationSheet("This account cannot be removed", views.NothingToDo(notRemovable(t.Mark), nil, t.Back)), true
	case t.What.Account() || t.Messages() > 0:
		return views.Page{}, false
	}
	var story []messaging.Decision
	if t.RemovedBy != nil {
		story = append(story, *t.RemovedBy)
	}
	return moderationSheet("Removed already", views.NothingToDo("There is nothing left to remove.", story, t.Back)), true
}

func notRemovable(mark string) string {
	return "Neither the owner of " + mark + " nor your own account can be removed from it."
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
	}
	if page, moot := t.moot(); moot && r.Refusal == nil {
		return page, nil
	}
	act, fresh := url.Values{"what": {string(t.What)}}, url.Values{}
	if t.Since != "" {
		act.Set("flood", "1")
	}
	if present := t.Removal(); present != nil && t.What.Account() {
		// Starting from the removal as it stands, Enter alone cannot shorten it.
		fresh.Set("length", views.Permanently)
		if present.Until != nil {
			fresh.Set("length", views.UntilChosen)
			fresh.Set("until", present.Until.In(r.Now.Location()).Format(views.ClockLayout))
		}
		if t.Message == nil {
			fresh.Set("reason", present.Reason)
		}
	}
	t.Reasons, err = r.savedReasons(ctx)
	return moderationSheet(t.Title(), views.RemovalForm(r.decisionForm(t.Dossier, act, fresh), t.RemovalData)), err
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
	did, err := r.remove(ctx, t.RemovalData, terms, r.seen())
	if err != nil {
		return Outcome{}, err
	}
	terms.reason = did.reason
	if failure := r.saveReason(ctx, terms); failure != "" {
		did.words += ". " + failure
	}
	if t.from == nil {
		return Outcome{To: t.Back, Toast: did.words, Stay: true}, nil
	}
	return Outcome{To: r.afterCase(ctx, *t.from, ""), Toast: did.words}, nil
}

// removalResult is what came of a removal, or of one part of it.
type removalResult struct {
	words string
	// reason is as the service recorded it, without what it quoted of the removed messages.
	reason  string
	changed bool
}

// remove takes out the words and then the account, and says what it did. If only the first part is done, its error says so.
func (r *Request) remove(ctx context.Context, t views.RemovalData, terms removalTerms, seen messaging.Seen) (removalResult, error) {
	if t.What.Account() && !t.Removable {
		return removalResult{}, api.Invalid("", "%s", notRemovable(t.Mark))
	}
	if t.What == views.TheAccount {
		return r.removeAccount(ctx, t, terms, seen)
	}
	first, err := r.removeWords(ctx, t, terms.reason, seen)
	if err != nil || !t.What.Account() {
		return first, afterPart(first, err)
	}
	if first.changed || onlyOwnWordsRemoved(t.Dossier, seen) {
		// This act has moved the case on, so from here it is the account's version that guards.
		seen = messaging.Seen{Version: t.RemovalVersion}
	}
	terms.reason = first.reason
	second, err := r.removeAccount(ctx, t, terms, seen)
	if err != nil {
		return first, afterPart(first, err)
	}
	second.words = first.words + ". " + second.words
	return second, nil
}

// onlyOwnWordsRemoved reports whether all that has happened to a case since it was seen is the first part of the same act, on an earlier try.
func onlyOwnWordsRemoved(d messaging.Dossier, seen messaging.Seen) bool {
	if seen.Case == "" || d.Seen.Version != seen.Version+1 || len(d.Decisions) == 0 {
		return false
	}
	last := d.Decisions[len(d.Decisions)-1]
	return last.Own && last.Act == messaging.RemovedMessage
}

// afterPart adds to an error what had been done before it.
func afterPart(done removalResult, err error) error {
	if err == nil || !done.changed || errors.Is(err, store.ErrSignedOut) {
		return err
	}
	rest := api.AsError(err)
	return &api.Error{Status: rest.Status, Cause: rest.Cause, Message: done.words + ". The rest did not go through: " + rest.Message}
}

func (r *Request) removeAccount(ctx context.Context, t views.RemovalData, terms removalTerms, seen messaging.Seen) (removalResult, error) {
	in := messaging.RemoveMemberRequest{Participant: t.Participant, Reason: terms.reason, Seen: seen}
	if in.Channel = t.Channel; terms.until != nil {
		in.Until = terms.until.UTC().Format(time.RFC3339)
	}
	removed, err := messaging.RemoveMember.Do(ctx, r.Messaging, in)
	if err != nil {
		return removalResult{}, err
	}
	out := fmt.Sprintf("%s is removed from %s %s", t.Account, t.Mark, views.RemovalSpan(ui.WithNow(ctx, r.Now), terms.until))
	words := r.toldOfDecision(ctx, removed.Decided, out, t.Account+" was removed already")
	return removalResult{words: words, reason: terms.reason, changed: !removed.Unchanged}, nil
}

// removeWords removes one message, or a flood in as many calls as that takes. Beside an error, its result is what it had done by then.
func (r *Request) removeWords(ctx context.Context, t views.RemovalData, reason string, seen messaging.Seen) (removalResult, error) {
	in := messaging.RemoveFloodRequest{Since: t.Since, Through: t.Through}
	in.Channel, in.Message, in.Reason, in.Seen = t.Channel, t.Message.ID, reason, seen
	if t.Since == "" {
		removed, err := messaging.RemoveMessage.Do(ctx, r.Messaging, in.RemoveMessageRequest)
		if err != nil {
			return removalResult{}, err
		}
		return r.wordsRemoved(ctx, removed.Decided, "The message is removed", cmp.Or(removed.Reason, reason)), nil
	}
	var did removalResult
	for n := 0; ; in.Reason, in.Seen = did.reason, (messaging.Seen{}) {
		removed, err := messaging.RemoveFlood.Do(ctx, r.Messaging, in)
		if err != nil || removed.Unchanged && did.changed {
			return did, err
		}
		n += removed.Removed
		did = r.wordsRemoved(ctx, removed.Decided, "Removed "+ui.Count(n, "message"), cmp.Or(removed.Reason, in.Reason))
		if removed.Left == 0 {
			return did, nil
		}
	}
}

func (r *Request) wordsRemoved(ctx context.Context, answer messaging.Decided, done, reason string) removalResult {
	// On a second try the message is gone, and only the first try's record knows what the reason quoted of it.
	if d := answer.Earlier; d != nil && d.Own && strings.Contains(d.Reason, messaging.RemovedQuotation) {
		reason = d.Reason
	}
	return removalResult{words: r.toldOfDecision(ctx, answer, done, "Nothing was left to remove"), reason: reason, changed: !answer.Unchanged}
}
