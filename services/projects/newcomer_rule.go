package projects

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// An invitation makes a newcomer's account on a server that allows that to all, or if an administrator made it in the dashboard.

// administersInBrowser reports whether an invitation that the caller made now would be an administrator's.
// A personal token may be in a program's hands, so its invitations never are.
func (c *projectCall) administersInBrowser(ctx context.Context, tx pgx.Tx) (bool, error) {
	if !c.Browser {
		return false, nil
	}
	return c.service.accounts.Administers(ctx, tx, c.Account)
}

// confirmAdministrator is administersInBrowser for an invitation that is being made. Letting someone onto the server is administering.
func (c *projectCall) confirmAdministrator(ctx context.Context, tx pgx.Tx) (bool, error) {
	administers, err := c.administersInBrowser(ctx, tx)
	if err != nil {
		return false, err
	}
	if !administers {
		return false, nil
	}
	return true, c.service.accounts.MustBeRecent(ctx, tx, c.Grant)
}

// invitesNewcomers reports whether an invitation that the caller made now would make an account.
func (c *projectCall) invitesNewcomers(ctx context.Context) (bool, error) {
	if c.service.inviteNewcomers {
		return true, nil
	}
	return postgres.InTx(ctx, c.service.DB, func(tx pgx.Tx) (bool, error) { return c.administersInBrowser(ctx, tx) })
}

// admitsNewcomers reports whether an invitation makes an account now.
func (s *Service) admitsNewcomers(ctx context.Context, tx pgx.Tx, code string) (bool, error) {
	if s.inviteNewcomers {
		return true, nil
	}
	inviter, err := postgres.Value[string](ctx, tx, "find an invitation's administrator", `
		SELECT account_id FROM invitations WHERE hash = @hash AND by_administrator`,
		postgres.Args{"hash": hashCode(code)})
	if err != nil {
		return false, postgres.IfMissing(err, nil)
	}
	return s.accounts.Administers(ctx, tx, inviter)
}
