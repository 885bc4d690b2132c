package web

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/gorilla/sessions"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

const (
	attemptLife = 30 * time.Minute
	// attemptKey names both the cookie and the value in it.
	attemptKey = "attempt"
)

// attempt is a sign-in under way. It lives in an encrypted cookie, so a visitor creates no row.
type attempt struct {
	State, Nonce, Verifier string
	// Next is the local path to return to.
	Next string
	// Finished says that its answer has come.
	Finished bool

	Issuer, ClientID, Redirect string
	// Registered says that the dashboard registered the client itself.
	Registered bool
	// Resources are the services that the grant is for.
	Resources []string
	// Target is the resource that the authorization server is told of, if there is only one.
	Target string
	Scopes []string `json:"-"`
}

// registrationKey is what the dashboard's registered client is stored under.
func (a attempt) registrationKey() string { return a.Issuer + " " + a.Redirect }

// withResource adds the attempt's target, if it has one, to a request's options (RFC 8707).
func (a attempt) withResource(options ...oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	if a.Target != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", a.Target))
	}
	return options
}

// attemptCookie keeps a browser's latest attempt.
type attemptCookie struct {
	store *sessions.CookieStore
	name  string
}

func newAttemptCookie(config Config) *attemptCookie {
	model := config.Site.Cookie(attemptKey, "", attemptLife)
	cookies := sessions.NewCookieStore(config.Key.Derive("attempt signing"), config.Key.Derive("attempt encryption"))
	cookies.Options = &sessions.Options{Path: model.Path, HttpOnly: model.HttpOnly, Secure: model.Secure, SameSite: model.SameSite}
	cookies.MaxAge(model.MaxAge)
	return &attemptCookie{store: cookies, name: model.Name}
}

// begin starts an attempt. Tabs that start the same one at once share it, so that whichever signs in first succeeds.
func (c *attemptCookie) begin(w http.ResponseWriter, r *http.Request, planned attempt, next string) (attempt, error) {
	current := c.read(r)
	if current.registrationKey() == planned.registrationKey() && slices.Contains(current.Resources, planned.Resources[0]) {
		planned.State, planned.Nonce, planned.Verifier = current.State, current.Nonce, current.Verifier
	} else {
		planned.State, planned.Nonce, planned.Verifier = rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	}
	planned.Next = guard.LocalPath(next, "")
	if err := c.write(w, r, planned); err != nil {
		return attempt{}, err
	}
	return planned, nil
}

// finish ends an attempt. What stays of it can begin no sign-in, and only sends a second click where the first one went.
func (c *attemptCookie) finish(w http.ResponseWriter, r *http.Request, done attempt) error {
	return c.write(w, r, attempt{State: done.State, Next: done.Next, Finished: true})
}

// read returns the latest attempt, which is zero if there is none.
func (c *attemptCookie) read(r *http.Request) attempt {
	data, _ := c.open(r).Values[attemptKey].([]byte)
	var latest attempt
	if err := json.Unmarshal(data, &latest); err != nil {
		return attempt{}
	}
	return latest
}

func (c *attemptCookie) write(w http.ResponseWriter, r *http.Request, latest attempt) error {
	data, err := api.Marshal(latest)
	if err != nil {
		return fmt.Errorf("encode the sign-in attempt: %w", err)
	}
	cookie := c.open(r)
	cookie.Values[attemptKey] = data
	if err := cookie.Save(r, w); err != nil {
		return fmt.Errorf("save the sign-in attempt: %w", err)
	}
	return nil
}

func (c *attemptCookie) open(r *http.Request) *sessions.Session {
	// A cookie that does not decrypt yields an empty session, which is the right reading of it.
	cookie, _ := c.store.New(r, c.name)
	return cookie
}
