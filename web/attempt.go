package web

import (
	"crypto/rand"
	"net/http"
	"time"

	"github.com/gorilla/sessions"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/internal/guard"
)

const attemptLife = 30 * time.Minute

// attempt is a sign-in under way. It lives in an encrypted cookie, so a visitor creates no row.
type attempt struct {
	state, nonce, verifier string
	// next is the local path to return to.
	next string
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

// begin starts an attempt. Tabs that start one together share it, so that whichever signs in first succeeds.
func (a *attempts) begin(w http.ResponseWriter, r *http.Request, next string) (attempt, error) {
	cookie, current := a.read(r)
	if current.state == "" {
		current = attempt{state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier()}
	}
	current.next = guard.LocalPath(next, "")
	cookie.Values["attempt"] = []string{current.state, current.nonce, current.verifier, current.next}
	return current, cookie.Save(r, w)
}

// take returns the attempt under way, which is zero if there is none, and ends it.
func (a *attempts) take(w http.ResponseWriter, r *http.Request) (attempt, error) {
	cookie, current := a.read(r)
	clear(cookie.Values)
	cookie.Options.MaxAge = -1
	return current, cookie.Save(r, w)
}

func (a *attempts) read(r *http.Request) (*sessions.Session, attempt) {
	// A cookie that does not decrypt yields an empty session, which is the right reading of it.
	cookie, _ := a.cookies.New(r, a.name)
	if v, ok := cookie.Values["attempt"].([]string); ok {
		return cookie, attempt{state: v[0], nonce: v[1], verifier: v[2], next: v[3]}
	}
	return cookie, attempt{}
}
