package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) loops(ctx context.Context, c Caller, _ api.None) (wire.LoopList, error) {
	var out wire.LoopList
	batch := &pgx.Batch{}
	postgres.Queue(batch, &out.Paused, "list paused loops", `
		SELECT own.id, seen.at, seen.channel, seen.direct, seen.mark, seen.paused, seen.others
		FROM (SELECT DISTINCT loop_id AS id FROM loop_sides WHERE account_id = @account AND paused ORDER BY 1 DESC LIMIT @limit) own,
			loop_as_seen(@account, own.id) seen
		ORDER BY seen.at DESC`,
		postgres.Args{"account": c.Account, "limit": wire.MaxLoopsListed})
	postgres.Queue(batch, &out.Allowed, "list allowances", `
		SELECT c.id AS channel, c.kind = 'direct' AS direct, CASE WHEN c.kind = 'direct' THEN '' ELSE c.mark END AS mark, a.at,
			ARRAY(
				SELECT (SELECT handle FROM participants WHERE id = m.participant_id) FROM members m
				WHERE c.kind = 'direct' AND m.channel_id = c.id ORDER BY 1
			) AS "between"
		FROM loop_allowances a CROSS JOIN LATERAL (SELECT id, kind, mark FROM channels WHERE id = a.channel_id OFFSET 0) c
		WHERE a.account_id = @account ORDER BY a.at DESC`,
		postgres.Args{"account": c.Account})
	if err := postgres.Send(ctx, s.db, "list loops", batch); err != nil {
		return wire.LoopList{}, err
	}
	return out, nil
}

// QueueLoopStanding adds to a batch the reading of who is paused in a channel.
func QueueLoopStanding(batch *pgx.Batch, into *wire.LoopStanding, account, channel string) {
	batch.Queue(`SELECT * FROM loop_standing(@account, @channel)`, postgres.Args{"account": account, "channel": channel}).
		QueryRow(func(row pgx.Row) error { return row.Scan(&into.PausedLoop, &into.OthersPaused) })
}
