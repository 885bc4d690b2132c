package browse

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// sortedKey is a key with its place in a list, which is text in either order.
type sortedKey struct {
	wire.Key
	SortKey string
}

// A page's keys are among those of the first page of agents that have any, and the agents' index has the order.
const workingKeysSQL = `
	SELECT l.id, l.kind, l.label, l.created_at, l.last_call, l.last_wait, l.waiting, l.stale,
		p.id AS participant, p.handle, lower(p.handle) AS sort_key
	FROM (
		SELECT id, handle FROM participants p
		WHERE account_id = @account AND ended_at IS NULL AND lower(handle) >= @after AND (
			SELECT true FROM listener_details l
			WHERE l.participant_id = p.id AND key_is(@state, l.is_key, l.ended_at, l.never_used, l.stale)
				AND (lower(p.handle), l.number) > (@after, @after_number)
			LIMIT 1)
		ORDER BY lower(handle) LIMIT @limit
	) p
	CROSS JOIN LATERAL (
		SELECT * FROM listener_details l
		WHERE l.participant_id = p.id AND key_is(@state, l.is_key, l.ended_at, l.never_used, l.stale) OFFSET 0
	) l
	WHERE (lower(p.handle), l.number) > (@after, @after_number)
	ORDER BY lower(p.handle), l.number LIMIT @limit`

// Ended keys run from the latest, so their sort key counts down to the time that each ended.
const endedKeysSQL = `
	SELECT l.id, l.kind, l.label, l.created_at, l.last_call, l.last_wait, l.waiting, l.ended_at, l.participant_id AS participant,
		(SELECT handle FROM participants WHERE id = l.participant_id) AS handle, sort_key
	FROM listener_details l,
		LATERAL (SELECT 99999999999999 - (date_part('epoch', l.ended_at) * 1000)::bigint AS countdown) ended,
		LATERAL (SELECT countdown::text COLLATE "C" || l.participant_id AS sort_key) sorted
	WHERE l.account_id = @account AND l.is_key AND l.ended_at IS NOT NULL AND (sort_key, l.number) > (@after, @after_number)
	ORDER BY sort_key, l.number LIMIT @limit`

func (s *service) keys(ctx context.Context, c core.Caller, in wire.KeysRequest) (wire.KeyList, error) {
	page, err := postgres.NewPage(in.Paging, "")
	if err != nil {
		return wire.KeyList{}, err
	}
	if err := check.OneOf("state", &in.State, "", wire.NeverUsed, wire.StaleKey, wire.EndedKey); err != nil {
		return wire.KeyList{}, err
	}
	keys, err := listKeys(ctx, s.db, c.Account, in.State, page)
	if err != nil {
		return wire.KeyList{}, err
	}
	var out wire.KeyList
	out.Total, err = countKeys(ctx, s.db, c.Account, in.State, page, len(keys))
	if err != nil {
		return wire.KeyList{}, err
	}
	keys, out.NextCursor = postgres.Cut(page, keys, func(key sortedKey) (string, string) { return key.SortKey, key.ID })
	out.Keys = make([]wire.Key, len(keys))
	for i, key := range keys {
		out.Keys[i] = key.Key
	}
	return out, nil
}

func listKeys(ctx context.Context, db postgres.DB, account string, state wire.KeyState, page postgres.Page[string]) ([]sortedKey, error) {
	args := postgres.Args{
		"account": account, "after": page.After.Key, "after_number": core.ListenerNumber(page.After.ID), "limit": page.Fetch(),
	}
	if state == wire.EndedKey {
		return postgres.Rows[sortedKey](ctx, db, "list ended keys", endedKeysSQL, args)
	}
	return postgres.Rows[sortedKey](ctx, db, "list keys", workingKeysSQL, postgres.With(args, postgres.Args{"state": state}))
}

func countKeys(
	ctx context.Context, db postgres.DB, account string, state wire.KeyState, page postgres.Page[string], fetched int,
) (int, error) {
	switch state {
	case "":
		return page.Total(ctx, db, fetched, "count keys", `
			SELECT keys FROM accounts WHERE id = @account`,
			postgres.Args{"account": account})
	case wire.EndedKey:
		return page.Total(ctx, db, fetched, "count ended keys", `
			SELECT count(*) FROM listeners WHERE account_id = @account AND is_key AND ended_at IS NOT NULL`,
			postgres.Args{"account": account})
	}
	return page.Total(ctx, db, fetched, "count keys in a state", `
		SELECT count(*) FROM listener_details WHERE account_id = @account AND key_is(@state, is_key, ended_at, never_used, stale)`,
		postgres.Args{"account": account, "state": state})
}
