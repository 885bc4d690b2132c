package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
)

// reported is a message with the reports of it that reached the account.
type reported struct {
	id      string
	message messaging.Message
	// remarks has one for each reporter, oldest first.
	remarks []messaging.Remark
}

func caseID(channel, message string) string {
	return fmt.Sprintf("case_%.10x", sha256.Sum256([]byte(channel+" "+message)))
}

func findMessage(c *messaging.ExportedChannel, id string) *messaging.Message {
	for i := range slices.Backward(c.Messages) {
		if c.Messages[i].ID == id {
			return &c.Messages[i]
		}
	}
	return nil
}

// gatherReports finds the reports that were sent to the account, among its direct messages.
func (a *archive) gatherReports() {
	cases, counted := map[string]*reported{}, map[[2]string]bool{}
	for _, c := range a.Channels {
		for _, m := range c.Messages {
			if m.Kind != messaging.Report || m.Reported == nil || !slices.ContainsFunc(a.parties[c.ID], func(p messaging.Party) bool { return p.Own && p.ID != m.SenderID }) {
				continue
			}
			id := caseID(m.Reported.Channel, m.Reported.Message)
			if where := a.channels[m.Reported.Channel]; cases[id] == nil && where != nil {
				if said := findMessage(where, m.Reported.Message); said != nil {
					cases[id], a.moderated[where.ID] = &reported{id: id, message: *said}, true
					a.reports = append(a.reports, cases[id])
				}
			}
			// Each of the account's moderators gets a copy.
			if report := [2]string{id, m.SenderID}; cases[id] != nil && !counted[report] {
				counted[report] = true
				cases[id].remarks = append(cases[id].remarks, messaging.Remark{By: m.Sender, Note: m.Text, At: m.At})
			}
		}
	}
	for _, r := range a.reports {
		slices.SortStableFunc(r.remarks, func(a, b messaging.Remark) int { return a.At.Compare(b.At) })
	}
}

// desk is the moderation queue: the reports in an export, and what has been decided through this dashboard.
type desk struct {
	*archive
	decisions []store.Decision
	// about holds the same decisions by subject: a case's id, or an account in a channel.
	about map[string][]store.Decision
	// cases is in the order of archive.reports.
	cases []messaging.CaseLine
}

func barKey(channel, account string) string { return channel + " " + strings.ToLower(account) }

func (v view) desk(ctx context.Context) (desk, error) {
	a, err := v.archive(ctx)
	if err != nil {
		return desk{}, err
	}
	return v.deskOver(ctx, a)
}

func (v view) deskOver(ctx context.Context, a *archive) (d desk, err error) {
	d = desk{archive: a, about: map[string][]store.Decision{}}
	d.decisions, err = v.config.Store.Decisions(ctx, v.person.Account)
	for _, decision := range d.decisions {
		key := decision.Case
		if decision.Account != "" {
			key = barKey(decision.Channel, decision.Account)
		}
		d.about[key] = append(d.about[key], decision)
	}
	for _, r := range a.reports {
		d.cases = append(d.cases, d.caseOf(r))
	}
	return d, err
}

// story is every decision that bears on a message, oldest first.
func (d desk) story(m messaging.Message) []store.Decision {
	all := slices.Concat(d.about[caseID(m.Channel, m.ID)], d.about[barKey(m.Channel, accountOf(m.Sender))])
	slices.SortFunc(all, func(a, b store.Decision) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (d desk) caseOf(r *reported) messaging.CaseLine {
	m, opened, story := r.message, r.remarks[0].At, d.story(r.message)
	c := messaging.CaseLine{
		ID: r.id, Version: 1 + len(story), State: messaging.CaseOpen, OpenedAt: opened, ChangedAt: opened, ReportCount: len(r.remarks),
		Channel: m.Channel, Mark: d.channels[m.Channel].Mark, Sender: m.Sender, Account: accountOf(m.Sender), Excerpt: excerpt(m.Text, excerptLength),
	}
	for _, decision := range story {
		switch {
		case decision.Act == messaging.Dismissed && decision.Reports >= c.ReportCount:
			c.State, c.Outcome, c.ChangedAt = messaging.CaseDismissed, decision.Act, decision.At
		case decision.Act == messaging.Dismissed, decision.Act == messaging.Reopened:
			c.State, c.Outcome, c.ChangedAt = messaging.CaseOpen, "", opened
		case decision.Act == messaging.RemovedMessage, decision.Act == messaging.RemovedAccount && c.State == messaging.CaseOpen && (decision.Case == c.ID || decision.At.After(opened)):
			c.State, c.Outcome, c.ChangedAt = messaging.CaseResolved, decision.Act, decision.At
		}
	}
	if m.Removed && c.State != messaging.CaseResolved {
		c.State, c.Outcome = messaging.CaseResolved, messaging.RemovedMessage
	}
	return c
}

// removals lists those made through this dashboard, latest first.
func (d desk) removals() (all []messaging.Removal) {
	next := map[string]store.Decision{}
	for _, decision := range slices.Backward(d.decisions) {
		key := barKey(decision.Channel, decision.Account)
		later, followed := next[key]
		if next[key] = decision; decision.Act != messaging.RemovedAccount {
			continue
		}
		r := messaging.Removal{
			ID: strconv.FormatInt(decision.ID, 10), State: messaging.RemovalCurrent, Channel: decision.Channel, Mark: decision.Mark,
			Account: decision.Account, By: decision.By, Reason: decision.Reason, At: decision.At, Until: decision.Until, WasMember: true,
		}
		switch {
		case r.Until != nil && r.Until.Before(cmp.Or(later.At, time.Now())):
			r.State, r.EndedAt = messaging.RemovalExpired, r.Until
		case later.Act == messaging.LiftedRemoval:
			r.State, r.EndedAt = messaging.RemovalLifted, &later.At
		case followed:
			r.State, r.EndedAt = messaging.RemovalReplaced, &later.At
		}
		all = append(all, r)
	}
	return all
}

// dossier is how the account behind a participant stands in a channel.
func (d desk) dossier(c *messaging.ExportedChannel, account, participant string) messaging.Dossier {
	story := d.about[barKey(c.ID, account)]
	return messaging.Dossier{
		Channel: c.ID, Mark: c.Mark, Account: account, Participant: participant, Removable: !d.isOwn(participant, account),
		RemovalVersion: 1 + len(story), Seen: messaging.Seen{Version: 1 + len(story)}, Decisions: plain(story),
		Members: count(c.Members, func(p messaging.Participant) bool { return accountOf(p.Handle) == account }),
		OpenCases: count(d.cases, func(other messaging.CaseLine) bool {
			return other.State == messaging.CaseOpen && other.Channel == c.ID && other.Account == account
		}),
		Removals: keep(d.removals(), func(r messaging.Removal) bool { return r.State == messaging.RemovalCurrent && r.Account == account }),
	}
}

func (d desk) dossierOf(m messaging.Message) messaging.Dossier {
	out := d.dossier(d.channels[m.Channel], accountOf(m.Sender), m.SenderID)
	if out.Message = &m; d.find(caseID(m.Channel, m.ID)) >= 0 {
		story := d.story(m)
		out.Seen, out.Decisions = messaging.Seen{Case: caseID(m.Channel, m.ID), Version: 1 + len(story)}, plain(story)
	}
	return out
}

func (d desk) find(id string) int {
	return slices.IndexFunc(d.cases, func(c messaging.CaseLine) bool { return c.ID == id })
}

func plain(decisions []store.Decision) (all []messaging.Decision) {
	for _, d := range decisions {
		d.Own = true
		all = append(all, d.Decision)
	}
	return all
}

func (d desk) marks() (marks []string) {
	for id := range d.moderated {
		marks = append(marks, d.channels[id].Mark)
	}
	slices.Sort(marks)
	return marks
}
