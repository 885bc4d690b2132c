package messaging

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
)

func (s *Service) summary(ctx context.Context, c caller, _ api.None) (out wire.Summary, err error) {
	if out.Account, err = s.account(ctx, c); err != nil {
		return out, err
	}
	err = s.db.QueryRow(ctx, `
		SELECT p.agents, p.sessions, k.keys, k.stale,
			(SELECT count(DISTINCT participant_id) FROM waits WHERE account_id = $1), (`+openCasesSQL+`)
		FROM (SELECT count(*) FILTER (WHERE kind = 'standing') AS agents, count(*) FILTER (WHERE kind = 'session') AS sessions
			FROM participants WHERE account_id = $1 AND ended_at IS NULL) p,
		(SELECT count(*) AS keys, count(*) FILTER (WHERE `+staleSQL+`) AS stale FROM listeners l WHERE `+keysOfAccountSQL+`) k`, c.Account,
	).Scan(&out.Agents, &out.Sessions, &out.Keys, &out.StaleKeys, &out.Connected, &out.OpenCases)
	return out, err
}
