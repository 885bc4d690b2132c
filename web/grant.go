package web

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/meshdeck/meshdeck/store"
)

// renewalMargin is how long before it expires that an access token is replaced.
const renewalMargin = time.Minute

// errDisconnected says that a grant has ended, and its login goes on without it.
var errDisconnected = errors.New("the grant has ended")

// grant is one of a login's grants, as a credential that renews itself.
type grant struct {
	server *Server
	login  string
	// issued is the grant as the request found it.
	issued store.Grant
	ended  atomic.Bool

	mu     sync.Mutex
	tokens store.Tokens
}

// usable reports whether an access token will last a while, and is not the one that was just refused.
func usable(tokens store.Tokens, refused string) bool {
	return tokens.Access != refused && (tokens.Expires.IsZero() || time.Until(tokens.Expires) > renewalMargin)
}

// Bearer implements api.Credential.
func (g *grant) Bearer(ctx context.Context, refused string) (string, error) {
	g.mu.Lock()
	held := g.tokens
	g.mu.Unlock()
	if usable(held, refused) {
		return held.Access, nil
	}

	// Requests in this process share one renewal, which holds one connection. The row's lock serves across replicas.
	renewed := g.server.inFlight.DoChan(g.login+held.Access, func() (any, error) { return g.renew(ctx, held.Access) })
	select {
	case <-ctx.Done():
		return "", providerUnreachable(ctx.Err())
	case renewal := <-renewed:
		if renewal.Err != nil {
			g.ended.Store(errors.Is(renewal.Err, errDisconnected))
			return "", renewal.Err
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.tokens = renewal.Val.(store.Tokens)
		return g.tokens.Access, nil
	}
}

// renew replaces an old access token, unless another request already has. The end of the
// grant that signed the browser in ends its login, and that of another only disconnects its service.
func (g *grant) renew(ctx context.Context, oldAccess string) (store.Tokens, error) {
	// Once the refresh token is spent its successor must be saved, even if the browser has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*callTimeout)
	defer cancel()
	db := g.server.config.Store

	renewal := renewal{grant: g, oldAccess: oldAccess}
	err := db.ChangeGrants(ctx, g.login, func(grants []store.Grant) ([]store.Grant, error) { return renewal.apply(ctx, grants) })
	if renewal.clientUnknown {
		// The next sign-in must register again.
		err = errors.Join(err, db.ForgetClient(ctx, g.issued.Issuer, g.issued.Registered.ID))
	}
	if errors.Is(err, store.ErrSignedOut) {
		return store.Tokens{}, errors.Join(err, db.EndLogin(ctx, g.login))
	}
	if renewal.disconnected {
		return store.Tokens{}, errDisconnected
	}
	if err != nil {
		return store.Tokens{}, err
	}
	return renewal.tokens, nil
}

// renewal is the part of renew that runs while the login's row is locked, and what came of it.
type renewal struct {
	grant     *grant
	oldAccess string

	tokens store.Tokens
	// disconnected says that the login goes on without this grant.
	disconnected bool
	// clientUnknown says that the authorization server has forgotten the client that the dashboard registered.
	clientUnknown bool
}

// apply returns the login's grants as they are to be stored.
func (r *renewal) apply(ctx context.Context, grants []store.Grant) ([]store.Grant, error) {
	i := store.GrantFor(grants, r.grant.issued.Resources[0])
	if i < 0 {
		r.disconnected = true
		return grants, nil
	}
	if usable(grants[i].Tokens, r.oldAccess) {
		r.tokens = grants[i].Tokens
		return grants, nil
	}

	tokens, err := r.grant.server.refreshTokens(ctx, grants[i])
	if r.grant.issued.Registered != nil && isOAuthError(err, "invalid_client") {
		r.clientUnknown = true
		err = store.ErrSignedOut
	}
	// The first grant is the one that signed the browser in.
	if i > 0 && errors.Is(err, store.ErrSignedOut) {
		r.disconnected = true
		return slices.Delete(grants, i, i+1), nil
	}
	if err != nil {
		return nil, err
	}
	r.tokens, grants[i].Tokens = tokens, tokens
	return grants, nil
}

func (s *Server) refreshTokens(ctx context.Context, granted store.Grant) (store.Tokens, error) {
	provider, client, err := s.providerAndClient(ctx, granted)
	if err != nil {
		return store.Tokens{}, err
	}
	return provider.refresh(ctx, client, granted.Tokens)
}
