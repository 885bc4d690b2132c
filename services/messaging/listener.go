package messaging

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// maxListeners bounds an agent's record, which lists them all.
const maxListeners = 100

const listenerColumns = `'l' || l.number, l.kind, l.label, l.created_at, l.last_call, l.last_wait, ` + waitingSQL

// waitingSQL is true while the listener l has a wait open, and for a moment after.
const waitingSQL = `EXISTS (SELECT FROM waits w WHERE w.participant_id = l.participant_id AND w.listener = l.number)`

func listenerTargets(l *wire.Listener) []any {
	return []any{&l.ID, &l.Kind, &l.Label, &l.CreatedAt, &l.LastCall, &l.LastWait, &l.Waiting}
}

func listenerID(number int) string { return "l" + strconv.Itoa(number) }

// listenerNumber reads an id such as "l1". Anything else is 0, which no listener has.
func listenerNumber(id string) int {
	number, _ := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), "l"), 10, 32)
	return int(max(number, 0))
}

var errKeyMade = wire.ErrAlreadyDone.New(
	"This key was already created, and its secret cannot be shown again. If you did not get it, end that key and create another.")

// addListener gives p a new listener, a program or else a session, and returns its secret.
func addListener(ctx context.Context, tx pgx.Tx, c caller, p *party, in wire.RegisterRequest) (token string, err error) {
	var live int
	err = tx.QueryRow(ctx, `
		UPDATE participants SET last_listener = last_listener + 1 WHERE id = $1 AND ended_at IS NULL
		RETURNING last_listener, (SELECT count(*) FROM listeners WHERE participant_id = $1 AND ended_at IS NULL)`, p.id).Scan(&p.listener.number, &live)
	if err != nil {
		return "", postgres.IfMissing(err, errUnreachable.At("attach"))
	}
	if live >= maxListeners {
		return "", api.Errorf(http.StatusBadRequest, "An agent may have %d keys at most. End one first.", maxListeners)
	}
	kind, label := wire.ProgramListener, in.Label
	if !in.ProgramSecret {
		kind, label = wire.SessionListener, cmp.Or(in.Label, in.Host)
	}
	if c.Account != p.account {
		label = strings.TrimSpace(c.Login + "'s session " + label)
	} else if c.Who == api.Tool {
		label = cmp.Or(label, c.App)
	}
	token, hash := secret.ListenerKey.New()
	_, err = tx.Exec(ctx, `
		INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id, client_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif($10, ''))
		RETURNING `+tellAccountSQL("account_id", wire.EventParticipant, "participant_id"),
		p.id, p.listener.number, p.account, kind, p.kind == wire.Standing, label, hash, c.Account, c.Grant, in.ClientID)
	if postgres.Violates(err, "listeners_client_id") {
		err = errKeyMade
	}
	return token, err
}

// endListeners ends the live listeners l, of participants p, that match a condition: their waits close and their conversations are freed.
func endListeners(ctx context.Context, db postgres.DB, farewell, condition string, args ...any) ([]wire.Listener, error) {
	return postgres.Collect(ctx, db, func(l *wire.Listener) []any { return append(listenerTargets(l), nil, nil) }, `
		WITH l AS (
			UPDATE listeners l SET ended_at = now(), farewell = $`+strconv.Itoa(len(args)+1)+` FROM participants p
			WHERE p.id = l.participant_id AND l.ended_at IS NULL AND `+condition+` RETURNING l.*
		), closed AS (
			DELETE FROM waits w USING l WHERE w.participant_id = l.participant_id AND w.listener = l.number
		), freed AS (
			UPDATE members m SET served_by = NULL FROM l WHERE m.participant_id = l.participant_id AND m.served_by = l.number
		)
		SELECT `+listenerColumns+`, `+tellParticipantSQL("participant_id", api.EventSync)+`, `+tellAccountSQL("account_id", wire.EventParticipant, "participant_id")+` FROM l`,
		append(args, farewell)...)
}

// EndKeysOf ends the listeners that a grant made: its sessions', and unless they are kept its programs' keys.
func EndKeysOf(ctx context.Context, db postgres.DB, grant string, keepPrograms bool) error {
	_, err := endListeners(ctx, db, "", `l.grant_id = $1 AND (l.kind = 'session' OR NOT $2)`, grant, keepPrograms)
	return err
}

// detachOutsiders ends, for the agents p that match a condition on $1, the sessions of accounts that are no longer on their team.
func detachOutsiders(ctx context.Context, tx pgx.Tx, condition string, value any) error {
	_, err := endListeners(ctx, tx, "Your account is no longer on this agent's team, so you no longer serve it. Do not run the hold line again.",
		condition+` AND l.holder_id <> p.account_id
			AND NOT EXISTS (SELECT FROM readers WHERE channel_id = p.team_id AND account_id = l.holder_id AND until_seq IS NULL)`, value)
	return err
}
