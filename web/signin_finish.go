package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
)

var (
	errSignInFailed = api.Errorf(http.StatusBadRequest, "That sign-in could not be completed. Try again.")
	errDeclined     = api.Errorf(http.StatusBadRequest, "You did not let the dashboard in, so nothing was connected.")
	errNoAttempt    = api.Errorf(http.StatusBadRequest,
		"That sign-in took too long, was finished in another tab, or this browser blocks cookies. Allow cookies for this site, then try again.")
)

func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	_, a := s.attempts.read(r)
	switch {
	case a.State == "":
		return errNoAttempt
	// State stops a sign-in that another site began.
	case subtle.ConstantTimeCompare([]byte(a.State), []byte(r.Form.Get("state"))) != 1:
		return errSignInFailed
	case a.Finished:
		return s.repeatSignIn(w, r, a)
	case s.config.Site.Origin+r.URL.Path != a.Redirect:
		return errSignInFailed
	case r.Form.Get("error") == "access_denied":
		return errDeclined
	case r.Form.Has("error"):
		return errSignInFailed
	}
	granted, err := s.redeem(r.Context(), a, r.Form)
	if err != nil {
		return err
	}
	if err := s.admit(r.Context(), w, granted); err != nil {
		return err
	}
	if s.config.Site.ReadCookie(r, leftCookie) != "" {
		http.SetCookie(w, s.config.Site.Cookie(leftCookie, "", -time.Second))
	}
	a.Next = cmp.Or(a.Next, string(views.Overview))
	if a.Next == string(views.Overview) && !slices.Contains(a.Resources, s.messaging.resource) {
		a.Next = string(views.Projects)
	}
	if err := s.attempts.finish(w, r, a); err != nil {
		return err
	}
	http.Redirect(w, r, a.Next, http.StatusFound)
	return nil
}

// repeatSignIn answers a second click, or a second tab, whose attempt has already signed the browser in. Its code is left to expire.
func (s *Server) repeatSignIn(w http.ResponseWriter, r *http.Request, a attempt) error {
	if !s.messaging.Elsewhere && !s.projects.Elsewhere {
		// The second tab may have signed in as someone else. Our own sign-in says who, and asks nothing more.
		http.Redirect(w, r, signInPath(a.Next), http.StatusFound)
		return nil
	}
	_, err := s.config.Store.Login(r.Context(), s.sessions.GetString(r.Context(), loginKey))
	if errors.Is(err, store.ErrSignedOut) {
		return errNoAttempt
	}
	if err != nil {
		return err
	}
	http.Redirect(w, r, a.Next, http.StatusFound)
	return nil
}

// redeem trades the code in an authorization server's answer for a grant.
func (s *Server) redeem(ctx context.Context, a attempt, answer url.Values) (g store.Grant, err error) {
	g = store.Grant{Issuer: a.Issuer, Resources: a.Resources}
	if a.Registered {
		if g.Registered, err = s.config.Store.Client(ctx, a.place(), a.ClientID); g.Registered == nil {
			return g, cmp.Or[error](err, errSignInFailed)
		}
	}
	p, client, err := s.holder(ctx, g)
	if err != nil {
		return g, err
	}
	// Iss stops a code from another provider. A server that never sends it is believed only where no other could have answered.
	unmistakable := !p.AuthorizationResponseIssParameterSupported && (a.Registered || len(a.Resources) == len(s.services()))
	if answer.Get("iss") != a.Issuer && (answer.Has("iss") || !unmistakable) {
		return g, errSignInFailed
	}
	subject, tokens, err := p.exchange(ctx, client, answer.Get("code"), a)
	switch g.Tokens = tokens; {
	case err != nil:
	case a.Issuer == s.config.Site.Origin:
		g.Account = subject
	case subject != "":
		g.Account = a.Issuer + " " + subject
	default:
		g.Account = a.Resources[0] + " " + s.askWho(ctx, g)
	}
	return g, err
}

// askWho names a person whose provider has not: as the messaging service does, or else as nobody that it has seen before.
func (s *Server) askWho(ctx context.Context, g store.Grant) string {
	var list messaging.ParticipantList
	if slices.Contains(g.Resources, s.messaging.resource) {
		client := api.Client{URL: s.messaging.URL, Credential: api.Token(g.Access), Transport: s.config.Outside, Timeout: callTimeout}
		list, _ = messaging.Participants.Do(ctx, client, messaging.ParticipantsRequest{})
	}
	return cmp.Or(list.Account.ID, rand.Text())
}

// admit adds a grant to a signed-in browser that lacks one for its service. Otherwise it is a new sign-in, perhaps another person's, and keeps nothing.
func (s *Server) admit(ctx context.Context, w http.ResponseWriter, g store.Grant) error {
	id := s.sessions.GetString(ctx, loginKey)
	err := s.config.Store.ChangeGrants(ctx, id, func(grants []store.Grant) ([]store.Grant, error) {
		holds := func(resource string) bool { return store.GrantFor(grants, resource) >= 0 }
		if slices.ContainsFunc(g.Resources, holds) || !holds(s.messaging.resource) && !holds(s.projects.resource) {
			return nil, store.ErrSignedOut
		}
		return append(grants, g), nil
	})
	if errors.Is(err, store.ErrSignedOut) {
		if err = s.config.Store.EndLogin(ctx, id); err == nil {
			id, err = s.config.Store.CreateLogin(ctx, g)
		}
	}
	if err != nil {
		return err
	}
	return s.beginSession(ctx, w, id)
}
