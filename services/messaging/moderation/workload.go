package moderation

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

const workloadDays = 30

func (s *service) workload(ctx context.Context, c core.Caller, in wire.WorkloadRequest) (wire.WorkloadDays, error) {
	location, err := zone.Find("zone", in.Zone)
	if err != nil {
		return wire.WorkloadDays{}, err
	}
	moderated, err := findModerated(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return wire.WorkloadDays{}, err
	}
	midnights := zone.LastDays(location, workloadDays)
	days, err := postgres.Rows[wire.WorkloadDay](ctx, s.db, "count moderators' work", `
		WITH hidden_reports AS MATERIALIZED (
			SELECT unnest(ARRAY(SELECT at FROM reports WHERE case_id = k.id)) AS at
			FROM cases k WHERE channel_id = ANY (@channels) AND hidden_from(k, @viewer)
		)
		SELECT start, filed.reports - (SELECT count(*) FROM hidden_reports WHERE at >= start AND at < finish) AS reports,
			decided.closed, coalesce(decided.median, 0) AS median_seconds
		FROM unnest(@starts::timestamptz[], @ends::timestamptz[]) days (start, finish),
		LATERAL (
			SELECT coalesce(sum((SELECT count(*) FROM reports WHERE channel_id = channel AND at >= start AND at < finish)), 0) AS reports
			FROM unnest(@channels::text[]) channel
		) filed,
		LATERAL (
			SELECT count(*) AS closed, percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS median
			FROM unnest(@channels::text[]) channel, LATERAL (
				SELECT date_part('epoch', changed_at - opened_at) AS seconds FROM cases k
				WHERE channel_id = channel AND state <> 'open' AND closed_by IS NOT NULL AND changed_at >= start AND changed_at < finish
					AND NOT hidden_from(k, @viewer)
				OFFSET 0
			) closed_cases
		) decided
		ORDER BY start`,
		postgres.Args{"viewer": c.Account, "channels": moderated.Chosen, "starts": midnights[:workloadDays], "ends": midnights[1:]})
	if err != nil {
		return wire.WorkloadDays{}, err
	}
	return wire.WorkloadDays{Days: days}, nil
}
