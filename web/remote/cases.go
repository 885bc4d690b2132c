package remote

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
)

var moderationAnswers = []entry{
	by(messaging.Cases, view.cases),
	by(messaging.GetDossier, view.dossier),
	by(messaging.Removals, view.removals),
	by(messaging.CaseUpdate, view.caseUpdate),
	by(messaging.RemoveMessage, view.removeMessage),
	by(messaging.RemoveMember, view.removeMember),
}

const (
	otherCases  = 5
	otherAgents = 20
	maxRemarks  = 500
)

var errNoCase = messaging.ErrCaseNotFound.New("No report of such a message has reached your account.")

func (v view) cases(ctx context.Context, in messaging.CasesRequest) (out messaging.CaseList, err error) {
	d, err := v.desk(ctx)
	if err != nil {
		return out, err
	}
	if out.Channels = d.marks(); in.Case != "" {
		i := d.find(in.Case)
		if i < 0 {
			return out, errNoCase
		}
		out.Cases, out.Total = []messaging.Case{d.detailed(i)}, 1
		return out, nil
	}
	state, order := cmp.Or(in.State, messaging.CaseOpen), cmp.Or(in.Order, messaging.NewestFirst)
	if state == messaging.CaseOpen {
		order = cmp.Or(in.Order, messaging.OldestFirst)
	}
	found := keep(d.cases, func(c messaging.CaseLine) bool {
		if len(in.IDs) > 0 {
			return slices.Contains(in.IDs, c.ID)
		}
		return !in.Appeals && (state == c.State || state == messaging.CaseAll || state == messaging.CaseClosed && c.State != messaging.CaseOpen) &&
			(in.Channel == "" || isNamed(c.Channel, c.Mark, in.Channel)) && (in.Sender == "" || isNamed("", c.Sender, in.Sender) || isNamed("", c.Account, in.Sender))
	})
	slices.SortFunc(found, func(a, b messaging.CaseLine) int {
		older := cmp.Or(a.ChangedAt.Compare(b.ChangedAt), cmp.Compare(a.ID, b.ID))
		switch order {
		case messaging.NewestFirst:
			return -older
		case messaging.MostReported:
			return cmp.Or(b.ReportCount-a.ReportCount, older)
		}
		return older
	})
	found, out.Paged, err = pageOf(found, in.Paging)
	for _, line := range found {
		out.Cases = append(out.Cases, messaging.Case{CaseLine: line})
	}
	return out, err
}

func (d desk) detailed(i int) messaging.Case {
	c, r := messaging.Case{CaseLine: d.cases[i]}, d.reports[i]
	others := keep(d.cases, func(other messaging.CaseLine) bool { return other.Account == c.Account && other.ID != c.ID })
	slices.SortFunc(others, func(a, b messaging.CaseLine) int { return b.OpenedAt.Compare(a.OpenedAt) })
	c.Detail = &messaging.CaseDetail{
		Dossier: d.dossierOf(r.message), Reports: slices.Clone(r.remarks[max(0, len(r.remarks)-maxRemarks):]),
		Others: others[:min(len(others), otherCases)], OtherCount: len(others),
	}
	for _, p := range d.channels[c.Channel].Members {
		if accountOf(p.Handle) == c.Account && p.Handle != c.Sender && p.Kind != messaging.Human && len(c.Detail.Agents) < otherAgents {
			c.Detail.Agents = append(c.Detail.Agents, p.Handle)
		}
	}
	return c
}

func (v view) dossier(ctx context.Context, in messaging.DossierRequest) (out messaging.Dossier, err error) {
	d, err := v.desk(ctx)
	if err != nil {
		return out, err
	}
	if in.Since != "" {
		return out, Lacking(v.config.Name)
	}
	if in.Removal == "" {
		m, err := d.message(in.Channel, in.Message)
		if err != nil {
			return out, err
		}
		return d.dossierOf(m), nil
	}
	i := slices.IndexFunc(d.decisions, func(one store.Decision) bool { return one.Account != "" && strconv.FormatInt(one.ID, 10) == in.Removal })
	if i < 0 {
		return out, errNoCase
	}
	c, err := d.channel(d.decisions[i].Channel)
	if err != nil {
		return out, err
	}
	return d.dossier(c, d.decisions[i].Account, d.decisions[i].Participant), nil
}

func (a *archive) message(channel, id string) (none messaging.Message, _ error) {
	c, err := a.channel(channel)
	if err != nil {
		return none, err
	}
	if m := findMessage(c, id); m != nil {
		return *m, nil
	}
	return none, messaging.ErrMessageNotFound.New("There is no such message in this channel.").At("message")
}

// removals knows nothing of the account's own, which only a join would reveal.
func (v view) removals(ctx context.Context, in messaging.RemovalsRequest) (out messaging.RemovalList, err error) {
	if in.Own {
		return out, nil
	}
	d, err := v.desk(ctx)
	if err != nil {
		return out, err
	}
	out.Removals, out.Paged, err = pageOf(keep(d.removals(), func(r messaging.Removal) bool {
		return cmp.Or(in.Removal, r.ID) == r.ID && (in.State == "" || (in.State == messaging.RemovalCurrent) == (r.State == messaging.RemovalCurrent))
	}), in.Paging)
	return out, err
}
