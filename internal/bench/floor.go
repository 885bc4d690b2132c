package main

import (
	"context"
	"crypto/rand"
	"net/http"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/render"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const (
	pageFloor = "floor: a bare page"
	sendFloor = "floor: a bare send"
)

// barePage is the least that a signed-in list can cost: a session look-up, one query, and 50 rows through templ and gzip.
func (st *stage) barePage() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := st.db.Dashboard.Exec(r.Context(), `SELECT data FROM sessions WHERE token = $1`, "token")
		var rows [][5]string
		if err == nil {
			rows, err = postgres.Collect(r.Context(), st.db.Messaging, func(row *[5]string) []any { return []any{&row[0], &row[1], &row[2], &row[3], &row[4]} }, `
				SELECT id, handle, title, kind, created_at::text FROM participants WHERE account_id = $1 AND ended_at IS NULL ORDER BY lower(handle) LIMIT 50`, st.account)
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
