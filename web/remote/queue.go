package remote

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
)

// caseQueue is the moderation queue: the reports in an export, and what has been decided through this dashboard.
type caseQueue struct {
	*export
	decisions []store.Decision
	// bySubject holds the same decisions under a case's id, or under a removalKey.
	bySubject map[string][]store.Decision
	// cases is in the order of export.reported.
	cases []messaging.CaseLine
}

// removalKey names an account in a channel.
func removalKey(channel, account string) string { return channel + " " + strings.ToLower(account) }

func (e emulator) queue(ctx context.Context) (caseQueue, error) {
	export, err := e.export(ctx)
	if err != nil {
		return caseQueue{}, err
	}
	return e.queueOf(ctx, export)
}

func (e emulator) queueOf(ctx context.Context, export *export) (caseQueue, error) {
	decisions, err := e.config.Store.Decisions(ctx, e.person.Account)
	if err != nil {
		return caseQueue{}, err
	}
	queue := caseQueue{export: export, decisions: decisions, bySubject: map[string][]store.Decision{}}
	for _, decision := range decisions {
		subject := decision.Case
		if decision.Account != "" {
			subject = removalKey(decision.Channel, decision.Account)
		}
		queue.bySubject[subject] = append(queue.bySubject[subject], decision)
	}
	for _, reported := range export.reported {
		queue.cases = append(queue.cases, queue.caseOf(reported))
	}
	return queue, nil
}

// indexOf returns a case's index in cases, or -1.
func (q caseQueue) indexOf(id string) int {
	return slices.IndexFunc(q.cases, func(line messaging.CaseLine) bool { return line.ID == id })
}

// decisionsAbout is every decision that bears on a message, oldest first.
func (q caseQueue) decisionsAbout(message messaging.Message) []store.Decision {
	onCase := q.bySubject[caseID(message.Channel, message.ID)]
	onAccount := q.bySubject[removalKey(message.Channel, accountOf(message.Sender))]
	all := slices.Concat(onCase, onAccount)
	slices.SortFunc(all, func(a, b store.Decision) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// versionAfter is the version of a case or a removal, which each decision raises by one.
func versionAfter(decisions []store.Decision) int { return 1 + len(decisions) }

// caseOf works out a case's state by replaying the decisions about it.
func (q caseQueue) caseOf(reported *reportedMessage) messaging.CaseLine {
	message, openedAt := reported.message, reported.reports[0].At
	decisions := q.decisionsAbout(message)
	line := messaging.CaseLine{
		ID:          reported.caseID,
		Version:     versionAfter(decisions),
		State:       messaging.CaseOpen,
		OpenedAt:    openedAt,
		ChangedAt:   openedAt,
		ReportCount: len(reported.reports),
		Channel:     message.Channel,
		Mark:        q.channelByID[message.Channel].Mark,
		Sender:      message.Sender,
		Account:     accountOf(message.Sender),
		Excerpt:     excerpt(message.Text, excerptLength),
	}
	for _, decision := range decisions {
		// A report that comes after a dismissal opens the case again.
		coversEveryReport := decision.Reports >= line.ReportCount
		removalResolves := line.State == messaging.CaseOpen && (decision.Case == line.ID || decision.At.After(openedAt))
		switch {
		case decision.Act == messaging.Dismissed && coversEveryReport:
			line.State, line.Outcome, line.ChangedAt = messaging.CaseDismissed, decision.Act, decision.At
		case decision.Act == messaging.Dismissed, decision.Act == messaging.Reopened:
			line.State, line.Outcome, line.ChangedAt = messaging.CaseOpen, "", openedAt
		case decision.Act == messaging.RemovedMessage, decision.Act == messaging.RemovedAccount && removalResolves:
			line.State, line.Outcome, line.ChangedAt = messaging.CaseResolved, decision.Act, decision.At
		}
	}
	if message.Removed && line.State != messaging.CaseResolved {
		line.State, line.Outcome = messaging.CaseResolved, messaging.RemovedMessage
	}
	return line
}

// removals lists those decided through this dashboard, latest first.
func (q caseQueue) removals() []messaging.Removal {
	var all []messaging.Removal
	nextDecision := map[string]store.Decision{}
	for _, decision := range slices.Backward(q.decisions) {
		key := removalKey(decision.Channel, decision.Account)
		next, hasNext := nextDecision[key]
		nextDecision[key] = decision
		if decision.Act != messaging.RemovedAccount {
			continue
		}
		removal := messaging.Removal{
			ID:        removalID(decision),
			State:     messaging.RemovalCurrent,
			Channel:   decision.Channel,
			Mark:      decision.Mark,
			Account:   decision.Account,
			By:        decision.By,
			Reason:    decision.Reason,
			At:        decision.At,
			Until:     decision.Until,
			WasMember: true,
		}
		switch {
		case removal.Until != nil && removal.Until.Before(cmp.Or(next.At, time.Now())):
			removal.State, removal.EndedAt = messaging.RemovalExpired, removal.Until
		case next.Act == messaging.LiftedRemoval:
			removal.State, removal.EndedAt = messaging.RemovalLifted, &next.At
		case hasNext:
			removal.State, removal.EndedAt = messaging.RemovalReplaced, &next.At
		}
		all = append(all, removal)
	}
	return all
}

func removalID(decision store.Decision) string { return strconv.FormatInt(decision.ID, 10) }

// accountDossier is how the account behind a participant stands in a channel.
func (q caseQueue) accountDossier(channel *messaging.ExportedChannel, account, participant string) messaging.Dossier {
	decisions := q.bySubject[removalKey(channel.ID, account)]
	return messaging.Dossier{
		Channel:        channel.ID,
		Mark:           channel.Mark,
		Account:        account,
		Participant:    participant,
		Removable:      !q.isOwn(participant, account),
		RemovalVersion: versionAfter(decisions),
		Seen:           messaging.Seen{Version: versionAfter(decisions)},
		Decisions:      asOwnDecisions(decisions),
		Members:        count(channel.Members, func(member messaging.Participant) bool { return accountOf(member.Handle) == account }),
		OpenCases: count(q.cases, func(line messaging.CaseLine) bool {
			return line.State == messaging.CaseOpen && line.Channel == channel.ID && line.Account == account
		}),
		Removals: filter(q.removals(), func(removal messaging.Removal) bool {
			return removal.State == messaging.RemovalCurrent && removal.Account == account
		}),
	}
}

// messageDossier is the dossier of a message's sender, with the decisions of its case if it has one.
func (q caseQueue) messageDossier(message messaging.Message) messaging.Dossier {
	dossier := q.accountDossier(q.channelByID[message.Channel], accountOf(message.Sender), message.SenderID)
	dossier.Message = &message
	if id := caseID(message.Channel, message.ID); q.indexOf(id) >= 0 {
		decisions := q.decisionsAbout(message)
		dossier.Seen = messaging.Seen{Case: id, Version: versionAfter(decisions)}
		dossier.Decisions = asOwnDecisions(decisions)
	}
	return dossier
}

// removalDossier is the dossier of the account that a removal is of.
func (q caseQueue) removalDossier(id string) (messaging.Dossier, error) {
	for _, decision := range q.decisions {
		if decision.Account == "" || removalID(decision) != id {
			continue
		}
		channel, err := q.channel(decision.Channel)
		if err != nil {
			return messaging.Dossier{}, err
		}
		return q.accountDossier(channel, decision.Account, decision.Participant), nil
	}
	return messaging.Dossier{}, errNoCase
}

// asOwnDecisions marks each as the account's own, since the dashboard keeps no others.
func asOwnDecisions(stored []store.Decision) []messaging.Decision {
	var decisions []messaging.Decision
	for _, decision := range stored {
		decision.Own = true
		decisions = append(decisions, decision.Decision)
	}
	return decisions
}
