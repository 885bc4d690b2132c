package core

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

var (
	errNotRegistered = wire.ErrNotRegistered.New(
		"This connection acts as no session yet. Call register, or pass `as` with the id of a session that you registered earlier.")
	errNoSession = wire.ErrNotRegistered.New(
		"This call names no session in the header %s. Ask your person to run `meshdeck doctor`.", api.SessionHeader)
	errSeveralSessions = api.Invalid("as",
		"This connection has more than one of your sessions and agents. Pass `as` with the id of the one that this call is for.")
)

// Actor returns the participant that a call acts as, with the listener through which it does.
func (s *Service) Actor(ctx context.Context, c Caller, in wire.Acting) (Participant, error) {
	switch {
	case c.self != nil:
		return actAsSelf(ctx, s.db, *c.self, in.As)
	case in.As != "":
		return s.actAs(ctx, c, in.As)
	case c.Session != "":
		return s.actAs(ctx, c, c.Session)
	case c.Who == api.Owner:
		return findOwner(ctx, s.db, c.Account)
	case c.Machine && !c.mayBeOwner:
		return Participant{}, errNoSession
	}
	bound, err := postgres.Values[string](ctx, s.db, "find whom a connection acts as", `
		SELECT participant_id FROM bindings WHERE connection = @connection LIMIT 2`,
		postgres.Args{"connection": c.Connection})
	if err != nil {
		return Participant{}, err
	}
	if len(bound) == 1 {
		return s.actAs(ctx, c, bound[0])
	}
	owner, err := findOwner(ctx, s.db, c.Account)
	if err != nil {
		return Participant{}, err
	}
	if err := s.MustNotBeHeld(ctx, c); err != nil {
		return Participant{}, err
	}
	switch {
	case c.mayBeOwner:
		return owner, nil
	case len(bound) == 0:
		return Participant{}, errNotRegistered
	}
	return Participant{}, errSeveralSessions
}

// actAsSelf is the actor for a listener's secret, which may name only its own participant.
func actAsSelf(ctx context.Context, db postgres.DB, self Participant, as string) (Participant, error) {
	if as == "" {
		return self, nil
	}
	named, err := FindParticipant(ctx, db, "as", as)
	if err != nil && !wire.ErrParticipantNotFound.Is(err) {
		return Participant{}, err
	}
	if named.ID != self.ID {
		return Participant{}, api.Errorf(http.StatusForbidden, "This secret acts only as %s.", self.Handle).At("as")
	}
	return self, nil
}

// actAs acts as a session of the caller's account, or as an agent that the caller serves.
// The owner may also act as an agent that it does not serve.
func (s *Service) actAs(ctx context.Context, c Caller, as string) (Participant, error) {
	name, listener := splitActingName(as)
	named, err := FindParticipant(ctx, s.db, "as", name)
	if wire.ErrParticipantNotFound.Is(err) {
		named, err = findByBareName(ctx, s.db, c.Account, "as", name)
	}
	if err != nil {
		return Participant{}, err
	}
	served, err := findCallersListener(ctx, s.db, c, named, listener)
	if err != nil && !postgres.Missing(err) {
		return Participant{}, err
	}
	own := named.Account == c.Account
	serves := !postgres.Missing(err) && !served.Listener.Ended
	// In the dashboard a person still looks after what they have stopped. A personal token may be in a program's hands.
	inPerson := c.Who == api.Owner && c.Browser
	switch {
	case own && named.Stopped && !named.Ended && !inPerson:
		return Participant{}, errStopped(named.Handle, named.StopReason)
	case own && c.Who == api.Owner && !named.Ended && (!serves || named.Stopped):
		return named, nil
	case served.Listener.Farewell != "":
		return Participant{}, wire.ErrNotServing.New("%s", served.Listener.Farewell)
	case !own && !serves:
		return Participant{}, ErrUnreachable.At("as")
	case named.Ended:
		return Participant{}, named.mustBeLive("as")
	case !serves:
		return Participant{}, wire.ErrNotServing.New(
			"You do not serve %s. Call register with `attach` for an agent, or with `resume` for a session.", named.Handle)
	case served.Listener.Ambiguous && c.Who == api.Tool:
		// The new `as` is not given here, or the replaced session would carry on with it.
		return Participant{}, wire.ErrNotServing.New(
			"One session of this sign-in has replaced another in serving %s, so its id alone does not say which you are. "+
				"Call again with exactly the `as` that your own register call answered. If another session attached after you, "+
				"you no longer serve it: do not run the hold line again.", named.Handle).At("as")
	}
	if served.Listener.Held {
		if err := s.MustNotBeHeld(ctx, c); err != nil {
			return Participant{}, err
		}
	}
	err = s.MayServe(ctx, served)
	if api.HasStatus(err, http.StatusUnauthorized) {
		// It is the agent's account that is suspended, not this sign-in.
		return Participant{}, wire.ErrNotServing.New("%s cannot be served just now.", served.Handle)
	}
	if err != nil {
		return Participant{}, err
	}
	if err := noteCall(ctx, s.db, served); err != nil {
		return Participant{}, err
	}
	if err := bind(ctx, s.db, c, served); err != nil {
		return Participant{}, err
	}
	return served, nil
}

// findCallersListener finds the newest listener of the caller's own session, or the one that its sign-in attached to an agent.
// A call keeps to the listener that it names, unless that is 0, or else to the one that its connection attached,
// so that it learns of a takeover by another of the same sign-in.
func findCallersListener(ctx context.Context, db postgres.DB, c Caller, p Participant, listener int) (Participant, error) {
	return findWithListener(ctx, db, "find the caller's listener", `
		SELECT facts.*, NOT (@own_session OR @listener::integer > 0 OR bound) AND EXISTS (
			SELECT FROM listener_facts earlier
			WHERE earlier.id = @participant AND earlier.number < facts.number AND earlier.ai_session AND earlier.grant_id = @grant
				AND earlier.farewell <> ''
		) AS ambiguous, EXISTS (
			SELECT FROM stopped_under(@account, @grant) s WHERE facts.grant_id <> @grant OR EXISTS (
				SELECT FROM bindings WHERE connection = @connection AND participant_id = s.id AND listener = s.listener OFFSET 0)
		) OR facts.grant_id <> @grant AND (SELECT all_stopped FROM accounts WHERE id = @account) AS held
		FROM listener_facts facts, LATERAL (
			SELECT facts.number IN (SELECT listener FROM bindings WHERE connection = @connection AND participant_id = @participant) AS bound
		) binding
		WHERE facts.id = @participant AND facts.ai_session AND (@own_session OR facts.grant_id = @grant) AND @listener IN (0, facts.number)
		ORDER BY NOT @own_session AND bound DESC, facts.number DESC
		LIMIT 1`,
		postgres.Args{
			"participant": p.ID, "own_session": p.Account == c.Account && p.Kind == wire.Session,
			"account": c.Account, "grant": c.Grant, "connection": c.Connection, "listener": listener,
		})
}
