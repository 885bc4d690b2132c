package identity

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zitadel/oidc/v3/pkg/crypto"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	accessLife  = time.Hour
	refreshLife = 30 * 24 * time.Hour
)

func invalidGrant(why string) error { return oidc.ErrInvalidGrant().WithDescription("%s", why) }

// ticket is a code or a refresh token that is being traded in.
type ticket struct {
	hash           []byte
	grant, account string
	// browser is the sign-in that the dashboard's grant lives in.
	browser string
	scopes  []string
	request *codeRequest
}

func (s *oauthServer) CodeExchange(ctx context.Context, r *op.ClientRequest[oidc.AccessTokenRequest]) (*op.Response, error) {
	return s.trade(ctx, secret.Code, r.Data.Code, r.Client, r.Form, func(t ticket, out *oidc.AccessTokenResponse) (err error) {
		challenge := &oidc.CodeChallenge{Challenge: t.request.Challenge, Method: oidc.CodeChallengeMethodS256}
		if err := op.AuthorizeCodeChallenge(r.Data.CodeVerifier, challenge); err != nil {
			return err
		}
		if r.Data.RedirectURI != t.request.RedirectURI {
			return invalidGrant("redirect_uri differs from the authorization request's")
		}
		if slices.Contains(t.scopes, oidc.ScopeOpenID) {
			id := r.Client.GetID()
			out.IDToken, err = crypto.Sign(oidc.NewIDTokenClaims(
				s.config.Site.Origin, t.account, []string{id}, time.Now().Add(accessLife), t.request.AuthTime, t.request.Nonce, "", []string{"pwd"}, id, 0), s.signer)
		}
		return err
	})
}

func (s *oauthServer) RefreshToken(ctx context.Context, r *op.ClientRequest[oidc.RefreshTokenRequest]) (*op.Response, error) {
	return s.trade(ctx, secret.RefreshToken, r.Data.RefreshToken, r.Client, r.Form, nil)
}

// trade spends a code, a device code or a refresh token on a new pair of tokens. One that was
// spent before has been copied, so its whole grant ends.
func (s *oauthServer) trade(ctx context.Context, kind secret.Kind, token string, c op.Client, form url.Values, finish func(ticket, *oidc.AccessTokenResponse) error) (*op.Response, error) {
	if !kind.Is(token) {
		return nil, invalidGrant("this is not a token of that kind")
	}
	out := &oidc.AccessTokenResponse{TokenType: oidc.BearerToken, ExpiresIn: uint64(accessLife.Seconds())}
	var reused bool
	var audiences []auth.Audience
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		t := ticket{hash: secret.Hash(token)}
		err = tx.QueryRow(ctx, `
			SELECT g.id, g.account_id, coalesce(g.browser_id, ''), g.scopes, g.audiences, t.request, t.spent
			FROM grants g JOIN tokens t ON t.grant_id = g.id JOIN accounts a ON a.id = g.account_id
			WHERE t.hash = $1 AND g.client_id = $2 AND t.expires_at > now() AND NOT a.suspended FOR UPDATE OF g, t`, t.hash, c.GetID(),
		).Scan(&t.grant, &t.account, &t.browser, &t.scopes, &audiences, &t.request, &reused)
		if err != nil {
			return postgres.IfMissing(err, invalidGrant("unknown, expired or revoked"))
		}
		if reused && kind == secret.RefreshToken && c.GetID() == s.config.Dashboard.ClientID {
			// The dashboard, whose secret makes a copied token useless, may repeat a refresh whose answer it never got.
			lost, err := tx.Exec(ctx, `UPDATE tokens SET spent = true WHERE grant_id = $1 AND parent = $2 AND NOT spent`, t.grant, t.hash)
			if err != nil {
				return err
			}
			reused = lost.RowsAffected() == 0
		}
		if reused {
			return s.endCopiedGrant(ctx, tx, t)
		}
		if asked, err := s.audienceOf(form); form.Has("resource") && (err != nil || !slices.Contains(audiences, asked)) {
			return errWrongResource
		}
		if finish != nil {
			if err := finish(t, out); err != nil {
				return err
			}
		}
		return issue(ctx, tx, t, out)
	})
	if err == nil && reused {
		err = invalidGrant("this was already used, so its grant has been revoked")
	}
	return op.NewResponse(out), protocolError(err)
}

func issue(ctx context.Context, tx pgx.Tx, t ticket, out *oidc.AccessTokenResponse) error {
	var accessHash, refreshHash []byte
	out.AccessToken, accessHash = secret.AccessToken.New()
	out.RefreshToken, refreshHash = secret.RefreshToken.New()
	out.Scope = t.scopes
	// No token outlives the browser's sign-in that its grant lives in, if there is one.
	_, err := tx.Exec(ctx, `
		WITH traded AS (UPDATE tokens SET spent = true WHERE hash = $2),
		browser AS (SELECT b.expires_at FROM grants g JOIN browsers b ON b.id = g.browser_id WHERE g.id = $1)
		INSERT INTO tokens (hash, grant_id, expires_at, parent)
		VALUES ($3, $1, least(now() + $4, (TABLE browser)), NULL), ($5, $1, least(now() + $6, (TABLE browser)), $2)`,
		t.grant, t.hash, accessHash, accessLife, refreshHash, refreshLife)
	return err
}

// Revocation ends a token's whole grant, and answers alike for a token that it does not know.
func (s *oauthServer) Revocation(ctx context.Context, r *op.ClientRequest[oidc.RevocationRequest]) (*op.Response, error) {
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		var grant, browser string
		var by audit.Actor
		err := tx.QueryRow(ctx, `
			SELECT g.id, coalesce(g.browser_id, ''), a.id, a.login, g.name
			FROM tokens t JOIN grants g ON g.id = t.grant_id JOIN accounts a ON a.id = g.account_id WHERE t.hash = $1 AND g.client_id = $2`,
			secret.Hash(r.Data.Token), r.Client.GetID()).Scan(&grant, &browser, &by.Account, &by.Who, &by.App)
		if err != nil {
			return postgres.IfMissing(err, nil)
		}
		if browser != "" {
			// The browser would otherwise be let straight back in.
			return signOut(ctx, tx, by, "Signed out", browser)
		}
		return s.endGrants(ctx, tx, ending{by: by, action: "Disconnected an app"}, grant)
	})
	return op.NewResponse(struct{}{}), protocolError(err)
}

func (s *oauthServer) endCopiedGrant(ctx context.Context, tx pgx.Tx, t ticket) error {
	if t.browser != "" {
		return signOut(ctx, tx, automatic(t.account), "Signed out a browser whose token was used twice", t.browser)
	}
	return s.endGrants(ctx, tx, ending{by: automatic(t.account), action: "Disconnected an app whose token was used twice"}, t.grant)
}
