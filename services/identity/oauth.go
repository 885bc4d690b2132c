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
	var privateKeys, publicKeys []jose.JSONWebKey
	// Derived, so that every replica signs alike and the database holds no key. In a rotation another replica may sign with either.
	for _, master := range s.config.Key.All() {
		private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), master.Derive("id token signing"))
		if err != nil {
			return nil, fmt.Errorf("derive the signing key: %w", err)
		}
		key := jose.JSONWebKey{Key: private, Algorithm: string(jose.ES256), Use: "sig", KeyID: master.ID()}
		privateKeys = append(privateKeys, key)
		publicKeys = append(publicKeys, key.Public())
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: privateKeys[0]}, (&jose.SignerOptions{}).WithType("JWT"))
	if err != nil {
		return nil, fmt.Errorf("prepare the signing key: %w", err)
	}
	endpoints := op.Endpoints{
		Token:               op.NewEndpoint(tokenPath),
		Revocation:          op.NewEndpoint(revokePath),
		JwksURI:             op.NewEndpoint(keysPath),
		DeviceAuthorization: op.NewEndpoint(devicePath),
	}
	server := &oauthServer{Service: s, signer: signer, publicKeys: publicKeys}
	return op.RegisterServer(server, endpoints, op.WithServerCORSOptions(nil), op.WithHTTPMiddleware(checkRequest)), nil
}

// checkRequest refuses what the library would let through: input that is not text, and a GET that changes something.
func checkRequest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := guard.ParseForm(r); err != nil {
			op.WriteError(w, r, oidc.ErrInvalidRequest().WithDescription("%s", err), nil)
			return
		}
		if r.Method != http.MethodPost && r.URL.Path != keysPath {
			op.WriteError(w, r, oidc.ErrInvalidRequest().WithDescription("this endpoint takes POST"), nil)
			return
		}
		next.ServeHTTP(basicChallenger{w}, r)
	})
}

// basicChallenger gives a 401 its challenge, for which the library has no way.
type basicChallenger struct{ http.ResponseWriter }

func (w basicChallenger) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Meshdeck"`)
	}
	w.ResponseWriter.WriteHeader(status)
}

// protocolError keeps a database's words from the client. A failure of ours is never invalid_grant, which would end its sign-in.
func protocolError(err error) error {
	if _, isProtocol := errors.AsType[*oidc.Error](err); isProtocol {
		return err
	}
	refusal := api.AsError(err)
	answer := oidc.ErrServerError().WithDescription("%s", refusal.Message).WithParent(err)
	return op.NewStatusError(answer, cmp.Or(refusal.Status, http.StatusInternalServerError))
}

func (s *oauthServer) Keys(context.Context, *op.Request[struct{}]) (*op.Response, error) {
	return op.NewResponse(jose.JSONWebKeySet{Keys: s.publicKeys}), nil
}
