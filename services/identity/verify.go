package identity

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// Verify implements auth.Verifier.
func (s *Accounts) Verify(ctx context.Context, token string, audience auth.Audience) (p auth.Principal, err error) {
	// Codes and refresh tokens share the table, and open no service.
	if !secret.AccessToken.Is(token) && !secret.PersonalToken.Is(token) {
		return p, auth.ErrRefused
	}
	var suspended, owner, noted bool
	var expires *time.Time
	err = s.db.QueryRow(ctx, `
		SELECT a.id, a.login, CASE g.client_id WHEN 'personal' THEN 'Personal token: ' ELSE '' END || g.name, g.id, g.is_owner, g.project_id, g.can_write,
			t.expires_at, a.suspended, coalesce(g.last_used > now() - interval '1 minute', false)
		FROM tokens t JOIN grants g ON g.id = t.grant_id JOIN accounts a ON a.id = g.account_id
		WHERE t.hash = $1 AND (t.expires_at IS NULL OR t.expires_at > now()) AND $2 = ANY (g.audiences)`, secret.Hash(token), audience,
	).Scan(&p.Account, &p.Login, &p.App, &p.Grant, &owner, &p.Project, &p.CanWrite, &expires, &suspended, &noted)
	if p.Who = api.Tool; owner {
		p.Who = api.Owner
	}
	if expires != nil {
		p.Expires = *expires
	}
	if suspended {
		return auth.Principal{}, auth.ErrSuspended
	}
	if err == nil && !noted {
		_, err = s.db.Exec(ctx, `UPDATE grants SET last_used = now() WHERE id = $1`, p.Grant)
	}
	return p, postgres.IfMissing(err, auth.ErrRefused)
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
