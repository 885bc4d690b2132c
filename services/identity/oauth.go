package identity

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

const (
	authorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/token"
	revokePath    = "/oauth/revoke"
	keysPath      = "/oauth/keys"
	registerPath  = "/oauth/register"
	devicePath    = "/oauth/device"
)

// oauthServer gives the library's protocol handling its accounts and tokens.
type oauthServer struct {
	op.UnimplementedServer
	*Service
	signer     jose.Signer
	publicKeys []jose.JSONWebKey
}

func newOAuthServer(s *Service) (http.Handler, error) {
	var keys, public []jose.JSONWebKey
	// Derived, so that every replica signs alike and the database holds no key. In a rotation another replica may sign with either.
	for _, master := range s.config.Key.All() {
		private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), master.Derive("id token signing"))
		if err != nil {
			return nil, fmt.Errorf("derive the signing key: %w", err)
		}
		key := jose.JSONWebKey{Key: private, Algorithm: string(jose.ES256), Use: "sig", KeyID: master.ID()}
		keys, public = append(keys, key), append(public, key.Public())
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: keys[0]}, (&jose.SignerOptions{}).WithType("JWT"))
	if err != nil {
		return nil, err
	}
	endpoints := op.Endpoints{
		Authorization: op.NewEndpoint(authorizePath), Token: op.NewEndpoint(tokenPath),
		Revocation: op.NewEndpoint(revokePath), JwksURI: op.NewEndpoint(keysPath), DeviceAuthorization: op.NewEndpoint(devicePath),
	}
	server := &oauthServer{Service: s, signer: signer, publicKeys: public}
	return op.RegisterServer(server, endpoints, op.WithServerCORSOptions(nil), op.WithHTTPMiddleware(requireText)), nil
}

func requireText(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := guard.ParseForm(r)
		if err == nil && r.Method != http.MethodPost && r.URL.Path != authorizePath && r.URL.Path != keysPath {
			err = errors.New("this endpoint takes POST")
		}
		if err != nil {
			op.WriteError(w, r, oidc.ErrInvalidRequest().WithDescription("%s", err), nil)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// protocolError keeps a database's words from the client. A failure of ours is never invalid_grant, which would end its sign-in.
func protocolError(err error) error {
	if _, spoken := errors.AsType[*oidc.Error](err); spoken || err == nil {
		return err
	}
	refusal := api.AsError(err)
	return op.NewStatusError(oidc.ErrServerError().WithDescription("%s", refusal.Message).WithParent(err), cmp.Or(refusal.Status, http.StatusInternalServerError))
}

func (s *oauthServer) Keys(context.Context, *op.Request[struct{}]) (*op.Response, error) {
	return op.NewResponse(jose.JSONWebKeySet{Keys: s.publicKeys}), nil
}
