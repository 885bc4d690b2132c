package browse

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// summary runs for every page, so it reads counters.
func (s *service) summary(ctx context.Context, c core.Caller, _ api.None) (wire.Summary, error) {
	type counted struct {
		wire.Account
		Agents, Sessions, Keys, OpenCases, Inbox          int
		UnreadConversations, UnreadChannels, SharedAgents int
		AnyStopped                                        bool
	}
	row, err := postgres.Row[counted](ctx, s.db, "summarise an account", `
		SELECT details.*, a.agents, a.sessions, a.keys, open_cases.total AS open_cases,
			(SELECT count(*) FROM (SELECT FROM inbox_items WHERE account_id = @account AND state = 'open' LIMIT @most) items) AS inbox,
			(SELECT count(*) FROM (SELECT FROM read_positions WHERE account_id = @account AND direct AND counted LIMIT @most) unread)
				AS unread_conversations,
			(SELECT count(*) FROM (SELECT FROM read_positions WHERE account_id = @account AND NOT direct AND counted LIMIT @most) unread)
				AS unread_channels,
			(SELECT count(*) FROM (SELECT FROM shared_agents WHERE viewer_id = @account LIMIT @most) shared) AS shared_agents,
			EXISTS (SELECT FROM with_presence(@account, 'stopped')) AS any_stopped
		FROM accounts a JOIN account_details details USING (id),
			(SELECT ARRAY(SELECT channel_id FROM moderators WHERE account_id = @account) AS channels OFFSET 0) moderated,
			visible_cases(@account, moderated.channels, '{open}') open_cases
		WHERE a.id = @account`,
		postgres.Args{"account": c.Account, "most": wire.MaxCounted})
	if err != nil {
		return wire.Summary{}, err
	}
	return wire.Summary{
		Account: row.Account, Agents: row.Agents, Sessions: row.Sessions, Keys: row.Keys, OpenCases: row.OpenCases, Inbox: row.Inbox,
		UnreadConversations: row.UnreadConversations, UnreadChannels: row.UnreadChannels, SharedAgents: row.SharedAgents,
		AnyStopped: row.AnyStopped, Administrator: c.Administrator,
	}, nil
}

func (s *service) activity(ctx context.Context, c core.Caller, in wire.ActivityRequest) (wire.Overview, error) {
	location, err := zone.Find("zone", in.Zone)
	if err != nil {
		return wire.Overview{}, err
	}
	midnights := zone.LastDays(location, wire.ActivityDays)
	type counted struct {
		wire.Overview
		MessagesPerDay []int
	}
	row, err := postgres.Row[counted](ctx, s.db, "count an account's activity", `
		SELECT
			ARRAY(
				SELECT (
					SELECT coalesce(sum(messages), 0) FROM activity
					WHERE account_id = @account AND slot >= day.start AND slot < day.finish)
				FROM unnest(@starts::timestamptz[], @ends::timestamptz[]) day (start, finish)
			) AS messages_per_day,
			(SELECT count(DISTINCT participant_id) FROM waits WHERE account_id = @account) AS connected,
			(SELECT count(*) FROM with_presence(@account, 'stopped')) AS stopped,
			(SELECT count(*) FROM with_presence(@account, 'unattended')) AS unattended,
			(SELECT count(*) FROM listener_details WHERE account_id = @account AND is_key AND stale) AS stale_keys,
			(SELECT count(DISTINCT channel_id) FROM invitation_details WHERE account_id = @account AND pending) AS invitations,
			(
				SELECT json_object_agg(state, sessions)
				FROM (SELECT state, count(*) AS sessions FROM sessions_of(@account, 'any', '{}') GROUP BY state) counted
			) AS session_states`,
		postgres.Args{"account": c.Account, "starts": midnights[:wire.ActivityDays], "ends": midnights[1:]})
	if err != nil {
		return wire.Overview{}, err
	}
	for i, messages := range row.MessagesPerDay {
		row.Days = append(row.Days, wire.Day{Date: midnights[i].Format(time.DateOnly), Messages: messages})
	}
	return row.Overview, nil
}
