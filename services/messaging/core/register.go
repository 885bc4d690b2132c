package core

import (
	"context"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// registration is what a call of register came to.
type registration struct {
	participant Participant
	// secret is that of a new listener.
	secret   string
	replaced *wire.Listener
	// actsAsAnother says that the connection already acts as someone else, and so is not told how to listen as this one.
	actsAsAnother bool
}

func (s *Service) register(ctx context.Context, c Caller, in wire.RegisterRequest) (wire.Registration, error) {
	owner, err := findOwner(ctx, s.db, c.Account)
	if err != nil {
		return wire.Registration{}, err
	}
	if err := checkRegister(&in); err != nil {
		return wire.Registration{}, err
	}
	if err := s.MustNotBeHeld(ctx, c); err != nil {
		return wire.Registration{}, err
	}
	out, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.Registration, error) {
		done, err := registerAsAsked(ctx, tx, c, owner, in)
		if err != nil {
			return wire.Registration{}, err
		}
		if done.participant.servingListener() != 0 && !in.ProgramSecret {
			if err := bind(ctx, tx, c.inHostSession(in.HostSession), done.participant); err != nil {
				return wire.Registration{}, err
			}
		}
		return s.describeRegistration(ctx, tx, c, in, done)
	})
	if wire.ErrHandleTaken.Is(err) && in.ClientID != "" {
		// The name may have been taken by this same request.
		if err := mustBeFirstTry(ctx, s.db, c.Account, in.ClientID); err != nil {
			return wire.Registration{}, err
		}
	}
	return out, err
}

func checkRegister(in *wire.RegisterRequest) error {
	describes := in.Team != "" || !reflect.ValueOf(in.Profile).IsZero()
	if in.Attach != "" && (in.Resume != "" || in.Name != "" || describes) {
		return api.Invalid("attach", "Register a new agent or attach to one, not both. Change a profile with profile_set.")
	}
	if in.Resume != "" && (in.ProgramSecret || describes) {
		return api.Invalid("resume", "`resume` takes only `host`, `host_session` and a new `name`. Change a profile with profile_set.")
	}
	if err := check.OneOf("kind", &in.Kind, wire.Session, wire.Standing); err != nil {
		return err
	}
	if err := check.Line("label", &in.Label, wire.MaxLabel); err != nil {
		return err
	}
	if err := check.Line("host", &in.Host, wire.MaxHost); err != nil {
		return err
	}
	if err := check.Line("host_session", &in.HostSession, wire.MaxHost); err != nil {
		return err
	}
	return check.Line("client_id", &in.ClientID, wire.MaxClientID)
}

func registerAsAsked(ctx context.Context, tx pgx.Tx, c Caller, owner Participant, in wire.RegisterRequest) (registration, error) {
	switch {
	case in.Resume != "":
		return resume(ctx, tx, c, in)
	case in.Attach != "":
		return attach(ctx, tx, c, owner, in)
	}
	return registerNew(ctx, tx, c, owner, in)
}

func (s *Service) describeRegistration(
	ctx context.Context, tx pgx.Tx, c Caller, in wire.RegisterRequest, done registration,
) (wire.Registration, error) {
	p := done.participant
	record, err := ReadRecord(ctx, tx, p.ID)
	if err != nil {
		return wire.Registration{}, err
	}
	if p.Account != c.Account {
		record = WithoutKeys(record)
	}
	out := wire.Registration{Participant: record, Replaced: done.replaced}
	if c.Who == api.Owner || in.ProgramSecret {
		out.Secret = done.secret
	}
	if p.Listener.Number != 0 && !done.actsAsAnother {
		out.Listener, out.Wake = listenerID(p.Listener.Number), s.WakeOf(p)
	}
	if in.ProgramSecret && c.Who != api.Owner {
		out.Stream = nil
	}
	if c.Who == api.Tool && p.Listener.Number != 0 && !in.ProgramSecret {
		out.As = p.actingName()
		if p.Kind == wire.Standing {
			out.Note = "Pass this answer's `as` on every call, exactly as given: it tells you from any other session that attaches."
		}
	}
	return out, nil
}

// mustBeFirstTry refuses a client id that has already created a key.
func mustBeFirstTry(ctx context.Context, db postgres.DB, account, clientID string) error {
	created, err := postgres.Value[bool](ctx, db, "look for a request's key", `
		SELECT EXISTS (SELECT FROM listeners WHERE account_id = @account AND client_id = @client_id)`,
		postgres.Args{"account": account, "client_id": clientID})
	if err != nil {
		return err
	}
	if created {
		return errKeyCreated
	}
	return nil
}

func registerNew(ctx context.Context, tx pgx.Tx, c Caller, owner Participant, in wire.RegisterRequest) (registration, error) {
	p, err := createParticipant(ctx, tx, owner, in)
	if err != nil {
		return registration{}, err
	}
	bound, err := isBound(ctx, tx, c)
	if err != nil {
		return registration{}, err
	}
	if bound && p.Kind == wire.Standing && !in.ProgramSecret {
		// The connection goes on as its session. It does not serve the new agent, but must now say whom it means.
		return registration{participant: p}, bind(ctx, tx, c, p)
	}
	done, err := addListener(ctx, tx, c, p, in)
	if err != nil {
		return registration{}, err
	}
	switch {
	case !in.ProgramSecret:
		done.actsAsAnother = bound
		return done, bind(ctx, tx, c, done.participant)
	case bound:
		// Nor does it serve a program's agent.
		return done, bind(ctx, tx, c, p)
	}
	return done, nil
}
