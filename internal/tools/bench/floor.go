package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const sendFloor = "floor: a bare send"

// floorSizes are in kB of HTML.
var floorSizes = []int{1, 4, 8, 16, 32, 64, 128}

// pageFloors are bare pages from the smallest up, each with the number of rows that fills its size.
func (st *stage) pageFloors(s *script) (floors []target) {
	const sample = 50
	bare := func(rows int) string { return fmt.Sprint(st.bare.URL, "/", rows) }
	sampled := max(1, len(visit(s, st.browser, bare(sample)).Body))
	for _, kB := range floorSizes {
		t := page(s, st.browser, fmt.Sprintf("floor: a bare page of %d kB", kB), bare(1000*kB*sample/sampled))
		t.headline = true
		floors = append(floors, t)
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
func (st *stage) barePage() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := st.db.Dashboard.Exec(r.Context(), `SELECT data FROM sessions WHERE token = $1`, "token")
		var rows [][5]string
		if err == nil {
			rows, err = postgres.Collect(r.Context(), st.db.Messaging, func(row *[5]string) []any { return []any{&row[0], &row[1], &row[2], &row[3], &row[4]} }, `
				SELECT id, handle, title, kind, created_at::text FROM participants WHERE account_id = $1 AND ended_at IS NULL ORDER BY lower(handle) LIMIT $2`, st.account, r.URL.Path[1:])
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		render.Page(w, r, http.StatusOK, bareTable(rows))
	})
}

// bareSend is the least that a durable send can cost: the next number, the row with its indexes, and a notification.
func (st *stage) bareSend(ctx context.Context, like messaging.Receipt, text string) error {
	_, err := st.db.Messaging.Exec(ctx, `
		WITH c AS (UPDATE channels SET last_seq = last_seq + 1 WHERE id = $1 RETURNING id, last_seq)
		INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text, client_id) SELECT id, last_seq, $2, now(), $3, 'message', $4, $5 FROM c
		RETURNING pg_notify('floor', channel_id)`, like.Channel, secret.NewID("m_"), like.SenderID, text, rand.Text())
	return err
}
