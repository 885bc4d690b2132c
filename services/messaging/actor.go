package messaging

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// actor returns the participant that a call acts as, with the listener through which it does.
func (s *Service) actor(ctx context.Context, c caller, as wire.Acting) (party, error) {
	switch {
	case c.self != nil && as.As != "":
		if named, err := findParty(ctx, s.db, "as", as.As); err != nil || named.id != c.self.id {
			return party{}, api.Errorf(http.StatusForbidden, "This secret acts only as %s.", c.self.handle).At("as")
		}
		return *c.self, nil
	case c.self != nil:
		return *c.self, nil
	case as.As != "":
		return s.actAs(ctx, c, as.As)
	case c.Who == api.Owner:
		return s.owner(ctx, c)
	}
	bound, err := postgres.Collect(ctx, s.db, postgres.Column[string], `SELECT participant_id FROM bindings WHERE connection = $1 LIMIT 2`, c.connection)
	if err != nil {
		return party{}, err
	}
	if len(bound) == 1 {
		return s.actAs(ctx, c, bound[0])
	}
	owner, err := s.owner(ctx, c)
	switch {
	case err != nil || c.mayBeOwner:
		return owner, err
	case len(bound) == 0:
		return party{}, wire.ErrNotRegistered.New("This connection acts as no session yet. Call register, or pass `as` with the id of a session that you registered earlier.")
	}
	return party{}, api.Invalid("as", "This connection has more than one of your sessions and agents. Pass `as` with the id of the one that this call is for.")
}

// actAs acts as a session of the caller's account, or as an agent that the caller serves. The owner may also act as one that it does not.
func (s *Service) actAs(ctx context.Context, c caller, name string) (party, error) {
	named, err := findParty(ctx, s.db, "as", name)
	if wire.ErrParticipantNotFound.Is(err) {
		named, err = s.byBareName(ctx, c, "as", name)
	}
	if err != nil {
		return party{}, err
	}
	own := named.account == c.Account
	// A connection keeps to the listener that it attached, so that it learns of a takeover by another of the same sign-in.
	p, err := findListener(ctx, s.db, `
		p.id = $1 AND l.kind = 'session' AND ($2 OR l.grant_id = $3)
		ORDER BY NOT $2 AND l.number IN (SELECT listener FROM bindings WHERE connection = $4 AND participant_id = $1) DESC, l.number DESC LIMIT 1`,
		named.id, own && named.kind == wire.Session, c.Grant, c.connection)
	unserved := errors.Is(err, pgx.ErrNoRows)
	switch {
	case err != nil && !unserved:
		return party{}, err
	case own && c.Who == api.Owner && !named.ended && (unserved || p.listener.ended):
		return named, nil
	case p.listener.farewell != "":
		return party{}, wire.ErrNotServing.New("%s", p.listener.farewell)
	case !own && (unserved || p.listener.ended):
		return party{}, errUnreachable.At("as")
	case named.ended:
		return party{}, named.mustBeLive("as")
	case unserved || p.listener.ended:
		return party{}, wire.ErrNotServing.New("You do not serve %s. Call register with `attach` for an agent, or with `resume` for a session.", named.handle)
	}
	if err := s.mayServe(ctx, p); api.HasStatus(err, http.StatusUnauthorized) {
		// It is the agent's account that is suspended, not this sign-in.
		return party{}, wire.ErrNotServing.New("%s cannot be served just now.", p.handle)
	} else if err != nil {
		return party{}, err
	}
	return p, cmp.Or(s.noteCall(ctx, p), bind(ctx, s.db, c, p))
}

// bind remembers that a connection has acted as p.
func bind(ctx context.Context, db postgres.DB, c caller, p party) error {
	if c.connection == "" {
		return nil
	}
	_, err := db.Exec(ctx, `
		INSERT INTO bindings (connection, participant_id, listener) SELECT $1, $2, $3
		WHERE NOT EXISTS (SELECT FROM bindings WHERE connection = $1 AND participant_id = $2 AND listener = $3 AND at > now() - interval '1 day')
		ON CONFLICT (connection, participant_id) DO UPDATE SET listener = $3, at = now()`, c.connection, p.id, p.listener.number)
	return err
}

// actsAlready reports whether the connection acts as anyone, having first forgotten those that it no longer can.
func actsAlready(ctx context.Context, tx pgx.Tx, c caller) (acts bool, err error) {
	if c.connection == "" {
		return false, nil
	}
	_, err = tx.Exec(ctx, `
		DELETE FROM bindings b USING listeners l
		WHERE b.connection = $1 AND l.participant_id = b.participant_id AND l.number = b.listener AND l.ended_at IS NOT NULL`, c.connection)
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM bindings WHERE connection = $1)`, c.connection).Scan(&acts)
	}
	return acts, err
}
