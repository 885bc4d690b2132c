package messaging

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// How much of each list a case or a dossier shows.
const (
	shownRemarks   = 500
	shownAgents    = 20
	shownOthers    = 5
	shownDecisions = 50
	shownRecent    = 200
)

func (s *Service) dossier(ctx context.Context, c caller, in wire.DossierRequest) (d wire.Dossier, err error) {
	if in.Removal != "" {
		return s.removalDossier(ctx, c, in.Removal)
	}
	since, err := check.Time("since", in.Since)
	if err != nil {
		return d, err
	}
	if err := check.Between("through", in.Through, 0, math.MaxInt64); err != nil {
		return d, err
	}
	p, err := s.place(ctx, c, wire.ChannelRequest{Channel: in.Channel})
	if err != nil {
		return d, err
	}
	if err := mustModerate(ctx, s.db, c, p); err != nil {
		return d, err
	}
	m, sender, err := findSaid(ctx, s.db, p, in.Message)
	if err != nil {
		return d, err
	}
	d.Channel, d.Message = p.ID, &m
	err = s.db.QueryRow(ctx, `SELECT id, version FROM cases k WHERE message_id = $2 AND `+notHiddenSQL, c.Account, m.ID).
		Scan(&d.Seen.Case, &d.Seen.Version)
	if err = postgres.IfMissing(err, nil); err != nil {
		return d, fmt.Errorf("find a message's case: %w", err)
	}
	if err = fillDossier(ctx, s.db, c, sender, &d); err != nil || since == nil {
		return d, err
	}
	f := flood{channel: p.ID, subject: sender.subject(), since: *since, through: cmp.Or(in.Through, math.MaxInt64)}
	d.Recent, d.RecentCount, err = f.find(ctx, s.db, excerpt(messageColumns), shownRecent)
	return d, err
}

func (s *Service) removalDossier(ctx context.Context, c caller, removal string) (d wire.Dossier, err error) {
	var named party
	err = s.db.QueryRow(ctx, `
		SELECT `+partyColumns+`, r.channel_id FROM removals r JOIN participants p ON p.id = r.participant_id
		WHERE r.id = $2 AND r.channel_id IN (`+moderatedSQL+`)`, c.Account, removal).Scan(append(named.targets(), &d.Channel)...)
	if err != nil {
		return d, postgres.IfMissing(err, errNoRemoval)
	}
	err = fillDossier(ctx, s.db, c, named, &d)
	return d, err
}

// fillDossier completes a dossier that has its channel, and any message and case.
// Versions are read before what they stand for, so that a change in between makes an act stale and never blind.
func fillDossier(ctx context.Context, db postgres.DB, c caller, about party, d *wire.Dossier) error {
	s := about.subject()
	var owner string
	err := db.QueryRow(ctx, `
		SELECT `+accountNameSQL("$1", "$4")+`, mark, owner_id, (`+removalVersionSQL+`),
			(SELECT count(*) FROM members WHERE channel_id = $1 AND account_id = $2 AND `+ofSubjectSQL("participant_id", "$2", "$3")+`)
		FROM channels WHERE id = $1`, d.Channel, s.account, s.agent, about.id).Scan(&d.Account, &d.Mark, &owner, &d.RemovalVersion, &d.Members)
	if err != nil {
		return fmt.Errorf("read how an account stands: %w", err)
	}
	d.Participant, d.Removable = about.id, s.account != owner && s.account != c.Account
	if s.agent != "" {
		d.Agent = about.handle
	}
	if d.Seen.Case == "" {
		d.Seen.Version = d.RemovalVersion
	}
	if d.OpenCases, err = countOpenCases(ctx, db, c.Account, d.Channel, s); err != nil {
		return err
	}
	// An alias holds in one channel, so nothing of another is listed under it.
	d.Removals, err = selectRemovals(ctx, db, forModerators, `
		r.account_id = $2 AND `+ofSubjectSQL("r.participant_id", "$2", "$3")+` AND `+currentSQL+`
		AND r.channel_id IN (`+moderatedSQL+`) AND ($3 = '' OR r.channel_id = $4) ORDER BY `+longestFirstSQL,
		c.Account, s.account, s.agent, d.Channel)
	if err != nil {
		return err
	}
	if d.Decisions, err = decisionsOn(ctx, db, c, d.Channel, s, d.Seen.Case); err != nil || d.Message == nil {
		return err
	}
	d.RemovedBy, err = decisionThatRemoved(ctx, db, c, *d.Message)
	return err
}

func describeCase(ctx context.Context, db postgres.DB, c caller, k wire.Case) (*wire.CaseDetail, error) {
	d := &wire.CaseDetail{Dossier: wire.Dossier{Channel: k.Channel, Seen: wire.Seen{Case: k.ID, Version: k.Version}}}
	sender, message, err := caseSender(ctx, db, k.ID)
	if err != nil {
		return nil, err
	}
	if k.Appeals != "" {
		d.Appealed, err = findRemoval(ctx, db, forModerators, `r.id = $1`, k.Appeals)
	} else {
		d.Message = &wire.Message{}
		*d.Message, err = findMessage(ctx, db, "case", k.Channel, message)
	}
	if err != nil {
		return nil, err
	}
	if err := fillDossier(ctx, db, c, sender, &d.Dossier); err != nil {
		return nil, err
	}
	remarks := func(table, author string) ([]wire.Remark, error) {
		latest, err := postgres.Collect(ctx, db, func(r *wire.Remark) []any { return []any{&r.By, &r.Note, &r.At} }, `
			SELECT (SELECT handle FROM participants WHERE id = `+author+`), note, at FROM `+table+` WHERE case_id = $1 ORDER BY at DESC LIMIT $2`, k.ID, shownRemarks)
		slices.Reverse(latest)
		return latest, err
	}
	if d.Reports, err = remarks("reports", "reporter_id"); err != nil {
		return nil, err
	}
	if d.Notes, err = remarks("case_notes", "author_id"); err != nil {
		return nil, err
	}
	filter := caseFilter{viewer: c.Account, channels: []string{k.Channel}, state: wire.CaseAll}.of(sender.subject())
	if d.Agents = []string{}; sender.namesOwner {
		if d.Agents, err = knownAgents(ctx, db, k, sender.account); err != nil {
			return nil, err
		}
		b, err := findBeat(ctx, db, c.Account, "")
		if err != nil {
			return nil, err
		}
		filter.channels = b.ids
	}
	others, err := listCases(ctx, db, filter, wire.NewestFirst, api.Paging{Limit: shownOthers + 1})
	if err != nil {
		return nil, err
	}
	d.Others, d.OtherCount = []wire.CaseLine{}, others.Total-1
	for _, other := range others.Cases {
		if other.ID != k.ID && len(d.Others) < shownOthers {
			d.Others = append(d.Others, other.CaseLine)
		}
	}
	return d, nil
}

// knownAgents lists those of an account's agents, besides a case's sender, that anyone in its channel could tell are the account's.
func knownAgents(ctx context.Context, db postgres.DB, k wire.Case, account string) ([]string, error) {
	return postgres.Collect(ctx, db, postgres.Column[string], `
		SELECT handle FROM participants WHERE account_id = $1 AND ended_at IS NULL AND kind <> 'human' AND handle <> $3
			AND id NOT IN (SELECT id FROM private_agents WHERE account_id = $1)
			AND (visibility = 'public' OR id IN (SELECT participant_id FROM members WHERE channel_id = $2 AND account_id = $1))
		ORDER BY lower(handle) LIMIT $4`, account, k.Channel, k.Sender, shownAgents)
}
