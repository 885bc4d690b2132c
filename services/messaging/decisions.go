package messaging

import (
	"context"
	"math"
	"slices"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/zone"
)

const workloadDays = 30

// selectDecisions describes the decisions d that a subquery picks, latest first, as the account $1 may see them.
func selectDecisions(ctx context.Context, db postgres.DB, picked string, args ...any) ([]wire.Decision, error) {
	return postgres.Collect(ctx, db, func(d *wire.Decision) []any {
		return []any{&d.ID, &d.Act, &d.At, &d.Subject, &d.Reason, &d.Until, &d.Messages, &d.By, &d.Mark, &d.Case}
	}, `
		SELECT d.id, d.act, d.at, d.subject, d.reason, d.until, d.messages, (SELECT handle FROM participants WHERE id = d.actor_id),
			(SELECT mark FROM channels WHERE id = d.channel_id), coalesce((SELECT id FROM cases k WHERE id = d.case_id AND `+notHiddenSQL+`), '')
		FROM (`+picked+`) d ORDER BY d.id DESC`, args...)
}

// decisionsOn returns the latest on a case, or with "" on an account's removal, oldest first.
func decisionsOn(ctx context.Context, db postgres.DB, c caller, channel, account, caseID string) ([]wire.Decision, error) {
	picked := `SELECT * FROM decisions WHERE id = ANY (ARRAY(SELECT decision_id FROM case_decisions WHERE case_id = $3 ORDER BY 1 DESC LIMIT $2))`
	args := []any{c.Account, shownDecisions, caseID}
	if caseID == "" {
		picked = `SELECT * FROM decisions WHERE channel_id = $3 AND account_id = $4 AND act IN ('removed_account', 'lifted_removal', 'granted_appeal') ORDER BY id DESC LIMIT $2`
		args = append(args[:2], channel, account)
	}
	latest, err := selectDecisions(ctx, db, picked, args...)
	slices.Reverse(latest)
	return latest, err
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
		out.Total, err = page.Total(ctx, s.db, len(all), `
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
