package identity

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// Server is the installation that administrators look after.
type Server interface {
	Status(ctx context.Context) (wire.Server, error)
	// Problems is those of Status, which may be a little old.
	Problems(ctx context.Context) ([]string, error)
	BackUpNow(ctx context.Context) (api.Effect, error)
}

var errNotAdministrator = api.Errorf(http.StatusForbidden, "Only this server's administrators can open this.")

func (s *Service) handleAdministration(router *rest.Router[caller]) {
	rest.Handle(router, wire.People, adminRead(s.listPeople))
	rest.Handle(router, wire.GetPerson, adminRead(s.showPerson))
	rest.Handle(router, wire.PersonSet, adminWrite(s, s.setPerson))
	rest.Handle(router, wire.PersonRemove, adminWrite(s, s.removePerson))
	rest.Handle(router, wire.Invite, adminWrite(s, s.invite))
	rest.Handle(router, wire.InvitationEnd, adminWrite(s, endInvitation))
	rest.Handle(router, wire.ResetLink, adminWrite(s, s.makeResetLink))
	rest.Handle(router, wire.GetServer, adminRead(func(ctx context.Context, _ caller, _ api.None) (wire.Server, error) {
		return s.config.Server.Status(ctx)
	}))
	rest.Handle(router, wire.BackUp, adminWrite(s, s.backUp))
}

// adminRead serves a call to administrators alone.
func adminRead[In, Out any](do func(context.Context, caller, In) (Out, error)) func(context.Context, caller, In) (Out, error) {
	return func(ctx context.Context, c caller, in In) (Out, error) {
		if !c.Administrator {
			return *new(Out), errNotAdministrator
		}
		return do(ctx, c, in)
	}
}

// adminWrite also wants a recent sign-in. Its acts take turns, so that two administrators cannot put each other out at once.
func adminWrite[In, Out any](
	s *Service, do func(context.Context, pgx.Tx, caller, In) (Out, error),
) func(context.Context, caller, In) (Out, error) {
	return adminRead(func(ctx context.Context, c caller, in In) (Out, error) {
		return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (Out, error) {
			if err := beginAdministering(ctx, tx, c); err != nil {
				return *new(Out), err
			}
			out, err := do(ctx, tx, c, in)
			if err != nil {
				return out, err
			}
			return out, TellAdministrators(ctx, tx)
		})
	})
}

func beginAdministering(ctx context.Context, tx pgx.Tx, c caller) error {
	if err := lockAdministrators(ctx, tx); err != nil {
		return err
	}
	still, err := Administers(ctx, tx, c.Account)
	if err != nil {
		return err
	}
	if !still {
		return errNotAdministrator
	}
	return MustBeRecent(ctx, tx, c.Grant)
}

func lockAdministrators(ctx context.Context, tx pgx.Tx) error {
	return postgres.Exec(ctx, tx, "wait for other administrators", `
		SELECT pg_advisory_xact_lock(hashtextextended('administrators', 0))`, nil)
}

// Administers reports whether an account administers the server now.
func Administers(ctx context.Context, tx pgx.Tx, account string) (bool, error) {
	return postgres.Value[bool](ctx, tx, "ask whether an account administers", `
		SELECT EXISTS (SELECT FROM administrators WHERE id = @account)`,
		postgres.Args{"account": account})
}

// isLastAdministrator reports whether other accounts would be left with none if this one stopped administering.
func isLastAdministrator(ctx context.Context, tx pgx.Tx, account string) (bool, error) {
	return postgres.Value[bool](ctx, tx, "look for another administrator", `
		SELECT coalesce(bool_and(id = @account), false) AND EXISTS (SELECT FROM accounts WHERE id <> @account) FROM administrators`,
		postgres.Args{"account": account})
}

// TellAdministrators has their open pages look again.
func TellAdministrators(ctx context.Context, db postgres.DB) error {
	return postgres.Exec(ctx, db, "tell the administrators", `SELECT announce(@topics || id, @event, '') FROM administrators`,
		postgres.Args{"topics": audit.Topic(""), "event": wire.EventAdmin})
}

func (s *Service) backUp(ctx context.Context, _ pgx.Tx, _ caller, _ api.None) (api.Effect, error) {
	effect, err := s.config.Server.BackUpNow(ctx)
	if err != nil {
		return api.Effect{}, err
	}
	if effect.Unchanged {
		return effect, nil
	}
	audit.Note(ctx, "Started a backup", "The server")
	return effect, nil
}
