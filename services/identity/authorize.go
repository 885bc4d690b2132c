package identity

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	codeLife = time.Minute
	// cookieCheck marks a request that follows a sign-in. If it has no cookie, asking again would only loop.
	cookieCheck = "signed_in"
	// maxEcho bounds what a client has stored with its code.
	maxEcho = 1000
)

// codeRequest is what a code was issued for, and so what its exchange must match.
type codeRequest struct {
	RedirectURI string    `json:"redirect_uri"`
	Challenge   string    `json:"challenge"`
	Nonce       string    `json:"nonce"`
	AuthTime    time.Time `json:"auth_time"`
}

// ask is a client's request for access.
type ask struct {
	client   client
	audience auth.Audience
	scopes   []string
}

// vet checks an authorization request. Its refusals are never redirected: anyone can register a
// client, so a redirect before the person has agreed to anything would be an open one.
func (s *Service) vet(ctx context.Context, query url.Values) (a ask, err error) {
	for _, values := range query {
		if len(values) > 1 {
			return a, oidc.ErrInvalidRequest().WithDescription("a parameter is repeated")
		}
	}
	if a.client, err = s.findClient(ctx, query.Get("client_id")); err != nil {
		return a, err
	}
	if err := op.ValidateAuthReqRedirectURI(a.client, query.Get("redirect_uri"), oidc.ResponseTypeCode); err != nil {
		return a, err
	}
	if query.Get("response_type") != string(oidc.ResponseTypeCode) || query.Get("code_challenge") == "" || query.Get("code_challenge_method") != string(oidc.CodeChallengeMethodS256) {
		return a, oidc.ErrInvalidRequest().WithDescription("only the code flow with PKCE (S256) is offered")
	}
	if len(query.Get("code_challenge")) > maxEcho || len(query.Get("nonce")) > maxEcho {
		return a, oidc.ErrInvalidRequest().WithDescription("code_challenge and nonce may have %d characters at most", maxEcho)
	}
	if _, err := op.ValidateAuthReqPrompt(strings.Fields(query.Get("prompt")), nil); err != nil {
		return a, err
	}
	a.scopes = strings.Fields(query.Get("scope"))
	a.audience, err = s.audienceOf(query)
	return a, err
}

func (s *oauthServer) VerifyAuthRequest(ctx context.Context, r *op.Request[oidc.AuthRequest]) (*op.ClientRequest[oidc.AuthRequest], error) {
	if err := s.byAddress.Take(guard.Address(ctx)); err != nil {
		return nil, protocolError(err)
	}
	// The library insists on a scope, and MCP clients often send none.
	r.Data.Scopes = append(r.Data.Scopes, oidc.ScopeOfflineAccess)
	a, err := s.vet(ctx, r.Form)
	return &op.ClientRequest[oidc.AuthRequest]{Request: r, Client: a.client}, err
}

// Authorize keeps nothing for a visitor: the request waits in the address of the sign-in page, and then of the consent page.
func (s *oauthServer) Authorize(ctx context.Context, r *op.ClientRequest[oidc.AuthRequest]) (*op.Redirect, error) {
	c, _ := r.Client.(client)
	if !c.dashboard {
		return op.NewRedirect(consentPath + "?" + r.Form.Encode()), nil
	}
	b, err := s.signedIn(ctx, r.Header)
	if err != nil || b == nil {
		return op.NewRedirect(askToSignIn(authorizePath, r.Form)), protocolError(err)
	}
	target, err := s.grantCode(ctx, b, consent{ask: ask{client: c, scopes: r.Data.Scopes}}, r.Form)
	return op.NewRedirect(target), protocolError(err)
}

// grantCode returns the client's redirect, with a code for what was agreed.
func (s *Service) grantCode(ctx context.Context, b *browser, agreed consent, query url.Values) (string, error) {
	code, hash := secret.Code.New()
	request := &codeRequest{RedirectURI: query.Get("redirect_uri"), Challenge: query.Get("code_challenge"), Nonce: query.Get("nonce"), AuthTime: b.since}
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return insertGrant(ctx, tx, b, agreed, hash, codeLife, request) })
	if err != nil {
		return "", err
	}
	return s.answerClient(query, "code", code)
}

func (s *Service) answerClient(query url.Values, name, value string) (string, error) {
	target, err := url.Parse(query.Get("redirect_uri"))
	if err != nil {
		return "", err
	}
	answer := target.Query()
	answer.Set(name, value)
	answer.Set("iss", s.config.Site.Origin)
	if query.Has("state") {
		answer.Set("state", query.Get("state"))
	}
	target.RawQuery = answer.Encode()
	return target.String(), nil
}

// insertGrant records what was agreed, with a ticket that the client trades for its tokens.
// One browser's same answer to the same request is one grant, however often it is sent.
func insertGrant(ctx context.Context, tx pgx.Tx, b *browser, agreed consent, ticket []byte, life time.Duration, request *codeRequest) error {
	audiences, browser := []auth.Audience{agreed.audience}, ""
	if agreed.client.dashboard {
		audiences, browser = everything, b.id
	}
	scopes := []string{}
	for scope, granted := range map[string]bool{
		oidc.ScopeOpenID: slices.Contains(agreed.scopes, oidc.ScopeOpenID), scopeRead: agreed.project != "", scopeWrite: agreed.canWrite,
	} {
		if granted {
			scopes = append(scopes, scope)
		}
	}
	slices.Sort(scopes)
	var form string
	if request != nil && !agreed.client.dashboard {
		form = "consent " + api.Fingerprint(fmt.Sprintln(b.id, agreed.client.id, request.Challenge, audiences, agreed.project, scopes))
	}
	var isNew bool
	err := tx.QueryRow(ctx, `
		WITH g AS (
			INSERT INTO grants (id, account_id, client_id, browser_id, audiences, scopes, is_owner, name, access, project_id, can_write, form_id)
			VALUES ($1, $2, $3, nullif($4, ''), $5, $6, $7, $8, $9, $10, $11, nullif($15, ''))
			ON CONFLICT (account_id, form_id) WHERE form_id IS NOT NULL DO UPDATE SET access = $9 RETURNING id
		), welcomed AS (
			UPDATE clients SET expires_at = NULL WHERE id = $3
		)
		INSERT INTO tokens (hash, grant_id, expires_at, request) SELECT $12, id, now() + $13, $14 FROM g RETURNING grant_id = $1`,
		secret.NewID("g_"), b.account, agreed.client.id, browser, audiences, scopes, agreed.client.dashboard, agreed.client.name,
		agreed.access, agreed.project, agreed.canWrite, ticket, life, request, form).Scan(&isNew)
	if err != nil {
		return fmt.Errorf("record a grant: %w", err)
	}
	if !isNew || agreed.client.dashboard {
		return nil
	}
	return audit.Record(ctx, tx, onSignInPage(b.account, b.login), audit.Act{Action: "Connected an app", Object: agreed.client.name})
}
