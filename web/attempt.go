package web

import (
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/gorilla/sessions"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

const attemptLife = 30 * time.Minute

// attempt is a sign-in under way. It lives in an encrypted cookie, so a visitor creates no row.
type attempt struct {
	State, Nonce, Verifier string
	// Next is the local path to return to.
	Next string
	// Finished says that its answer has come.
	Finished bool

	Issuer, ClientID, Redirect string
	// Registered says that the dashboard made the client itself.
	Registered bool
	// Resources are the services that the grant is for. Target is the one that the server is told of, if there is only one.
	Resources []string
	Target    string
	Scopes    []string `json:"-"`
}

// place is where a client is registered.
func (a attempt) place() string { return a.Issuer + " " + a.Redirect }

func (a attempt) options(options ...oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	if a.Target != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", a.Target))
	}
	return options
}

type attempts struct {
	cookies *sessions.CookieStore
	name    string
}

func newAttempts(config Config) *attempts {
	cookie := config.Site.Cookie("attempt", "", attemptLife)
	cookies := sessions.NewCookieStore(config.Key.Derive("attempt signing"), config.Key.Derive("attempt encryption"))
	cookies.Options = &sessions.Options{Path: cookie.Path, HttpOnly: cookie.HttpOnly, Secure: cookie.Secure, SameSite: cookie.SameSite}
	cookies.MaxAge(cookie.MaxAge)
	return &attempts{cookies: cookies, name: cookie.Name}
}

// begin starts an attempt. Tabs that start the same one together share it, so that whichever signs in first succeeds.
func (a *attempts) begin(w http.ResponseWriter, r *http.Request, planned attempt, next string) (attempt, error) {
	cookie, current := a.read(r)
	if current.place() != planned.place() || !slices.Contains(current.Resources, planned.Resources[0]) {
		current = attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	}
	planned.State, planned.Nonce, planned.Verifier, planned.Next = current.State, current.Nonce, current.Verifier, guard.LocalPath(next, "")
	cookie.Values["attempt"], _ = api.Marshal(planned)
	return planned, cookie.Save(r, w)
}

// finish ends an attempt. What stays of it can begin no sign-in, and only sends a second click where the first one went.
func (a *attempts) finish(w http.ResponseWriter, r *http.Request, done attempt) error {
	cookie, _ := a.read(r)
	cookie.Values["attempt"], _ = api.Marshal(attempt{State: done.State, Next: done.Next, Finished: true})
	return cookie.Save(r, w)
}

// read returns the latest attempt, which is zero if there is none.
func (a *attempts) read(r *http.Request) (cookie *sessions.Session, current attempt) {
	// A cookie that does not decrypt yields an empty session, which is the right reading of it.
	cookie, _ = a.cookies.New(r, a.name)
	data, _ := cookie.Values["attempt"].([]byte)
	_ = json.Unmarshal(data, &current)
	return cookie, current
}
