package identity

import (
	"cmp"
	"errors"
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
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	maxClientName = 80
	maxRedirects  = 10
	maxRedirect   = 1000
	// unusedClientLife is how long a client that nobody has let in is remembered.
	unusedClientLife = 7 * 24 * time.Hour
)

// registration is a client's metadata (RFC 7591). What else a client sends is ignored, so nothing of its is ever fetched.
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

func (s *Service) registerClient(w http.ResponseWriter, r *http.Request) {
	made, err := s.register(r)
	if err == nil {
		_ = rest.WriteJSON(w, http.StatusCreated, made)
		return
	}
	refusal := s.Calls.Explain(r.Context(), err)
	refusal.SetRetryAfter(w.Header())
	answer := oidc.Error{ErrorType: "invalid_client_metadata", Description: refusal.Message}
	if refusal.Field == "redirect_uris" {
		answer.ErrorType = "invalid_redirect_uri"
	}
	_ = rest.WriteJSON(w, refusal.Status, &answer)
}

func (s *Service) register(r *http.Request) (registration, error) {
	var in registration
	if err := s.registrations.Take(guard.Address(r.Context())); err != nil {
		return in, err
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || !guard.IsText(in.Name+strings.Join(in.RedirectURIs, "")) {
		return in, api.Errorf(http.StatusBadRequest, "Send the client's metadata as a JSON object.")
	}
	err := cmp.Or(check.Line("client_name", &in.Name, maxClientName), check.OneOf("token_endpoint_auth_method", &in.AuthMethod, authMethods...), checkRedirects(in))
	if err != nil {
		return in, err
	}
	out := registration{
		ID: secret.NewID("client_"), IssuedAt: time.Now().Unix(), Name: cmp.Or(in.Name, "An unnamed app"), RedirectURIs: append([]string{}, in.RedirectURIs...),
		AuthMethod: in.AuthMethod, GrantTypes: grantTypes, ResponseTypes: []string{string(oidc.ResponseTypeCode)},
	}
	var hash []byte
	if in.AuthMethod != oidc.AuthMethodNone {
		out.Secret, hash = secret.ClientSecret.New()
	}
	_, err = s.db.Exec(r.Context(), `INSERT INTO clients (id, name, redirect_uris, secret_hash, expires_at) VALUES ($1, $2, $3, $4, now() + $5)`,
		out.ID, out.Name, out.RedirectURIs, hash, unusedClientLife)
	return out, err
}

// checkRedirects takes https, http on this machine, and an app's own scheme. A device needs none.
func checkRedirects(in registration) error {
	if len(in.RedirectURIs) > maxRedirects || (len(in.RedirectURIs) == 0 && !slices.Contains(in.GrantTypes, oidc.GrantTypeDeviceCode)) {
		return api.Invalid("redirect_uris", "Give 1 to %d redirect_uris.", maxRedirects)
	}
	for _, uri := range in.RedirectURIs {
		u, err := url.Parse(uri)
		if err == nil && (u.Scheme == "http" && !guard.IsLoopback(u.Hostname()) || u.Scheme == "https" && u.Host == "" ||
			slices.Contains([]string{"", "javascript", "data", "file", "blob", "vbscript", "about", "ftp", "ws", "wss"}, u.Scheme)) {
			err = errors.ErrUnsupported
		}
		if err != nil || len(uri) > maxRedirect || u.Fragment != "" || u.User != nil {
			return api.Invalid("redirect_uris", "A redirect URI is https, http on a loopback address, or an app's own scheme, with no fragment.")
		}
	}
	return nil
}
