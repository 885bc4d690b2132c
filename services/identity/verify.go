package identity

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Verify implements auth.Verifier.
func (s *Accounts) Verify(ctx context.Context, token string, audience auth.Audience) (p auth.Principal, err error) {
	switch {
	// A key's prefix says where it belongs, so that saying so tells nobody whether it works there.
	case secret.ListenerKey.Is(token):
		return p, misplaced("This kind of key", auth.Messaging)
	case secret.ProjectKey.Is(token):
		return p, misplaced("This kind of key", auth.Projects)
	// Codes and refresh tokens share the table, and open no service.
	case !secret.AccessToken.Is(token) && !secret.PersonalToken.Is(token):
		return p, auth.ErrRefused
	}
	var suspended, owner, noted bool
	var expires *time.Time
	var audiences []auth.Audience
	err = s.db.QueryRow(ctx, `
		SELECT a.id, a.login, CASE g.client_id WHEN 'personal' THEN 'Personal token: ' ELSE '' END || g.name, g.id, g.is_owner,
			g.project_id, g.can_write, g.audiences, t.expires_at, a.suspended, coalesce(g.last_used > now() - interval '1 minute', false)
		FROM tokens t JOIN grants g ON g.id = t.grant_id JOIN accounts a ON a.id = g.account_id
		WHERE t.hash = $1 AND (t.expires_at IS NULL OR t.expires_at > now())`, secret.Hash(token),
	).Scan(&p.Account, &p.Login, &p.App, &p.Grant, &owner, &p.Project, &p.CanWrite, &audiences, &expires, &suspended, &noted)
	switch {
	case err != nil:
		return auth.Principal{}, postgres.IfMissing(err, auth.ErrRefused)
	case suspended:
		return auth.Principal{}, auth.ErrSuspended
	case !slices.Contains(audiences, audience):
		// Only the token's holder gets this far, and could learn as much by trying it there.
		return auth.Principal{}, misplaced("This token", audiences[0])
	}
	if p.Who = api.Tool; owner {
		p.Who = api.Owner
	}
	if expires != nil {
		p.Expires = *expires
	}
	if !noted {
		if _, err := s.db.Exec(ctx, `UPDATE grants SET last_used = now() WHERE id = $1`, p.Grant); err != nil {
			return auth.Principal{}, fmt.Errorf("note a token's use: %w", err)
		}
	}
	return p, nil
}

// misplaced refuses a credential that is for another service.
func misplaced(what string, home auth.Audience) error {
	paths := auth.Resources[home]
	return api.Errorf(http.StatusUnauthorized, "%s works only at the %s service: %s for MCP, or %s/ for REST.", what, home, paths[0], paths[1])
}

// Standing implements auth.Verifier.
func (s *Accounts) Standing(ctx context.Context, account string) error {
	var suspended bool
	err := s.db.QueryRow(ctx, `SELECT suspended FROM accounts WHERE id = $1`, account).Scan(&suspended)
	if suspended {
		return auth.ErrSuspended
	}
	return postgres.IfMissing(err, auth.ErrRefused)
}
