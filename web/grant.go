package web

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/store"
)

// renewalMargin is how long before it expires that an access token is replaced.
const renewalMargin = time.Minute

// grant is a login's tokens, as a credential that renews itself.
type grant struct {
	server *Server
	login  string

	mu     sync.Mutex
	tokens store.Tokens
}

func usable(tokens store.Tokens, refused string) bool {
	return tokens.Access != refused && (tokens.Expires.IsZero() || time.Until(tokens.Expires) > renewalMargin)
}

// Bearer implements api.Credential.
func (g *grant) Bearer(ctx context.Context, refused string) (string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if usable(g.tokens, refused) {
		return g.tokens.Access, nil
	}
	// Requests in this process share one renewal, which holds one connection. The row's lock serves across replicas.
	renewed, err, _ := g.server.renewals.Do(g.login+g.tokens.Access, func() (any, error) {
		return g.server.renew(ctx, g.login, g.tokens.Access)
	})
	if err != nil {
		return "", err
	}
	g.tokens, _ = renewed.(store.Tokens)
	return g.tokens.Access, nil
}

// renew replaces a worn access token, unless another request already has.
func (s *Server) renew(ctx context.Context, login, worn string) (store.Tokens, error) {
	// Once the refresh token is spent its successor must be saved, even if the browser has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*callTimeout)
	defer cancel()
	tokens, err := s.config.Store.RenewTokens(ctx, login, func(current store.Tokens) (store.Tokens, error) {
		if usable(current, worn) {
			return current, nil
		}
		return s.provider.refresh(ctx, current)
	})
	if errors.Is(err, store.ErrSignedOut) {
		err = errors.Join(err, s.config.Store.EndLogin(ctx, login))
	}
	return tokens, err
}
