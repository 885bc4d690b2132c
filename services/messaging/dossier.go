package messaging

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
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
		err = s.db.QueryRow(ctx, `SELECT channel_id, participant_id FROM removals WHERE id = $2 AND channel_id IN (`+moderatedSQL+`)`,
			c.Account, in.Removal).Scan(&d.Channel, &d.Participant)
		if err == nil {
			_, err = fillDossier(ctx, s.db, c, &d)
		}
		return d, postgres.IfMissing(err, errNoRemoval)
	}
	since, err := check.Time("since", in.Since)
	if err != nil {
		return d, err
	}
	p, err := s.place(ctx, c, wire.ChannelRequest{Channel: in.Channel})
	if err == nil {
		err = mustModerate(ctx, s.db, c, p)
	}
	if err != nil {
		return d, err
	}
	m, sender, err := findSaid(ctx, s.db, p, in.Message)
	if err != nil {
		return d, err
	}
	d.Channel, d.Participant, d.Message = p.ID, sender.id, &m
	err = s.db.QueryRow(ctx, `SELECT id, version FROM cases k WHERE message_id = $2 AND `+notHiddenSQL, c.Account, m.ID).Scan(&d.Seen.Case, &d.Seen.Version)
	if err = postgres.IfMissing(err, nil); err != nil {
		return d, err
	}
	if _, err = fillDossier(ctx, s.db, c, &d); err != nil || since == nil {
		return d, err
	}
	d.Recent, d.RecentCount, err = findFlood(ctx, s.db, excerpt(messageColumns), p.ID, sender.account, *since, cmp.Or(in.Through, math.MaxInt64), shownRecent)
	return d, err
}

// fillDossier completes a dossier that has its channel, its participant and any case. It returns the account's id.
// Versions are read before what they stand for, so that a change in between makes an act stale and never blind.
func fillDossier(ctx context.Context, db postgres.DB, c caller, d *wire.Dossier) (account string, err error) {
	var owner string
	err = db.QueryRow(ctx, `
		SELECT a.id, a.handle, c.mark, c.owner_id, (`+removalVersionSQL("c.id", "a.id")+`),
			(SELECT count(*) FROM members WHERE channel_id = c.id AND account_id = a.id),
			coalesce((SELECT cases - CASE a.id WHEN $1 THEN hidden ELSE 0 END FROM case_counts WHERE channel_id = c.id AND account_id = a.id AND state = 'open'), 0)
		FROM participants p JOIN accounts a ON a.id = p.account_id, channels c WHERE c.id = $2 AND p.id = $3`, c.Account, d.Channel, d.Participant,
	).Scan(&account, &d.Account, &d.Mark, &owner, &d.RemovalVersion, &d.Members, &d.OpenCases)
	if err != nil {
		return "", err
	}
	d.Removable = account != owner && account != c.Account
	if d.Seen.Case == "" {
		d.Seen.Version = d.RemovalVersion
	}
	d.Removals, err = selectRemovals(ctx, db, `r.account_id = $2 AND r.channel_id IN (`+moderatedSQL+`) AND `+currentSQL+` ORDER BY r.at`, c.Account, account)
	if err == nil {
		d.Decisions, err = decisionsOn(ctx, db, c, d.Channel, account, d.Seen.Case)
	}
	return account, err
}

func describeCase(ctx context.Context, db postgres.DB, c caller, k wire.Case) (*wire.CaseDetail, error) {
	d := &wire.CaseDetail{Dossier: wire.Dossier{Channel: k.Channel, Seen: wire.Seen{Case: k.ID, Version: k.Version}}}
	var message string
	err := db.QueryRow(ctx, `SELECT sender_id, coalesce(message_id, '') FROM cases WHERE id = $1`, k.ID).Scan(&d.Participant, &message)
	if err != nil {
		return nil, err
	}
	if k.Appeals != "" {
		d.Appealed, err = findRemoval(ctx, db, `r.id = $1`, k.Appeals)
	} else {
		d.Message = &wire.Message{}
		*d.Message, err = findMessage(ctx, db, "case", k.Channel, message)
	}
	if err != nil {
		return nil, err
	}
	account, err := fillDossier(ctx, db, c, &d.Dossier)
	if err != nil {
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
	d.Agents, err = postgres.Collect(ctx, db, postgres.Column[string], `
		SELECT handle FROM participants p WHERE account_id = $1 AND ended_at IS NULL AND kind <> 'human' AND id <> $3
			AND (id IN (SELECT participant_id FROM members WHERE channel_id = $2 AND account_id = $1) OR visibility = 'public' AND (NOT global OR owner_visibility = 'public'))
		ORDER BY lower(handle) LIMIT $4`, account, k.Channel, d.Participant, shownAgents)
	if err != nil {
		return nil, err
	}
	b, err := findBeat(ctx, db, c.Account, "")
	if err != nil {
		return nil, err
	}
	others, err := listCases(ctx, db, c.Account, b.ids, wire.CasesRequest{State: wire.CaseAll, Sender: k.Account, Order: wire.NewestFirst, Paging: api.Paging{Limit: shownOthers + 1}})
	d.Others, d.OtherCount = []wire.CaseLine{}, others.Total-1
	for _, other := range others.Cases {
		if other.ID != k.ID && len(d.Others) < shownOthers {
			d.Others = append(d.Others, other.CaseLine)
		}
	}
	return d, err
}
