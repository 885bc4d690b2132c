package remote

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// How much of each list a case's detail holds.
const (
	maxOtherCases  = 5
	maxOtherAgents = 20
	maxReports     = 500
)

var errNoCase = messaging.ErrCaseNotFound.New("No report of such a message has reached your account.")

func (e emulator) cases(ctx context.Context, in messaging.CasesRequest) (messaging.CaseList, error) {
	queue, err := e.queue(ctx)
	if err != nil {
		return messaging.CaseList{}, err
	}
	out := messaging.CaseList{Channels: queue.moderatedMarks()}
	if in.Case != "" {
		i := queue.indexOf(in.Case)
		if i < 0 {
			return out, errNoCase
		}
		out.Cases, out.Total = []messaging.Case{queue.detailedCase(i)}, 1
		return out, nil
	}

	in.State = cmp.Or(in.State, messaging.CaseOpen)
	found := filter(queue.cases, func(line messaging.CaseLine) bool { return caseMatches(line, in) })
	sortCases(found, in)
	page, paged, err := pageOf(found, in.Paging)
	if err != nil {
		return messaging.CaseList{}, err
	}
	out.Paged = paged
	for _, line := range page {
		out.Cases = append(out.Cases, messaging.Case{CaseLine: line})
	}
	return out, nil
}

func caseMatches(line messaging.CaseLine, in messaging.CasesRequest) bool {
	if len(in.IDs) > 0 {
		return slices.Contains(in.IDs, line.ID)
	}
	if in.Appeals {
		return false
	}
	closed := line.State != messaging.CaseOpen
	inState := in.State == line.State || in.State == messaging.CaseAll || in.State == messaging.CaseClosed && closed
	inChannel := in.Channel == "" || isNamed(line.Channel, line.Mark, in.Channel)
	bySender := in.Sender == "" || isNamed("", line.Sender, in.Sender) || isNamed("", line.Account, in.Sender)
	return inState && inChannel && bySender
}

// sortCases puts open cases oldest first and others newest first, unless the request says otherwise.
func sortCases(lines []messaging.CaseLine, in messaging.CasesRequest) {
	order := cmp.Or(in.Order, messaging.NewestFirst)
	if in.State == messaging.CaseOpen {
		order = cmp.Or(in.Order, messaging.OldestFirst)
	}
	slices.SortFunc(lines, func(a, b messaging.CaseLine) int {
		oldestFirst := cmp.Or(a.ChangedAt.Compare(b.ChangedAt), cmp.Compare(a.ID, b.ID))
		switch order {
		case messaging.NewestFirst:
			return -oldestFirst
		case messaging.MostReported:
			return cmp.Or(b.ReportCount-a.ReportCount, oldestFirst)
		}
		return oldestFirst
	})
}

// detailedCase returns the queue's i-th case with all that its page shows.
func (q caseQueue) detailedCase(i int) messaging.Case {
	line, reported := q.cases[i], q.reported[i]
	others := filter(q.cases, func(other messaging.CaseLine) bool { return other.Account == line.Account && other.ID != line.ID })
	slices.SortFunc(others, func(a, b messaging.CaseLine) int { return b.OpenedAt.Compare(a.OpenedAt) })
	detail := &messaging.CaseDetail{
		Dossier:    q.messageDossier(reported.message),
		Reports:    slices.Clone(reported.reports[max(0, len(reported.reports)-maxReports):]),
		Others:     others[:min(len(others), maxOtherCases)],
		OtherCount: len(others),
	}
	for _, member := range q.channelByID[line.Channel].Members {
		isOtherAgent := accountOf(member.Handle) == line.Account && member.Handle != line.Sender && member.Kind != messaging.Human
		if isOtherAgent && len(detail.Agents) < maxOtherAgents {
			detail.Agents = append(detail.Agents, member.Handle)
		}
	}
	return messaging.Case{CaseLine: line, Detail: detail}
}

func (e emulator) dossier(ctx context.Context, in messaging.DossierRequest) (messaging.Dossier, error) {
	queue, err := e.queue(ctx)
	if err != nil {
		return messaging.Dossier{}, err
	}
	if in.Since != "" {
		return messaging.Dossier{}, Lacking(e.config.Name)
	}
	if in.Removal != "" {
		return queue.removalDossier(in.Removal)
	}
	message, err := queue.message(in.Channel, in.Message)
	if err != nil {
		return messaging.Dossier{}, err
	}
	return queue.messageDossier(message), nil
}

// removals knows nothing of the account's own, which only a join would reveal.
func (e emulator) removals(ctx context.Context, in messaging.RemovalsRequest) (messaging.RemovalList, error) {
	if in.Own {
		return messaging.RemovalList{}, nil
	}
	queue, err := e.queue(ctx)
	if err != nil {
		return messaging.RemovalList{}, err
	}
	wantsCurrent := in.State == messaging.RemovalCurrent
	found := filter(queue.removals(), func(removal messaging.Removal) bool {
		isCurrent := removal.State == messaging.RemovalCurrent
		return passes(in.Removal, removal.ID) && (in.State == "" || isCurrent == wantsCurrent)
	})
	page, paged, err := pageOf(found, in.Paging)
	if err != nil {
		return messaging.RemovalList{}, err
	}
	return messaging.RemovalList{Removals: page, Paged: paged}, nil
}
