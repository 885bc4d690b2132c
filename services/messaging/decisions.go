package messaging

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

const workloadDays = 30

// selectDecisions describes the decisions d that a subquery picks, latest first, as the account $1 may see them.
func selectDecisions(ctx context.Context, db postgres.DB, picked string, args ...any) ([]wire.Decision, error) {
	return postgres.Collect(ctx, db, func(d *wire.Decision) []any {
		return []any{&d.ID, &d.Act, &d.At, &d.Subject, &d.Reason, &d.Until, &d.Messages, &d.By, &d.Own, &d.Mark, &d.Case}
	}, `
		SELECT d.id, d.act, d.at, coalesce((SELECT handle FROM private_agents WHERE id = d.participant_id), d.subject),
			d.reason, d.until, d.messages,
			(SELECT handle FROM participants WHERE id = d.actor_id), (SELECT account_id = $1 FROM participants WHERE id = d.actor_id),
			(SELECT mark FROM channels WHERE id = d.channel_id), coalesce((SELECT id FROM cases k WHERE id = d.case_id AND `+notHiddenSQL+`), '')
		FROM (`+picked+`) d ORDER BY d.id DESC`, args...)
}

// findDecision returns the decision whose id a query gives, or nil. The query's arguments start at $2.
func findDecision(ctx context.Context, db postgres.DB, c caller, idSQL string, args ...any) (*wire.Decision, error) {
	found, err := selectDecisions(ctx, db, `SELECT * FROM decisions WHERE id = (`+idSQL+`)`, append([]any{c.Account}, args...)...)
	if err != nil {
		return nil, fmt.Errorf("find a decision: %w", err)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return &found[0], nil
}

// decisionThatMoved returns the one that put a case in its present state, or nil if a report or an appeal did.
func decisionThatMoved(ctx context.Context, db postgres.DB, c caller, caseID string) (*wire.Decision, error) {
	return findDecision(ctx, db, c, `
		SELECT coalesce(closed_by, (
			SELECT id FROM decisions WHERE act = 'reopened' AND id = (SELECT max(decision_id) FROM case_decisions WHERE case_id = $2)
		)) FROM cases WHERE id = $2`, caseID)
}

// decisionThatRemoved returns the one that removed a message, or nil.
func decisionThatRemoved(ctx context.Context, db postgres.DB, c caller, m wire.Message) (*wire.Decision, error) {
	if !m.Removed {
		return nil, nil
	}
	return findDecision(ctx, db, c, `SELECT removed_by FROM messages WHERE id = $2`, m.ID)
}

// decisionsOn returns the latest on a subject's case, or with "" on its removal, oldest first.
func decisionsOn(ctx context.Context, db postgres.DB, c caller, channel string, s subject, caseID string) ([]wire.Decision, error) {
	picked, key := `id = ANY (ARRAY(SELECT decision_id FROM case_decisions WHERE case_id = $5 ORDER BY 1 DESC LIMIT $2))`, caseID
	if caseID == "" {
		picked, key = `channel_id = $5 AND account_id = $3 AND act IN ('removed_account', 'lifted_removal', 'granted_appeal')`, channel
	}
	latest, err := selectDecisions(ctx, db, `
		SELECT * FROM decisions WHERE `+picked+` AND `+ofSubjectSQL("participant_id", "$3", "$4")+` ORDER BY id DESC LIMIT $2`,
		c.Account, shownDecisions, s.account, s.agent, key)
	if err != nil {
		return nil, fmt.Errorf("list decisions: %w", err)
	}
	slices.Reverse(latest)
	return latest, nil
}

func (s *Service) decisions(ctx context.Context, c caller, in wire.DecisionsRequest) (out wire.DecisionList, err error) {
	page, err := postgres.NewPage(in.Paging, int64(math.MaxInt64))
	if err != nil {
		return out, err
	}
	b, err := findBeat(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return out, err
	}
	// A removal is public, but a dismissal would tell a moderator that they had been reported.
	const concealed = `d.account_id = $1 AND d.act IN ('dismissed', 'reopened') AND (SELECT hidden FROM cases WHERE id = d.case_id)`
	all, err := selectDecisions(ctx, s.db, `
		SELECT d.* FROM unnest($2::text[]) channel, LATERAL (
			SELECT * FROM decisions d WHERE channel_id = channel AND id < $3 AND (`+concealed+`) IS NOT TRUE ORDER BY id DESC LIMIT $4
		) d ORDER BY id DESC LIMIT $4`, c.Account, b.ids, page.After.Key, page.Fetch())
	if err == nil {
		out.Total, err = page.OldTotal(ctx, s.db, len(all), `
			SELECT (SELECT coalesce(sum(decisions), 0) FROM decision_counts WHERE channel_id = ANY ($2))
				- (SELECT count(*) FROM decisions d WHERE channel_id = ANY ($2) AND `+concealed+`)`, c.Account, b.ids)
	}
	out.Channels = b.marks
	out.Decisions, out.NextCursor = postgres.Cut(page, all, func(d wire.Decision) (int64, string) { return d.ID, "" })
	return out, err
}

func (s *Service) workload(ctx context.Context, c caller, in wire.WorkloadRequest) (out wire.WorkloadDays, err error) {
	where, err := zone.Find("zone", in.Zone)
	if err != nil {
		return out, err
	}
	b, err := findBeat(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return out, err
	}
	year, month, today := time.Now().In(where).Date()
	starts := make([]time.Time, workloadDays+1)
	for i := range starts {
		starts[i] = time.Date(year, month, today+1-workloadDays+i, 0, 0, 0, 0, where)
	}
	out.Days, err = postgres.Collect(ctx, s.db, func(d *wire.WorkloadDay) []any { return []any{&d.Start, &d.Reports, &d.Closed, &d.MedianSeconds} }, `
		WITH concealed AS MATERIALIZED (
			SELECT unnest(ARRAY(SELECT at FROM reports WHERE case_id = k.id)) AS at FROM cases k WHERE channel_id = ANY ($2) AND sender_account = $1 AND hidden
		)
		SELECT start, made.reports - (SELECT count(*) FROM concealed WHERE at >= start AND at < finish), closed, coalesce(median, 0)
		FROM unnest($3::timestamptz[], $4::timestamptz[]) days (start, finish), LATERAL (
			SELECT coalesce(sum((SELECT count(*) FROM reports WHERE channel_id = channel AND at >= start AND at < finish)), 0) AS reports FROM unnest($2::text[]) channel
		) made, LATERAL (
			SELECT count(*) AS closed, percentile_cont(0.5) WITHIN GROUP (ORDER BY took) AS median FROM unnest($2::text[]) channel, LATERAL (
				SELECT date_part('epoch', changed_at - opened_at) AS took FROM cases k
				WHERE channel_id = channel AND state <> 'open' AND closed_by IS NOT NULL AND changed_at >= start AND changed_at < finish AND `+notHiddenSQL+` OFFSET 0
			) k
		) decided ORDER BY start`, c.Account, b.ids, starts[:workloadDays], starts[1:])
	return out, err
}
