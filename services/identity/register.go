package identity

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	unnamedClient = "An unnamed app"
	maxClientName = 80
	maxRedirects  = 10
	maxRedirect   = 1000
	// unusedClientLife is how long a client that nobody has let in is remembered.
	unusedClientLife = 7 * 24 * time.Hour
)

// registration is a client's metadata (RFC 7591). What else a client sends is ignored, so no address in it is ever fetched.
type registration struct {
	ID            string           `json:"client_id"`
	Secret        string           `json:"client_secret,omitempty"`
	IssuedAt      int64            `json:"client_id_issued_at"`
	SecretExpires int64            `json:"client_secret_expires_at"`
	Name          string           `json:"client_name"`
	RedirectURIs  []string         `json:"redirect_uris"`
	AuthMethod    oidc.AuthMethod  `json:"token_endpoint_auth_method"`
	GrantTypes    []oidc.GrantType `json:"grant_types"`
	ResponseTypes []string         `json:"response_types"`
}

func (s *Service) serveRegistration(w http.ResponseWriter, r *http.Request) {
	registered, err := s.registerClient(r)
	if err != nil {
		s.refuseRegistration(w, r, err)
		return
	}
	_ = rest.WriteJSON(w, http.StatusCreated, registered)
}

func (s *Service) refuseRegistration(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.Calls.Explain(r.Context(), err)
	refusal.SetRetryAfter(w.Header())
	answer := oidc.Error{ErrorType: "invalid_client_metadata", Description: refusal.Message}
	if refusal.Field == "redirect_uris" {
		answer.ErrorType = "invalid_redirect_uri"
	}
	_ = rest.WriteJSON(w, refusal.Status, &answer)
}

func (s *Service) registerClient(r *http.Request) (registration, error) {
	if err := s.registrations.Take(guard.Address(r.Context())); err != nil {
		return registration{}, err
	}
	in, err := readClientMetadata(r.Body)
	if err != nil {
		return registration{}, err
	}
	if err := check.OneOf("token_endpoint_auth_method", &in.AuthMethod, authMethods...); err != nil {
		return registration{}, err
	}
	out := registration{
		ID:            secret.NewID("client_"),
		IssuedAt:      time.Now().Unix(),
		Name:          cmp.Or(in.Name, unnamedClient),
		RedirectURIs:  append([]string{}, in.RedirectURIs...),
		AuthMethod:    in.AuthMethod,
		GrantTypes:    grantTypes,
		ResponseTypes: []string{string(oidc.ResponseTypeCode)},
	}
	var secretHash []byte
	if in.AuthMethod != oidc.AuthMethodNone {
		out.Secret, secretHash = secret.ClientSecret.New()
	}
	err = postgres.Exec(r.Context(), s.db, "register a client", `
		INSERT INTO clients (id, name, redirect_uris, secret_hash, expires_at)
		VALUES (@id, @name, @redirect_uris, @secret_hash, now() + @life)`,
		postgres.Args{
			"id": out.ID, "name": out.Name, "redirect_uris": out.RedirectURIs, "secret_hash": secretHash, "life": unusedClientLife,
		})
	if err != nil {
		return registration{}, err
	}
	return out, nil
}

var errNotMetadata = api.Errorf(http.StatusBadRequest, "Send the client's metadata as a JSON object.")

// readClientMetadata reads a registration or a client's document.
func readClientMetadata(body io.Reader) (registration, error) {
	var in registration
	if err := json.NewDecoder(body).Decode(&in); err != nil {
		return registration{}, errNotMetadata
	}
	if !guard.IsText(in.Name + strings.Join(in.RedirectURIs, "")) {
		return registration{}, errNotMetadata
	}
	if err := check.Line("client_name", &in.Name, maxClientName); err != nil {
		return registration{}, err
	}
	if err := checkRedirects(in); err != nil {
		return registration{}, err
	}
	return in, nil
}

func checkRedirects(in registration) error {
	// A device has no browser to redirect.
	needsOne := !slices.Contains(in.GrantTypes, oidc.GrantTypeDeviceCode)
	if len(in.RedirectURIs) > maxRedirects || (needsOne && len(in.RedirectURIs) == 0) {
		return api.Invalid("redirect_uris", "Give 1 to %d redirect_uris.", maxRedirects)
	}
	for _, uri := range in.RedirectURIs {
		if !isSafeRedirect(uri) {
			return api.Invalid("redirect_uris",
				"A redirect URI is https, http on a loopback address, or an app's own scheme, with no fragment.")
		}
	}
	return nil
}

// isSafeRedirect takes https, http on this machine, and an app's own scheme.
func isSafeRedirect(uri string) bool {
	parsed, err := url.Parse(uri)
	if err != nil {
		return false
	}
	if len(uri) > maxRedirect || parsed.Fragment != "" || parsed.User != nil {
		return false
	}
	switch parsed.Scheme {
	case "https":
		return parsed.Host != ""
	case "http":
		return guard.IsLoopback(parsed.Hostname())
	case "", "javascript", "data", "file", "blob", "vbscript", "about", "ftp", "ws", "wss":
		return false
	}
	return true
}
