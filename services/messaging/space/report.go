package space

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// accountsRows is an account's rows of space_used, with the changes that have yet to be added to them.
const accountsRows = `(
	SELECT sender_id, channel_id, guest, messages, bytes FROM space_used WHERE account_id = @account
	UNION ALL SELECT sender_id, channel_id, guest, messages, bytes FROM space_changes WHERE account_id = @account) counted`

// Report says what an account uses, and who of its own uses most.
func (m *Meter) Report(ctx context.Context, account string) (wire.Space, error) {
	now, err := m.usedBy(ctx, account)
	if err != nil {
		return wire.Space{}, err
	}
	out := wire.Space{
		Own:    wire.Allowance{Used: now.Own, Limit: m.quota},
		Guests: wire.Allowance{Used: now.Guests, Limit: m.quota / guestsPart},
	}
	batch, args := &pgx.Batch{}, postgres.Args{"account": account, "limit": wire.MaxSpaceRows}
	postgres.Queue(batch, &out.Senders, "list the largest senders", `
		SELECT p.id, p.handle, p.kind, p.ended_at IS NOT NULL AS ended, largest.messages, largest.bytes FROM (
			SELECT sender_id, sum(messages)::bigint AS messages, sum(bytes)::bigint AS bytes FROM `+accountsRows+`
			WHERE NOT guest GROUP BY 1 HAVING sum(messages) > 0 ORDER BY 3 DESC, 1 LIMIT @limit
		) largest CROSS JOIN LATERAL (SELECT * FROM participants WHERE id = sender_id OFFSET 0) p
		ORDER BY largest.bytes DESC, p.id`, args)
	postgres.Queue(batch, &out.Conversations, "list the largest conversations", `
		SELECT c.id AS channel, c.kind = 'direct' AS direct, largest.messages, largest.bytes,
			(SELECT title FROM channel_title(@account, c.id)) AS name
		FROM (
			SELECT channel_id, sum(messages)::bigint AS messages, sum(bytes)::bigint AS bytes FROM `+accountsRows+`
			GROUP BY 1 HAVING sum(messages) > 0 ORDER BY 3 DESC, 1 LIMIT @limit
		) largest CROSS JOIN LATERAL (SELECT * FROM channels WHERE id = channel_id OFFSET 0) c
		WHERE c.kind <> 'deleted' AND NOT coalesce(@account = ANY (c.deleted_by), false)
		ORDER BY largest.bytes DESC, c.id`, args)
	if err := postgres.Send(ctx, m.db, "report an account's space", batch); err != nil {
		return wire.Space{}, err
	}
	if m.disk == nil {
		return out, nil
	}
	usage, err := m.disk.Usage()
	if err != nil {
		return wire.Space{}, err
	}
	out.Disk = &wire.Disk{Room: max(0, usage.Free-usage.Reserve), Reserve: usage.Reserve}
	return out, nil
}
