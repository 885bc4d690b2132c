package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// removalResult is what came of a removal, or of one part of it.
type removalResult struct {
	// summary is what the moderator is told.
	summary string
	// reason is as the service recorded it, without what it quoted of the removed messages.
	reason  string
	changed bool
}

// applyRemoval removes the messages and then the account, and says what it did. If only a part is done, its error says so.
func (r *Request) applyRemoval(
	ctx context.Context, target views.RemovalCreateData, terms removalTerms, seen messaging.Seen,
) (removalResult, error) {
	if target.Action.RemovesAccount() && !target.Removable {
		return removalResult{}, api.Invalid("", "%s", whyNotRemovable(target.Mark))
	}
	if target.Action == views.RemoveAccount {
		return r.removeAccount(ctx, target, terms, seen)
	}

	messages, err := r.removeMessages(ctx, target, terms.reason, seen)
	if err != nil {
		return removalResult{}, err
	}
	if !target.Action.RemovesAccount() {
		return messages, nil
	}

	if messages.changed || isRetryAfterMessage(target.Dossier, seen) {
		// This action has moved the case on, so from here it is the account's version that guards.
		seen = messaging.Seen{Version: target.RemovalVersion}
	}
	terms.reason = messages.reason
	account, err := r.removeAccount(ctx, target, terms, seen)
	if err != nil {
		return removalResult{}, partlyDone(messages, err)
	}
	account.summary = messages.summary + ". " + account.summary
	return account, nil
}

// isRetryAfterMessage reports whether all that has happened to a case since it was seen is the first part of the same action,
// on an earlier try.
func isRetryAfterMessage(dossier messaging.Dossier, seen messaging.Seen) bool {
	if seen.Case == "" || dossier.Seen.Version != seen.Version+1 || len(dossier.Decisions) == 0 {
		return false
	}
	last := dossier.Decisions[len(dossier.Decisions)-1]
	return last.Own && last.Act == messaging.RemovedMessage
}

// partlyDone adds to an error what had been done before it, if anything had.
func partlyDone(done removalResult, err error) error {
	if !done.changed || errors.Is(err, store.ErrSignedOut) {
		return err
	}
	rest := api.AsError(err)
	return &api.Error{Status: rest.Status, Cause: rest.Cause, Message: done.summary + ". The rest did not go through: " + rest.Message}
}

func (r *Request) removeAccount(
	ctx context.Context, target views.RemovalCreateData, terms removalTerms, seen messaging.Seen,
) (removalResult, error) {
	in := messaging.RemoveMemberRequest{
		ChannelRequest: messaging.ChannelRequest{Channel: target.Channel},
		Participant:    target.Participant,
		Reason:         terms.reason,
		Seen:           seen,
	}
	if terms.until != nil {
		in.Until = terms.until.UTC().Format(time.RFC3339)
	}
	removed, err := messaging.RemoveMember.Do(ctx, r.Messaging, in)
	if err != nil {
		return removalResult{}, err
	}
	done := fmt.Sprintf("%s is removed from %s %s", target.Account, target.Mark, views.RemovalSpan(ui.WithNow(ctx, r.Now), terms.until))
	return removalResult{
		summary: r.decidedOrAlready(ctx, removed.Decided, done, target.Account+" was removed already"),
		reason:  terms.reason,
		changed: !removed.Unchanged,
	}, nil
}

// removeMessages removes the one message, or the flood.
func (r *Request) removeMessages(
	ctx context.Context, target views.RemovalCreateData, reason string, seen messaging.Seen,
) (removalResult, error) {
	in := messaging.RemoveMessageRequest{Reason: reason, Seen: seen}
	in.Channel = target.Channel
	in.Message = target.Message.ID
	if target.IsFlood() {
		return r.removeFlood(ctx, messaging.RemoveFloodRequest{RemoveMessageRequest: in, Since: target.Since, Through: target.Through})
	}
	removed, err := messaging.RemoveMessage.Do(ctx, r.Messaging, in)
	if err != nil {
		return removalResult{}, err
	}
	return r.messagesRemoved(ctx, removed.Decided, "The message is removed", cmp.Or(removed.Reason, reason)), nil
}

// removeFlood makes as many calls as the flood takes.
func (r *Request) removeFlood(ctx context.Context, in messaging.RemoveFloodRequest) (removalResult, error) {
	var result removalResult
	total := 0
	for {
		removed, err := messaging.RemoveFlood.Do(ctx, r.Messaging, in)
		if err != nil {
			return removalResult{}, partlyDone(result, err)
		}
		if removed.Unchanged && result.changed {
			// Someone else has removed the rest.
			return result, nil
		}
		total += removed.Removed
		result = r.messagesRemoved(ctx, removed.Decided, "Removed "+ui.Count(total, "message"), cmp.Or(removed.Reason, in.Reason))
		if removed.Left == 0 {
			return result, nil
		}
		// The first call has moved the case on, so the version that was seen no longer holds.
		in.Seen = messaging.Seen{}
		in.Reason = result.reason
	}
}

func (r *Request) messagesRemoved(ctx context.Context, decided messaging.Decided, done, reason string) removalResult {
	// On a second try the message is gone, and only the first try's record knows what the reason quoted of it.
	if earlier := decided.Earlier; earlier != nil && earlier.Own && strings.Contains(earlier.Reason, messaging.RemovedQuotation) {
		reason = earlier.Reason
	}
	return removalResult{
		summary: r.decidedOrAlready(ctx, decided, done, "Nothing was left to remove"),
		reason:  reason,
		changed: !decided.Unchanged,
	}
}
