package messaging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// maxListeners bounds an agent's record, which lists them all.
const maxListeners = 100

const listenerColumns = `'l' || l.number, l.kind, l.label, l.created_at, l.last_call`

func listenerTargets(l *wire.Listener) []any {
	return []any{&l.ID, &l.Kind, &l.Label, &l.CreatedAt, &l.LastCall}
}

// listenerNumber reads an id such as "l1". Anything else is 0, which no listener has.
func listenerNumber(id string) int {
	number, _ := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), "l"), 10, 32)
	return int(max(number, 0))
}

// addListener makes a secret for p. A participant has one session at a time, beside any number of programs.
func addListener(ctx context.Context, tx pgx.Tx, c caller, p party, in wire.RegisterRequest) (out wire.Registration, err error) {
	var number int
	err = tx.QueryRow(ctx, `
		UPDATE participants SET last_listener = last_listener + 1 WHERE id = $1 AND ended_at IS NULL RETURNING last_listener`, p.id).Scan(&number)
	if err != nil {
		return out, postgres.IfMissing(err, errUnreachable.At("attach"))
	}
	kind := wire.ProgramListener
	if !in.ProgramSecret {
		kind = wire.SessionListener
		replaced, err := endListeners(ctx, tx, p, `l.kind = $2`, kind)
		if err != nil {
			return out, err
		}
		if len(replaced) > 0 {
			out.Replaced = &replaced[0]
		}
	}
	token, hash := secret.ListenerKey.New()
	_, err = tx.Exec(ctx, `
		INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, grant_id, client_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, nullif($9, ''))
		RETURNING `+tellAccountSQL("account_id", wire.EventParticipant, "participant_id"),
		p.id, number, p.account, kind, p.kind == wire.Standing, cmp.Or(in.Label, in.Host), hash, c.Grant, in.ClientID)
	if postgres.Violates(err, "listeners_client_id") {
		return out, wire.ErrAlreadyDone.New("This key was already made, and its secret cannot be shown again. If you did not get it, end that key and make another.")
	}
	if err != nil {
		return out, err
	}
	out.Listener, out.Secret = fmt.Sprint("l", number), token
	if out.Participant, err = record(ctx, tx, p.id); out.Participant.Listeners > maxListeners {
		err = api.Errorf(http.StatusBadRequest, "An agent may have %d keys at most. End one first.", maxListeners)
	}
	return out, err
}

// endListeners ends those of p's listeners that match a condition on $2, and their open waits.
func endListeners(ctx context.Context, tx pgx.Tx, p party, condition string, value any) ([]wire.Listener, error) {
	ended, err := postgres.Collect(ctx, tx, listenerTargets, `
		WITH l AS (
			UPDATE listeners l SET ended_at = now() WHERE participant_id = $1 AND ended_at IS NULL AND `+condition+` RETURNING *
		), gone AS (
			DELETE FROM waits WHERE participant_id = $1 AND listener IN (SELECT number FROM l)
		)
		SELECT `+listenerColumns+` FROM l`, p.id, value)
	if err != nil {
		return nil, err
	}
	return ended, cmp.Or(
		postgres.Announce(ctx, tx, participantTopic+p.id, api.Event{Kind: api.EventSync}),
		tellAccount(ctx, tx, p.account, wire.EventParticipant, p.id),
	)
}
