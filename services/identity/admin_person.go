package identity

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) setPerson(ctx context.Context, tx pgx.Tx, c caller, in wire.PersonSetRequest) (api.Effect, error) {
	account, err := findPerson(ctx, tx, in.ID)
	if err != nil {
		return api.Effect{}, err
	}
	switch {
	case (in.Suspended == nil) == (in.Administrator == nil):
		return api.Effect{}, api.Invalid("suspended", "Send either `suspended` or `administrator`.")
	case in.Administrator != nil:
		return changeAdministrator(ctx, tx, c, account, *in.Administrator)
	case account.ID == c.Account:
		return api.Effect{}, api.Errorf(http.StatusConflict, "You cannot suspend yourself. Another administrator can.")
	}
	effect, err := setSuspended(ctx, tx, c.actingOn(account), account, *in.Suspended)
	if err != nil {
		return api.Effect{}, err
	}
	if effect.Unchanged {
		return effect, nil
	}
	if *in.Suspended {
		audit.Note(ctx, "Suspended an account", account.Login)
	} else {
		audit.Note(ctx, "Reinstated an account", account.Login)
	}
	return effect, nil
}

func changeAdministrator(ctx context.Context, tx pgx.Tx, c caller, account Account, administers bool) (api.Effect, error) {
	effect, err := setAdministrator(ctx, tx, c.actingOn(account), account, administers)
	if err != nil {
		return api.Effect{}, err
	}
	if effect.Unchanged {
		return effect, nil
	}
	remaining, err := postgres.Value[int](ctx, tx, "count the administrators", `SELECT count(*) FROM administrators`, nil)
	switch {
	case err != nil:
		return api.Effect{}, err
	case remaining == 0:
		return api.Effect{}, api.Errorf(http.StatusConflict, "You are the only administrator. Name another first.")
	case account.ID == c.Account:
		// Its own log has the entry already.
	case administers:
		audit.Note(ctx, "Named an administrator", account.Login)
	default:
		audit.Note(ctx, "Took away an administrator's role", account.Login)
	}
	return effect, nil
}

func (s *Service) removePerson(ctx context.Context, tx pgx.Tx, c caller, in wire.PersonRemoveRequest) (api.Effect, error) {
	account, err := findPerson(ctx, tx, in.ID)
	if errors.Is(err, errNoPerson) {
		return repeatEnding(ctx, tx, c.Account, in.ID, errNoPerson)
	}
	if err != nil {
		return api.Effect{}, err
	}
	if account.ID == c.Account {
		return api.Effect{}, api.Errorf(http.StatusConflict, "To delete your own account, go to Settings.")
	}
	if check.Handle("handle", &in.Handle) != nil || in.Handle != account.Login {
		return api.Effect{}, api.Invalid("handle", "Type %s to say that this is the account to remove.", account.Login)
	}
	if err := s.services.PassOnProjects(ctx, tx, account.ID); err != nil {
		return api.Effect{}, err
	}
	if err := s.deleteIn(ctx, tx, account); err != nil {
		return api.Effect{}, err
	}
	audit.Note(ctx, "Removed an account", account.Login)
	return api.Effect{}, noteEnding(ctx, tx, c.Account, in.ID)
}
