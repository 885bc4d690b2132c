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
	select {
	case <-ctx.Done():
		return "", unreachable(ctx.Err())
	case renewal := <-g.server.renewals.DoChan(g.login+held.Access, func() (any, error) { return g.renew(ctx, held.Access) }):
		if renewal.Err != nil {
			g.ended.Store(errors.Is(renewal.Err, errDisconnected))
			return "", renewal.Err
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.tokens, _ = renewal.Val.(store.Tokens)
		return g.tokens.Access, nil
	}
}

// renew replaces a worn access token, unless another request already has. The end of the
// grant that signed the browser in ends its login, and that of another only disconnects its service.
func (g *grant) renew(ctx context.Context, worn string) (tokens store.Tokens, err error) {
	// Once the refresh token is spent its successor must be saved, even if the browser has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*callTimeout)
	defer cancel()
	s := g.server
	var disconnected, unknownClient bool
	err = s.config.Store.ChangeGrants(ctx, g.login, func(grants []store.Grant) ([]store.Grant, error) {
		i := store.GrantFor(grants, g.issued.Resources[0])
		if disconnected = i < 0; disconnected {
			return grants, nil
		}
		if tokens = grants[i].Tokens; usable(tokens, worn) {
			return grants, nil
		}
		p, client, err := s.holder(ctx, grants[i])
		if err == nil {
			tokens, err = p.refresh(ctx, client, tokens)
		}
		if unknownClient = g.issued.Registered != nil && refusedAs(err, "invalid_client"); unknownClient {
			err = store.ErrSignedOut
		}
		if disconnected = i > 0 && errors.Is(err, store.ErrSignedOut); disconnected {
			return slices.Delete(grants, i, i+1), nil
		}
		grants[i].Tokens = tokens
		return grants, err
	})
	if unknownClient {
		err = errors.Join(err, s.config.Store.ForgetClient(ctx, g.issued.Issuer, g.issued.Registered.ID))
	}
	if errors.Is(err, store.ErrSignedOut) {
		err = errors.Join(err, s.config.Store.EndLogin(ctx, g.login))
	} else if disconnected {
		err = errDisconnected
	}
	return tokens, err
}
