package remote

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/store"
)

var errStale = messaging.ErrStale.New("This changed after you saw it, so nothing was done.")

// stale reports whether something was decided through this dashboard since a page was drawn. What is decided elsewhere cannot be known.
func (d desk) stale(seen messaging.Seen, about messaging.Dossier) bool {
	version := about.RemovalVersion
	if i := d.find(seen.Case); i >= 0 {
		version = d.cases[i].Version
	}
	return seen.Version != 0 && seen.Version != version
}

// alreadyDone answers an act that was sent twice, with the last decision of its dossier if that is the same act.
func alreadyDone(about messaging.Dossier, act messaging.Act) messaging.Decided {
	out := messaging.Decided{Effect: api.Effect{Unchanged: true}}
	if n := len(about.Decisions); n > 0 && about.Decisions[n-1].Act == act {
		out.Earlier = &about.Decisions[n-1]
	}
	return out
}

func (v view) record(ctx context.Context, d desk, about messaging.Dossier, decision store.Decision) error {
	defer v.account.changed(nil)
	decision.By, decision.At, decision.Channel, decision.Mark = d.Account.Handle, time.Now(), about.Channel, about.Mark
	return v.config.Store.AddDecision(ctx, v.person.Account, decision)
}

// caseUpdate dismisses and reopens, in the dashboard's own table: the service has nothing to tell.
func (v view) caseUpdate(ctx context.Context, in messaging.CaseUpdateRequest) (out messaging.CaseAnswer, err error) {
	act := map[messaging.CaseState]messaging.Act{messaging.CaseDismissed: messaging.Dismissed, messaging.CaseOpen: messaging.Reopened}[in.State]
	if act == "" || in.Note != "" || in.Take != nil {
		return out, Lacking(v.config.Name)
	}
	d, err := v.desk(ctx)
	if err != nil {
		return out, err
	}
	i := d.find(in.Case)
	if i < 0 {
		return out, errNoCase
	}
	c := d.detailed(i)
	if c.State == in.State {
		return messaging.CaseAnswer{Case: c, Decided: alreadyDone(c.Detail.Dossier, act)}, nil
	}
	if d.stale(in.Seen, c.Detail.Dossier) {
		return out, errStale
	}
	decision := store.Decision{Decision: messaging.Decision{Act: act, Case: c.ID, Subject: c.Sender}, Reports: c.ReportCount}
	if err := v.record(ctx, d, c.Detail.Dossier, decision); err != nil {
		return out, err
	}
	if d, err = v.deskOver(ctx, d.archive); err != nil {
		return out, err
	}
	return messaging.CaseAnswer{Case: d.detailed(i)}, nil
}

func (v view) removeMessage(ctx context.Context, in messaging.RemoveMessageRequest) (out messaging.MessageRemoved, err error) {
	d, err := v.desk(ctx)
	if err != nil {
		return out, err
	}
	m, err := d.message(in.Channel, in.Message)
	if err != nil {
		return out, err
	}
	about := d.dossierOf(m)
	if m.Removed {
		return messaging.MessageRemoved{Message: m, Decided: alreadyDone(about, messaging.RemovedMessage)}, nil
	}
	if d.stale(in.Seen, about) {
		return out, errStale
	}
	in.Seen = messaging.Seen{}
	if out, err = write(ctx, v, messaging.RemoveMessage, in); err != nil {
		return out, err
	}
	// The reason is not kept, since it may quote the words that are gone.
	return out, v.record(ctx, d, about, store.Decision{Decision: messaging.Decision{Act: messaging.RemovedMessage, Case: caseID(m.Channel, m.ID), Subject: m.Sender}})
}

func (v view) removeMember(ctx context.Context, in messaging.RemoveMemberRequest) (out messaging.MemberRemoved, err error) {
	d, err := v.desk(ctx)
	if err != nil {
		return out, err
	}
	until, untilErr := check.Time("until", in.Until)
	c, err := d.channel(in.Channel)
	if err = cmp.Or(err, untilErr); err != nil {
		return out, err
	}
	handle := in.Participant
	if i := slices.IndexFunc(c.Messages, func(m messaging.Message) bool { return m.SenderID == in.Participant }); i >= 0 {
		handle = c.Messages[i].Sender
	}
	about, seen := d.dossier(c, accountOf(handle), in.Participant), in.Seen
	decision := messaging.Decision{Act: messaging.RemovedAccount, Case: seen.Case, Subject: about.Account, Reason: in.Reason, Until: until}
	if until != nil && until.Before(time.Now()) {
		decision.Act, decision.Until = messaging.LiftedRemoval, nil
	}
	if d.stale(seen, about) {
		if done := alreadyDone(about, decision.Act); done.Earlier != nil && done.Earlier.SameTerms(in.Reason, decision.Until) {
			return messaging.MemberRemoved{Until: done.Earlier.Until, Decided: done}, nil
		}
		return out, errStale
	}
	in.Seen = messaging.Seen{}
	if out, err = write(ctx, v, messaging.RemoveMember, in); err != nil {
		return out, err
	}
	return out, v.record(ctx, d, about, store.Decision{Decision: decision, Account: about.Account, Participant: in.Participant})
}
