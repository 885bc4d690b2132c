package identity

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const maxLabel = 80

var errTokenMade = messaging.ErrAlreadyDone.New(
	"This token was already created, and cannot be shown again. If you did not get it, revoke it and create another.")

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
	rest.Handle(rt, wire.KeysOf, s.grantKeys)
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

func (s *Service) tokenCreate(ctx context.Context, c caller, in wire.TokenRequest) (out wire.Token, err error) {
	if c.personal {
		// A leaked token must not be able to outlive its own revocation.
		return out, api.Errorf(http.StatusForbidden, "A personal token cannot make another. Use the dashboard, or `meshdeck account token`.")
	}
	if err := cmp.Or(check.RequiredLine("label", &in.Label, maxLabel), check.Line("client_id", &in.ClientID, maxLabel)); err != nil {
		return out, err
	}
	if in.ClientID == "" {
		in.ClientID = rand.Text()
	}
	// The token is worked out, and not drawn, so that a repeat gets the same one though only its hash is stored.
	tokenOf := func(grant string) (string, []byte) {
		return secret.PersonalToken.From(string(s.config.Key.Derive("personal token "+grant)), c.Grant, in.ClientID)
	}
	grant, form := secret.NewID("g_"), api.Fingerprint(in.ClientID)
	token, hash := tokenOf(grant)
	if err := s.addPersonalToken(ctx, c.Account, grant, in.Label, form, hash); !postgres.Violates(err, "grants_form") {
		audit.Note(ctx, "Created a personal token", in.Label)
		return wire.Token{Token: token}, err
	}
	var stored []byte
	err = s.db.QueryRow(ctx, `
		SELECT g.id, t.hash FROM grants g JOIN tokens t ON t.grant_id = g.id
		WHERE g.account_id = $1 AND g.form_id = $2 AND g.name = $3 AND g.last_used IS NULL AND g.created_at > now() - $4::interval`,
		c.Account, form, in.Label, guard.RepeatWindow).Scan(&grant, &stored)
	if err != nil {
		return out, postgres.IfMissing(err, errTokenMade)
	}
	if token, hash = tokenOf(grant); !bytes.Equal(hash, stored) {
		return out, errTokenMade
	}
	return wire.Token{Effect: api.Effect{Unchanged: true}, Token: token}, nil
}
