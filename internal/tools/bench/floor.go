package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// The floors use pgx directly, with numbered arguments: they are the least that the work can cost, and so pay for no helper.

const sendFloor = "floor: a bare send"

// floorSizes are in kB of HTML.
var floorSizes = []int{1, 4, 8, 16, 32, 64, 128}

// pageFloors are bare pages from the smallest up, each with the number of rows that fills its size.
func (f *fixture) pageFloors(s *script) (floors []target) {
	const sample = 50
	bare := func(rows int) string { return fmt.Sprint(f.bare.URL, "/", rows) }
	sampled := max(1, len(openPage(s, f.browser, bare(sample)).Body))
	for _, kB := range floorSizes {
		floors = append(floors, page(s, f.browser, fmt.Sprintf("floor: a bare page of %d kB", kB), bare(1000*kB*sample/sampled)))
	}
	return floors
}

// floorFor names the largest floor that is no larger than a page, or else the smallest.
func floorFor(page target, floors []target) string {
	name := floors[0].name
	for _, floor := range floors {
		if floor.bytes <= page.bytes {
			name = floor.name
		}
	}
	return name
}

// barePage is the least that a signed-in list can cost: a session look-up, one query, and its rows through templ and gzip.
// The path is the number of rows.
func (f *fixture) barePage() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rows, err := f.bareRows(r.Context(), r.URL.Path[1:])
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		render.Page(w, r, http.StatusOK, bareTable(rows))
	})
}

func (f *fixture) bareRows(ctx context.Context, limit string) ([][5]string, error) {
	if _, err := f.db.Dashboard.Exec(ctx, `SELECT login_id FROM sessions WHERE hash = $1`, []byte("hash")); err != nil {
		return nil, fmt.Errorf("look up a session: %w", err)
	}
	rows, _ := f.db.Messaging.Query(ctx, `
		SELECT id, handle, title, kind, created_at::text FROM participants
		WHERE account_id = $1 AND ended_at IS NULL
		ORDER BY lower(handle) LIMIT $2`, f.account, limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) ([5]string, error) {
		var cells [5]string
		err := row.Scan(&cells[0], &cells[1], &cells[2], &cells[3], &cells[4])
		return cells, err
	})
}

// bareSend is the least that a durable send can cost: the next number, the row with its indexes, and a notification.
func (f *fixture) bareSend(ctx context.Context, like messaging.Receipt, text string) error {
	_, err := f.db.Messaging.Exec(ctx, `
		WITH c AS (UPDATE channels SET last_seq = last_seq + 1 WHERE id = $1 RETURNING id, last_seq)
		INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text, client_id)
		SELECT id, last_seq, $2, now(), $3, 'message', $4, $5 FROM c
		RETURNING pg_notify('floor', channel_id)`, like.Channel, secret.NewID("m_"), like.SenderID, text, rand.Text())
	return err
}
