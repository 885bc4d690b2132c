package core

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

// Listener is a key or an AI session that serves a participant, as a call finds it.
type Listener struct {
	Number    int
	AISession bool
	// Holder is the account that created it: for a team's session, another than the agent's.
	Holder  string
	GrantID string
	Ended   bool `db:"listener_ended"`
	// Farewell says why it ended, if there is more to say than that it has.
	Farewell string
	// JustCalled says that its last call was noted a moment ago.
	JustCalled bool
	// Ambiguous says that it replaced another session of the caller's sign-in, and that the call does not show which of them makes it.
	Ambiguous bool
	// Held says that the caller may be a stopped session in another's name: its connection is one's, or its sign-in
	// serves one and this listener is another sign-in's.
	Held bool
}

// findWithListener runs a query for a row of listener_facts.
func findWithListener(ctx context.Context, db postgres.DB, step, sql string, args postgres.Args) (Participant, error) {
	type facts struct {
		Participant
		Listener
	}
	found, err := postgres.Row[facts](ctx, db, step, sql, args)
	if err != nil {
		return Participant{}, err
	}
	found.Participant.Listener = found.Listener
	return found.Participant, nil
}

// FindLiveListener returns a participant with one of its listeners. If that has ended or never was, the error is postgres.Missing.
func FindLiveListener(ctx context.Context, db postgres.DB, participant string, number int) (Participant, error) {
	return findWithListener(ctx, db, "find a listener", `
		SELECT * FROM listener_facts WHERE id = @participant AND number = @number AND NOT listener_ended`,
		postgres.Args{"participant": participant, "number": number})
}

func listenerID(number int) string { return "l" + strconv.Itoa(number) }

// ListenerNumber reads an id such as "l1". Anything else is 0, which no listener has.
func ListenerNumber(id string) int {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), "l")
	number, _ := strconv.ParseInt(digits, 10, 32)
	return int(max(number, 0))
}

// actingName is what `as` is set to, to act as p. For an agent it names the listener too, so that one that was replaced is found out.
func (p Participant) actingName() string {
	if p.servingListener() == 0 {
		return p.ID
	}
	return p.ID + "/" + listenerID(p.Listener.Number)
}

// splitActingName reads an actingName. Any other name is returned as it is, with the listener 0.
func splitActingName(typed string) (name string, listener int) {
	id, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), "/")
	listener = ListenerNumber(rest)
	if listener == 0 || !isID(id, participantPrefix) {
		return typed, 0
	}
	return id, listener
}

var errKeyCreated = wire.ErrAlreadyDone.New(
	"This key was already created, and its secret cannot be shown again. If you did not get it, end that key and create another.")

// addListener gives p a new listener: a program's key if one is asked for, and otherwise a session.
func addListener(ctx context.Context, tx pgx.Tx, c Caller, p Participant, in wire.RegisterRequest) (registration, error) {
	type counts struct{ Number, Live int }
	next, err := postgres.Row[counts](ctx, tx, "number a listener", `
		UPDATE participants SET last_listener = last_listener + 1 WHERE id = @id AND ended_at IS NULL
		RETURNING last_listener AS number, (SELECT count(*) FROM listeners WHERE participant_id = @id AND ended_at IS NULL) AS live`,
		postgres.Args{"id": p.ID})
	if err != nil {
		return registration{}, postgres.IfMissing(err, ErrUnreachable.At("attach"))
	}
	if next.Live >= maxListeners {
		return registration{}, api.Errorf(http.StatusBadRequest, "An agent may have %d keys at most. End one first.", maxListeners)
	}
	kind := wire.SessionListener
	if in.ProgramSecret {
		kind = wire.ProgramListener
	}
	token, hash := secret.ListenerKey.New()
	err = postgres.Exec(ctx, tx, "add a listener", `
		INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id, client_id)
		VALUES (@participant, @number, @account, @kind, @is_key, @label, @hash, @holder, @grant, nullif(@client_id, ''))
		RETURNING notify_account(account_id, 'participant', participant_id)`,
		postgres.Args{
			"participant": p.ID, "number": next.Number, "account": p.Account, "kind": kind, "is_key": p.Kind == wire.Standing,
			"label": listenerLabel(c, p, in), "hash": hash, "holder": c.Account, "grant": c.Grant, "client_id": in.ClientID,
		})
	if postgres.Violates(err, "listeners_client_id") {
		return registration{}, errKeyCreated
	}
	if err != nil {
		return registration{}, err
	}
	p.Listener.Number = next.Number
	return registration{participant: p, secret: token}, nil
}

func listenerLabel(c Caller, p Participant, in wire.RegisterRequest) string {
	label := in.Label
	if !in.ProgramSecret {
		label = cmp.Or(label, in.Host)
	}
	if c.Account != p.Account {
		return strings.TrimSpace(c.Login + "'s session " + label)
	}
	if c.Who == api.Tool {
		return cmp.Or(label, c.App)
	}
	return label
}

// KeysOf names the working keys that a grant created for programs.
func KeysOf(ctx context.Context, tx pgx.Tx, grant string) ([]string, error) {
	return postgres.Values[string](ctx, tx, "list a grant's keys", `
		SELECT p.handle || ': ' || coalesce(nullif(l.label, ''), 'Key ' || l.number)
		FROM listeners l JOIN participants p ON p.id = l.participant_id
		WHERE l.grant_id = @grant AND l.ended_at IS NULL AND l.kind = 'program' ORDER BY lower(p.handle), l.number`,
		postgres.Args{"grant": grant})
}
