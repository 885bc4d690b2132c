package postgres

import (
	"cmp"
	"context"
	"encoding/base64"
	"math"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// Page sizes.
const (
	DefaultLimit = 50
	MaxLimit     = api.MaxPage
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
	page := Page[K]{Limit: cmp.Or(in.Limit, DefaultLimit), After: Position[K]{Key: start}, first: in.Cursor == ""}
	if in.Cursor != "" {
		after, ok := decodeCursor[K](in.Cursor)
		if !ok {
			return Page[K]{}, api.Invalid("cursor", "This cursor is not one that the list gave. Start again from the first page.")
		}
		page.After = after
	}
	if err := check.Between("limit", page.Limit, 1, MaxLimit); err != nil {
		return Page[K]{}, err
	}
	return page, nil
}

// NewPageOrAll is NewPage for a list that is answered whole when no page is asked for.
func NewPageOrAll[K any](in api.Paging, start K) (Page[K], error) {
	if in == (api.Paging{}) {
		return Page[K]{Limit: math.MaxInt32, After: Position[K]{Key: start}, first: true}, nil
	}
	return NewPage(in, start)
}

func decodeCursor[K any](cursor string) (position Position[K], ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return position, false
	}
	if err := json.Unmarshal(data, &position); err != nil {
		return position, false
	}
	textKey, _ := any(position.Key).(string)
	return position, guard.IsText(textKey + position.ID)
}

// Fetch is the LIMIT of the query: one row more than the page shows whether another follows.
func (p Page[K]) Fetch() int { return p.Limit + 1 }

// HoldsAll reports whether so many fetched rows are certainly the whole list.
func (p Page[K]) HoldsAll(fetched int) bool { return p.first && fetched <= p.Limit }

// Total is the length of the list from which some rows were fetched. It runs count only if they may not be all of it.
func (p Page[K]) Total(ctx context.Context, db DB, fetched int, step, count string, args Args) (int, error) {
	if p.HoldsAll(fetched) {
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
