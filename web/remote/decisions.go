package remote

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/store"
)

var errStale = messaging.ErrStale.New("This changed after you saw it, so nothing was done.")

// isStale reports whether something was decided through this dashboard since a page was drawn.
// What is decided elsewhere cannot be known.
func (q caseQueue) isStale(seen messaging.Seen, dossier messaging.Dossier) bool {
	version := dossier.RemovalVersion
	if i := q.indexOf(seen.Case); i >= 0 {
		version = q.cases[i].Version
	}
	return seen.Version != 0 && seen.Version != version
}

// alreadyDone answers an act that was sent twice, with the last decision of its dossier if that is the same act.
func alreadyDone(dossier messaging.Dossier, act messaging.Act) messaging.Decided {
	out := messaging.Decided{Effect: api.Effect{Unchanged: true}}
	if last := len(dossier.Decisions) - 1; last >= 0 && dossier.Decisions[last].Act == act {
		out.Earlier = &dossier.Decisions[last]
	}
	return out
}

// saveDecision keeps a decision in the dashboard's own table, since the service keeps none.
func (e emulator) saveDecision(ctx context.Context, queue caseQueue, dossier messaging.Dossier, decision store.Decision) error {
	defer e.account.afterWrite()
	decision.By, decision.At = queue.Account.Handle, time.Now()
	decision.Channel, decision.Mark = dossier.Channel, dossier.Mark
	return e.config.Store.AddDecision(ctx, e.person.Account, decision)
}

// caseUpdate dismisses and reopens, and has nothing to tell the service.
func (e emulator) caseUpdate(ctx context.Context, in messaging.CaseUpdateRequest) (messaging.CaseAnswer, error) {
	var none messaging.CaseAnswer
	var act messaging.Act
	switch in.State {
	case messaging.CaseDismissed:
		act = messaging.Dismissed
	case messaging.CaseOpen:
		act = messaging.Reopened
	}
	if act == "" || in.Note != "" || in.Take != nil {
		return none, Lacking(e.config.Name)
	}

	queue, err := e.queue(ctx)
	if err != nil {
		return none, err
	}
	i := queue.indexOf(in.Case)
	if i < 0 {
		return none, errNoCase
	}
	before := queue.detailedCase(i)
	dossier := before.Detail.Dossier
	if before.State == in.State {
		return messaging.CaseAnswer{Case: before, Decided: alreadyDone(dossier, act)}, nil
	}
	if queue.isStale(in.Seen, dossier) {
		return none, errStale
	}

	decision := messaging.Decision{Act: act, Case: before.ID, Subject: before.Sender}
	if err := e.saveDecision(ctx, queue, dossier, store.Decision{Decision: decision, Reports: before.ReportCount}); err != nil {
		return none, err
	}
	queue, err = e.queueOf(ctx, queue.export)
	if err != nil {
		return none, err
	}
	return messaging.CaseAnswer{Case: queue.detailedCase(i)}, nil
}

func (e emulator) removeMessage(ctx context.Context, in messaging.RemoveMessageRequest) (messaging.MessageRemoved, error) {
	var none messaging.MessageRemoved
	queue, err := e.queue(ctx)
	if err != nil {
		return none, err
	}
	message, err := queue.message(in.Channel, in.Message)
	if err != nil {
		return none, err
	}
	dossier := queue.messageDossier(message)
	if message.Removed {
		return messaging.MessageRemoved{Message: message, Decided: alreadyDone(dossier, messaging.RemovedMessage)}, nil
	}
	if queue.isStale(in.Seen, dossier) {
		return none, errStale
	}

	in.Seen = messaging.Seen{}
	out, err := write(ctx, e, messaging.RemoveMessage, in)
	if err != nil {
		return none, err
	}
	// The reason is not kept, since it may quote the words that are gone.
	decision := messaging.Decision{Act: messaging.RemovedMessage, Case: caseID(message.Channel, message.ID), Subject: message.Sender}
	if err := e.saveDecision(ctx, queue, dossier, store.Decision{Decision: decision}); err != nil {
		return none, err
	}
	return out, nil
}

// removeMember also lifts a removal, which the documented call does when it is given an end in the past.
func (e emulator) removeMember(ctx context.Context, in messaging.RemoveMemberRequest) (messaging.MemberRemoved, error) {
	var none messaging.MemberRemoved
	queue, err := e.queue(ctx)
	if err != nil {
		return none, err
	}
	channel, err := queue.channel(in.Channel)
	if err != nil {
		return none, err
	}
	until, err := check.Time("until", in.Until)
	if err != nil {
		return none, err
	}

	dossier := queue.accountDossier(channel, accountOf(senderHandle(channel, in.Participant)), in.Participant)
	decision := messaging.Decision{
		Act: messaging.RemovedAccount, Case: in.Case, Subject: dossier.Account, Reason: in.Reason, Until: until,
	}
	if until != nil && until.Before(time.Now()) {
		decision.Act, decision.Until = messaging.LiftedRemoval, nil
	}
	if queue.isStale(in.Seen, dossier) {
		done := alreadyDone(dossier, decision.Act)
		if done.Earlier == nil || !done.Earlier.SameTerms(in.Reason, decision.Until) {
			return none, errStale
		}
		return messaging.MemberRemoved{Until: done.Earlier.Until, Decided: done}, nil
	}

	in.Seen = messaging.Seen{}
	out, err := write(ctx, e, messaging.RemoveMember, in)
	if err != nil {
		return none, err
	}
	stored := store.Decision{Decision: decision, Account: dossier.Account, Participant: in.Participant}
	if err := e.saveDecision(ctx, queue, dossier, stored); err != nil {
		return none, err
	}
	return out, nil
}

// senderHandle turns the id of someone who has written in a channel into their handle. Anything else is taken for a handle already.
func senderHandle(channel *messaging.ExportedChannel, participant string) string {
	for _, message := range channel.Messages {
		if message.SenderID == participant {
			return message.Sender
		}
	}
	return participant
}
