package inbox

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// place is where an item stands in the list.
type place struct {
	Priority int32     `json:"p"`
	At       time.Time `json:"t"`
}

type listedItem struct {
	api.InboxItem
	Priority int32
}

func (s *Service) list(ctx context.Context, c core.Caller, in wire.InboxListRequest) (wire.InboxPage, error) {
	state, err := checkState(cmp.Or(in.State, api.InboxOpen))
	if err != nil {
		return wire.InboxPage{}, err
	}
	page, err := postgres.NewPage(in.Paging, place{Priority: math.MaxInt32})
	if err != nil {
		return wire.InboxPage{}, err
	}
	if id := cleanID(in.Item); id != "" {
		return s.find(ctx, c.Account, id)
	}
	rows, err := postgres.Rows[listedItem](ctx, s.db, "list the inbox", `
		SELECT id, kind, subject, state, at, urgent, stranger, snoozed_until, priority FROM inbox_items
		WHERE account_id = @account AND state = @state AND (priority, at, id) < (@priority, @at, @id)
		ORDER BY priority DESC, at DESC, id DESC LIMIT @limit`,
		postgres.Args{
			"account": c.Account, "state": state, "limit": page.Fetch(),
			"priority": page.After.Key.Priority, "at": page.After.Key.At, "id": page.After.ID,
		})
	if err != nil {
		return wire.InboxPage{}, err
	}
	rows, cursor := postgres.Cut(page, rows, func(row listedItem) (place, string) { return place{row.Priority, row.At}, row.ID })
	items := make([]api.InboxItem, len(rows))
	for i, row := range rows {
		items[i] = row.InboxItem
	}
	if in.Brief {
		return wire.InboxPage{Items: items, NextCursor: cursor}, nil
	}
	items, err = s.Describe(ctx, c.Account, items, api.InboxExcerpt)
	if err != nil {
		return wire.InboxPage{}, err
	}
	return wire.InboxPage{Items: items, NextCursor: cursor}, nil
}

func (s *Service) find(ctx context.Context, account, id string) (wire.InboxPage, error) {
	items, err := postgres.Rows[api.InboxItem](ctx, s.db, "find an inbox item", `
		SELECT id, kind, subject, state, at, urgent, stranger, snoozed_until FROM inbox_items WHERE account_id = @account AND id = @id`,
		postgres.Args{"account": account, "id": id})
	if err != nil {
		return wire.InboxPage{}, err
	}
	items, err = s.Describe(ctx, account, items, wire.MaxText)
	if err != nil {
		return wire.InboxPage{}, err
	}
	return wire.InboxPage{Items: items}, nil
}

func cleanID(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

func checkState(typed api.InboxState) (api.InboxState, error) {
	state := api.InboxState(cleanID(string(typed)))
	if !slices.Contains([]api.InboxState{api.InboxOpen, api.InboxSnoozed, api.InboxDone}, state) {
		return "", api.Invalid("state", "The state is open, snoozed or done.")
	}
	return state, nil
}
