package messaging

import (
	"context"
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const keysOfAccountSQL = `l.account_id = $1 AND l.is_key AND l.ended_at IS NULL`

var staleSQL = fmt.Sprintf(`coalesce(l.last_call, l.created_at) < now() - interval '%d days'`, wire.StaleAfterDays)

func (s *Service) keys(ctx context.Context, c caller, in wire.KeysRequest) (out wire.KeyList, err error) {
	page, err := postgres.NewPage(in.Paging, "")
	if err != nil {
		return out, err
	}
	matching := keysOfAccountSQL + ` AND (NOT $2 OR ` + staleSQL + `)`
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM listeners l WHERE `+matching, c.Account, in.Stale).Scan(&out.Total); err != nil {
		return out, err
	}
	keys, err := postgres.Collect(ctx, s.db, func(k *wire.Key) []any {
		return append(listenerTargets(&k.Listener), &k.Participant, &k.Handle, &k.Stale)
	}, `
		SELECT `+listenerColumns+`, p.id, p.handle, `+staleSQL+`
		FROM participants p JOIN listeners l ON l.participant_id = p.id
		WHERE p.account_id = $1 AND p.ended_at IS NULL AND `+matching+`
			AND lower(p.handle) >= $3 AND (lower(p.handle), l.number) > ($3, $4)
		ORDER BY lower(p.handle), l.number LIMIT $5`,
		c.Account, in.Stale, page.After.Key, listenerNumber(page.After.ID), page.Fetch())
	out.Keys, out.NextCursor = postgres.Cut(page, keys, func(k wire.Key) (string, string) { return strings.ToLower(k.Handle), k.ID })
	return out, err
}
