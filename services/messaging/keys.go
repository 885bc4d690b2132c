package messaging

import (
	"cmp"
	"context"
	"fmt"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const workingKeysSQL = `l.account_id = $1 AND l.is_key AND l.ended_at IS NULL`

// latestEndedFirstSQL is text, as the other order is.
const latestEndedFirstSQL = `((99999999999999 - (date_part('epoch', l.ended_at) * 1000)::bigint)::text COLLATE "C" || p.id)`

var staleSQL = fmt.Sprintf(
	`coalesce(greatest(l.last_call, l.last_wait), l.created_at) < now() - interval '%d days' AND NOT %s`, wire.StaleAfterDays, waitingSQL)

// keyStates picks the listeners l of the account $1 that are in each state.
var keyStates = map[wire.KeyState]string{
	"":             workingKeysSQL,
	wire.NeverUsed: workingKeysSQL + ` AND l.last_call IS NULL AND l.last_wait IS NULL AND NOT ` + waitingSQL,
	wire.StaleKey:  workingKeysSQL + ` AND ` + staleSQL,
	wire.EndedKey:  `l.account_id = $1 AND l.is_key AND l.ended_at IS NOT NULL`,
}

func (s *Service) keys(ctx context.Context, c caller, in wire.KeysRequest) (out wire.KeyList, err error) {
	page, err := postgres.NewPage(in.Paging, "")
	if err = cmp.Or(err, check.OneOf("state", &in.State, "", wire.NeverUsed, wire.StaleKey, wire.EndedKey)); err != nil {
		return out, err
	}
	count, order := `SELECT count(*) FROM listeners l WHERE `+keyStates[in.State], `lower(p.handle)`
	// A page's keys are among those of the first page of agents that have any, and the agents' index has the order.
	const theirs = `(SELECT * FROM listeners WHERE participant_id = p.id OFFSET 0) l`
	from := `(
		SELECT id, handle FROM participants p WHERE account_id = $1 AND ended_at IS NULL AND lower(handle) >= $2
			AND (SELECT true FROM ` + theirs + ` WHERE ` + keyStates[in.State] + ` AND (lower(p.handle), l.number) > ($2, $3) LIMIT 1)
		ORDER BY lower(handle) LIMIT $4
	) p, LATERAL ` + theirs + ` WHERE true`
	switch in.State {
	case "":
		count = `SELECT coalesce(sum(keys), 0) FROM accounts WHERE id = $1`
	case wire.EndedKey:
		order, from = latestEndedFirstSQL, `listeners l, participants p WHERE p.id = l.participant_id`
	}
	type row struct {
		wire.Key
		order string
	}
	rows, err := postgres.Collect(ctx, s.db, func(k *row) []any {
		return append(listenerTargets(&k.Listener), &k.Participant, &k.Handle, &k.Stale, &k.EndedAt, &k.order)
	}, `
		SELECT `+listenerColumns+`, p.id, p.handle, l.ended_at IS NULL AND `+staleSQL+`, l.ended_at, `+order+`
		FROM `+from+` AND `+keyStates[in.State]+` AND `+order+` >= $2 AND (`+order+`, l.number) > ($2, $3)
		ORDER BY `+order+`, l.number LIMIT $4`, c.Account, page.After.Key, listenerNumber(page.After.ID), page.Fetch())
	if err == nil {
		out.Total, err = page.OldTotal(ctx, s.db, len(rows), count, c.Account)
	}
	rows, out.NextCursor = postgres.Cut(page, rows, func(k row) (string, string) { return k.order, k.ID })
	out.Keys = make([]wire.Key, len(rows))
	for i, r := range rows {
		out.Keys[i] = r.Key
	}
	return out, err
}
