package identity

import (
	"cmp"
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/rest"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const maxLabel = 80

// caller is an account's owner.
type caller struct {
	auth.Principal
	personal bool
}

func (c caller) Credential() (api.Who, string) { return c.Who, c.Grant }
func (c caller) Actor() audit.Actor            { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

func (s *Service) newRouter() *rest.Router[caller] {
	rt := rest.NewRouter(s.config.Config, wire.Dialect, wire.Prefix, func(r *http.Request, bearer string) (caller, error) {
		principal, err := s.Verify(r.Context(), bearer, auth.Identity)
		return caller{principal, secret.PersonalToken.Is(bearer)}, err
	})
	rest.Handle(rt, wire.Grants, s.grants)
	rest.Handle(rt, wire.Revoke, s.revoke)
	rest.Handle(rt, wire.TokenCreate, s.tokenCreate)
	rest.Handle(rt, wire.PasswordSet, s.passwordSet)
	rest.Handle(rt, wire.Audit, func(ctx context.Context, c caller, in api.AuditRequest) (api.AuditLog, error) {
		return audit.Read(ctx, s.db, c.Account, in)
	})
	return rt
}

func (s *Service) grants(ctx context.Context, c caller, _ api.None) (out wire.GrantList, err error) {
	targets := func(g *wire.Grant) []any {
		return []any{&g.ID, &g.Name, &g.Access, &g.CreatedAt, &g.LastUsed, &g.Current}
	}
	const grants = `SELECT id, name, access, created_at, last_used, id = $2 FROM grants WHERE account_id = $1 AND `
	out.Login = c.Login
	for list, query := range map[*[]wire.Grant]string{
		&out.Apps:   grants + `NOT is_owner`,
		&out.Tokens: grants + `is_owner AND browser_id IS NULL`,
		&out.Browsers: `SELECT b.id, b.name, '', b.created_at, max(g.last_used), coalesce(bool_or(g.id = $2), false)
			FROM browsers b LEFT JOIN grants g ON g.browser_id = b.id WHERE b.account_id = $1 AND b.expires_at > now() GROUP BY b.id`,
	} {
		if *list, err = postgres.Collect(ctx, s.db, targets, query+` ORDER BY 1 DESC`, c.Account, c.Grant); err != nil {
			break
		}
	}
	return out, err
}

// revoke ends the keys before the grant as well as after, so that a failure in between can be mended by asking again.
func (s *Service) revoke(ctx context.Context, c caller, in wire.RevokeRequest) (out api.None, err error) {
	var action, name string
	err = s.db.QueryRow(ctx, `
		SELECT CASE WHEN is_owner THEN 'Revoked a personal token' ELSE 'Disconnected an app' END, name FROM grants WHERE id = $1 AND account_id = $2 AND browser_id IS NULL
		UNION ALL SELECT 'Signed out a browser', name FROM browsers WHERE id = $1 AND account_id = $2`, in.ID, c.Account).Scan(&action, &name)
	if err != nil {
		return out, postgres.IfMissing(err, api.Errorf(http.StatusNotFound, "Nothing with that id can act as your account. It may have been ended already."))
	}
	audit.Note(ctx, action, name)
	if err := s.services.EndKeys(ctx, in.ID, in.KeepKeys); err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM browsers WHERE id = $1`, in.ID)
		return cmp.Or(err, endGrant(ctx, tx, in.ID, c.Account))
	})
	return out, cmp.Or(err, s.services.EndKeys(ctx, in.ID, in.KeepKeys))
}

func (s *Service) tokenCreate(ctx context.Context, c caller, in wire.TokenRequest) (out wire.Token, err error) {
	if c.personal {
		// A leaked token must not be able to outlive its own revocation.
		return out, api.Errorf(http.StatusForbidden, "A personal token cannot make another. Use the dashboard, or `meshdeck account token`.")
	}
	if err := cmp.Or(check.RequiredLine("label", &in.Label, maxLabel), check.Line("client_id", &in.ClientID, maxLabel)); err != nil {
		return out, err
	}
	audit.Note(ctx, "Made a personal token", in.Label)
	if out.Token, err = s.personalToken(ctx, c.Account, in.Label, in.ClientID); postgres.Violates(err, "grants_form") {
		err = messaging.ErrAlreadyDone.New("This token was already made, and cannot be shown again. If you did not get it, revoke it and make another.")
	}
	return out, err
}

func (s *Service) passwordSet(ctx context.Context, c caller, in wire.PasswordRequest) (out api.None, err error) {
	if account, err := s.Find(ctx, c.Login); err == nil && account.Company && !account.HasPassword {
		return out, api.Invalid("current", "You sign in through your company, so you have no password here. Change it there.")
	}
	if _, _, err := s.checkPassword(ctx, c.Login, in.Current); api.HasStatus(err, errWrongPassword.Status) {
		return out, api.Invalid("current", "That is not your present password.")
	} else if err != nil {
		return out, err
	}
	hash, err := hashPassword(in.Password)
	if err != nil {
		return out, err
	}
	audit.Note(ctx, "Changed the password", c.Login)
	return out, postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return setPassword(ctx, tx, c.Account, hash, c.Grant) })
}
