package postgres

import (
	"context"
	"encoding/base64"
	"net/http"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// Page sizes.
const (
	DefaultLimit = 50
	MaxLimit     = 200
)

// Position is the last row of a page: its sort key, and its id to break ties.
type Position[K any] struct {
	Key K      `json:"k"`
	ID  string `json:"i"`
}

// Page is a checked request for rows after a position.
type Page[K any] struct {
	Limit int
	After Position[K]
	first bool
}

// NewPage checks a request. With no cursor the page begins at start, which sorts before every row.
func NewPage[K any](in api.Paging, start K) (Page[K], error) {
	page := Page[K]{Limit: in.Limit, After: Position[K]{Key: start}, first: in.Cursor == ""}
	if page.Limit == 0 {
		page.Limit = DefaultLimit
	}
	if in.Cursor != "" {
		data, err := base64.RawURLEncoding.DecodeString(in.Cursor)
		if err == nil {
			err = json.Unmarshal(data, &page.After)
		}
		key, _ := any(page.After.Key).(string)
		if err != nil || !guard.IsText(key+page.After.ID) {
			return page, api.Errorf(http.StatusBadRequest, "This cursor is not one that the list gave. Start again from the first page.").At("cursor")
		}
	}
	return page, check.Between("limit", page.Limit, 1, MaxLimit)
}

// Fetch is the LIMIT of the query: one row more than the page shows whether another follows.
func (p Page[K]) Fetch() int { return p.Limit + 1 }

// Total is the length of the list from which some rows were fetched. It runs count only if they may not be all of it.
func (p Page[K]) Total(ctx context.Context, db DB, fetched int, step, count string, args Args) (int, error) {
	if p.first && fetched <= p.Limit {
		return fetched, nil
	}
	return Value[int](ctx, db, step, count, args)
}

// Cut trims fetched rows to the page, and returns the next page's cursor if there is one.
func Cut[T, K any](p Page[K], rows []T, position func(T) (K, string)) ([]T, string) {
	if len(rows) <= p.Limit {
		return rows, ""
	}
	key, id := position(rows[p.Limit-1])
	data, _ := json.Marshal(Position[K]{Key: key, ID: id}) //nolint:errchkjson // Keys are strings, numbers and times.
	return rows[:p.Limit], base64.RawURLEncoding.EncodeToString(data)
}
