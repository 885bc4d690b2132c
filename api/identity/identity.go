// Package identity declares the calls by which a person looks after their own sign-ins. All are this implementation's own.
package identity

import (
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// Prefix is the path under which every call lives.
const Prefix = "/api/identity/"

// Dialect answers as the messaging service does.
var Dialect = func() *api.Dialect {
	dialect := *messaging.Dialect
	dialect.Service = "sign-in"
	return &dialect
}()

func call[In, Out any](name, summary string) api.Call[In, Out] {
	return api.Call[In, Out]{Spec: api.Spec{
		Name: name, Method: http.MethodPost, Path: Prefix + name, Who: api.Owner, Ours: true, Summary: summary, Dialect: Dialect,
	}}
}

// The calls.
var (
	Grants      = call[api.None, GrantList]("grants", "Lists the account's connected apps, personal tokens and signed-in browsers.")
	KeysOf      = call[GrantRequest, GrantKeys]("grant_keys", "Names the working keys that an app or a personal token made.")
	Revoke      = call[RevokeRequest, Revoked]("revoke", "Ends one of them.")
	TokenCreate = call[TokenRequest, Token]("token_create", "Makes a personal token. Only the dashboard may.")
	PasswordSet = call[PasswordRequest, api.Effect]("password_set", "Changes the password, and signs out every other browser and app.")
	Audit       = call[api.AuditRequest, api.AuditLog]("audit", "Reads the log of sign-ins, consents and tokens.")
)

// Grant is something that can act as the account.
type Grant struct {
	ID string `json:"id"`
	// Name is an app's own claim, a token's label or a browser's make.
	Name string `json:"name"`
	// Access says in words what an app may reach.
	Access    string     `json:"access,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
	LastUsed  *time.Time `json:"last_used,omitempty"`
	// Current marks the browser that is asking.
	Current bool `json:"current,omitempty"`
}

// GrantList is everything that can act as the account, newest first.
type GrantList struct {
	Login    string  `json:"login"`
	Apps     []Grant `json:"apps"`
	Tokens   []Grant `json:"tokens"`
	Browsers []Grant `json:"browsers"`
}

// GrantRequest names an app or a token.
type GrantRequest struct {
	ID string `json:"id"`
}

// GrantKeys is the keys, in both services, that would end with an app or a token.
type GrantKeys struct {
	Keys  []string `json:"keys" jsonschema:"The first 200, each as its agent and its label or project."`
	Total int      `json:"total"`
}

// Revoked says what a revocation ended.
type Revoked struct {
	api.Effect
	KeysEnded int `json:"keys_ended"`
}

// RevokeRequest ends an app, a token or a browser.
type RevokeRequest struct {
	ID       string `json:"id"`
	KeepKeys bool   `json:"keep_keys,omitempty" jsonschema:"Leave the agents' keys that it made working."`
}

// TokenRequest makes a personal token.
type TokenRequest struct {
	Label    string `json:"label"`
	ClientID string `json:"client_id,omitempty" jsonschema:"A repeat with the same one makes no second token. For five minutes it gets the first, if that is unused."`
}

// Token is the only answer that ever holds a personal token.
type Token struct {
	api.Effect
	Token string `json:"token"`
}

// PasswordRequest changes the password.
type PasswordRequest struct {
	Current  string `json:"current"`
	Password string `json:"password"`
}
