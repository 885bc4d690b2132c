package identity

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// SetSuspended refuses every credential of the account, or lets them work again. It ends none of them.
func (s *Accounts) SetSuspended(ctx context.Context, account Account, suspended bool) (api.Effect, error) {
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (api.Effect, error) {
		return setSuspended(ctx, tx, byOperator(account.ID), account, suspended)
	})
}

func setSuspended(ctx context.Context, tx pgx.Tx, by audit.Actor, account Account, suspended bool) (api.Effect, error) {
	changed, err := postgres.Affected(ctx, tx, "suspend or reinstate an account", `
		UPDATE accounts SET suspended = @suspended WHERE id = @account AND suspended <> @suspended`,
		postgres.Args{"account": account.ID, "suspended": suspended})
	if err != nil {
		return api.Effect{}, err
	}
	if changed == 0 {
		return api.Effect{Unchanged: true}, nil
	}
	action := "Reinstated the account"
	if suspended {
		action = "Suspended the account"
	}
	return api.Effect{}, recordStanding(ctx, tx, by, audit.Act{Action: action, Object: account.Login})
}

// SetAdministrator says whether an account administers the server.
func (s *Accounts) SetAdministrator(ctx context.Context, account Account, administers bool) (api.Effect, error) {
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (api.Effect, error) {
		return setAdministrator(ctx, tx, byOperator(account.ID), account, administers)
	})
}

func setAdministrator(ctx context.Context, tx pgx.Tx, by audit.Actor, account Account, administers bool) (api.Effect, error) {
	changed, err := postgres.Affected(ctx, tx, "give or take an administrator's role", `
		UPDATE accounts SET administrator = @administers WHERE id = @account AND administrator <> @administers`,
		postgres.Args{"account": account.ID, "administers": administers})
	if err != nil {
		return api.Effect{}, err
	}
	if changed == 0 {
		return api.Effect{Unchanged: true}, nil
	}
	action := "Took away the administrator's role"
	if administers {
		action = "Made the account an administrator"
	}
	return api.Effect{}, recordStanding(ctx, tx, by, audit.Act{Action: action, Object: account.Login})
}

// recordStanding follows a change of an account's standing. The links that it made as an administrator do not come back with it.
func recordStanding(ctx context.Context, tx pgx.Tx, by audit.Actor, act audit.Act) error {
	err := postgres.Exec(ctx, tx, "end a former administrator's links", `
		DELETE FROM links WHERE made_by = @account AND spent_by IS NULL AND made_by NOT IN (SELECT id FROM administrators)`,
		postgres.Args{"account": by.Account})
	if err != nil {
		return err
	}
	if err := audit.Record(ctx, tx, by, act); err != nil {
		return err
	}
	if err := announceRevocation(ctx, tx, by.Account); err != nil {
		return err
	}
	return TellAdministrators(ctx, tx)
}
