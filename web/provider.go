package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
)

// maxProviderAnswer bounds an authorization server's answers, which the libraries read whole.
const maxProviderAnswer = 1 << 20

// provider is an authorization server, as its client sees it.
type provider struct {
	oauthex.AuthServerMeta
	EndSessionEndpoint string `json:"end_session_endpoint"`
	http               *http.Client
	// openID is nil for a server that does not say who signed in.
	openID *oidc.Provider
}

func oauthClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: boundedTransport{transport},
		Timeout:   callTimeout,
		// A redirect would carry a code or a token to somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// boundedTransport cuts off an answer at maxProviderAnswer.
type boundedTransport struct{ next http.RoundTripper }

func (t boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	res, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	res.Body = http.MaxBytesReader(nil, res.Body, maxProviderAnswer)
	return res, nil
}

func providerUnreachable(cause error) error {
	err := api.Errorf(http.StatusServiceUnavailable, "The sign-in service did not answer. Try again in a moment.")
	err.Cause = cause
	return err
}

// provider reads an issuer's metadata on first use, since it may start after the dashboard does.
func (s *Server) provider(ctx context.Context, issuer string) (*provider, error) {
	if known, ok := s.providers.Load(issuer); ok {
		return known.(*provider), nil
	}
	found, err := s.fetchProvider(ctx, issuer)
	if err != nil {
		return nil, providerUnreachable(err)
	}
	if err := found.checkEndpoints(issuer); err != nil {
		return nil, providerUnreachable(err)
	}
	s.providers.Store(issuer, found)
	return found, nil
}

// fetchProvider reads OpenID's metadata or, from an issuer elsewhere that has none, plain OAuth's (RFC 8414).
func (s *Server) fetchProvider(ctx context.Context, issuer string) (*provider, error) {
	if issuer == s.config.Site.Origin {
		return fetchOpenIDProvider(ctx, issuer, oauthClient(s.config.Identity))
	}
	client := oauthClient(s.config.Outside)
	found, err := fetchOpenIDProvider(ctx, issuer, client)
	if errors.Is(err, errNoOpenID) {
		if metadata, _ := mcpauth.GetAuthServerMetadata(ctx, issuer, client); metadata != nil {
			return &provider{AuthServerMeta: *metadata, http: client}, nil
		}
	}
	return found, err
}

var errNoOpenID = errors.New("read the OpenID metadata")

func fetchOpenIDProvider(ctx context.Context, issuer string, client *http.Client) (*provider, error) {
	openID, err := oidc.NewProvider(oidc.ClientContext(ctx, client), issuer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoOpenID, err)
	}
	found := &provider{http: client, openID: openID}
	if err := openID.Claims(found); err != nil {
		return nil, fmt.Errorf("decode the OpenID metadata: %w", err)
	}
	return found, nil
}

// checkEndpoints refuses a provider that would have codes or tokens sent in the clear.
func (p *provider) checkEndpoints(issuer string) error {
	// The last two are optional.
	endpoints := []string{
		p.AuthorizationEndpoint, p.TokenEndpoint, cmp.Or(p.RevocationEndpoint, issuer), cmp.Or(p.RegistrationEndpoint, issuer),
	}
	for _, endpoint := range endpoints {
		if !isSecure(endpoint) {
			return fmt.Errorf("%s names the endpoint %q, which is not https", issuer, endpoint)
		}
	}
	return nil
}

func isSecure(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return parsed.Scheme == "https" || parsed.Scheme == "http" && guard.IsLoopback(parsed.Hostname())
}

// register creates a client for the dashboard (RFC 7591).
func (p *provider) register(ctx context.Context, name string, planned attempt) (store.Client, error) {
	registered, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName:              name,
		RedirectURIs:            []string{planned.Redirect},
		TokenEndpointAuthMethod: p.preferredAuthMethod(),
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
		Scope:                   strings.Join(planned.Scopes, " "),
	}, p.http)
	if err != nil {
		// The library's error may quote the answer, and with it a secret.
		return store.Client{}, providerUnreachable(errors.New("registration failed at " + p.RegistrationEndpoint))
	}
	inBody := registered.ClientSecret == "" || registered.TokenEndpointAuthMethod == "client_secret_post"
	return store.Client{ID: registered.ClientID, Secret: registered.ClientSecret, InBody: inBody}, nil
}

func (p *provider) preferredAuthMethod() string {
	const standard = "client_secret_basic"
	for _, method := range []string{standard, "client_secret_post", "none"} {
		if slices.Contains(p.TokenEndpointAuthMethodsSupported, method) {
			return method
		}
	}
	return standard
}
