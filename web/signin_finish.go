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

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
)

var (
	errSignInFailed = api.Errorf(http.StatusBadRequest, "That sign-in could not be completed. Try again.")
	errDeclined     = api.Errorf(http.StatusBadRequest, "You did not let the dashboard in, so nothing was connected.")
	errNoAttempt    = api.Errorf(http.StatusBadRequest, "That sign-in took too long, was finished in another tab, "+
		"or this browser blocks cookies. Allow cookies for this site, then try again.")
)

// finishSignIn takes an authorization server's answer to the browser's latest attempt.
func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	begun := s.attempts.read(r)
	switch {
	case begun.State == "":
		return errNoAttempt
	// State stops a sign-in that another site began.
	case subtle.ConstantTimeCompare([]byte(begun.State), []byte(r.Form.Get("state"))) != 1:
		return errSignInFailed
	case begun.Finished:
		return s.repeatSignIn(w, r, begun.Next)
	case s.config.Site.Origin+r.URL.Path != begun.Redirect:
		return errSignInFailed
	case r.Form.Get("error") == "access_denied":
		return errDeclined
	case r.Form.Has("error"):
		return errSignInFailed
	}

	earlier, err := s.sessionIfAny(r)
	if err != nil {
		return err
	}
	granted, err := s.redeemCode(r.Context(), begun, r.Form)
	if err != nil {
		return err
	}
	login, err := s.saveGrant(r.Context(), earlier.ID, granted)
	if err != nil {
		return err
	}
	if err := s.beginSession(w, r, login); err != nil {
		return err
	}
	if s.config.Site.ReadCookie(r, signedOutCookie) != "" {
		s.deleteCookie(w, signedOutCookie)
	}

	begun.Next = cmp.Or(begun.Next, string(views.Overview))
	if begun.Next == string(views.Overview) && !slices.Contains(begun.Resources, s.messaging.resource) {
		begun.Next = string(views.Projects)
	}
	if err := s.attempts.finish(w, r, begun); err != nil {
		return err
	}
	http.Redirect(w, r, begun.Next, http.StatusFound)
	return nil
}

// repeatSignIn answers a second click, or a second tab, whose attempt has already signed the browser in. Its code is left to expire.
func (s *Server) repeatSignIn(w http.ResponseWriter, r *http.Request, next string) error {
	if !s.anyElsewhere() {
		// The second tab may have signed in as someone else. Our own sign-in says who, and asks nothing more.
		http.Redirect(w, r, signInPath(next), http.StatusFound)
		return nil
	}
	_, err := s.session(r)
	if errors.Is(err, store.ErrSignedOut) {
		return errNoAttempt
	}
	if err != nil {
		return err
	}
	http.Redirect(w, r, next, http.StatusFound)
	return nil
}

// redeemCode trades the code in an authorization server's answer for a grant.
func (s *Server) redeemCode(ctx context.Context, begun attempt, answer url.Values) (store.Grant, error) {
	granted := store.Grant{Issuer: begun.Issuer, Resources: begun.Resources}
	if begun.Registered {
		registered, err := s.config.Store.Client(ctx, begun.registrationKey(), begun.ClientID)
		if err != nil {
			return store.Grant{}, err
		}
		if registered == nil {
			return store.Grant{}, errSignInFailed
		}
		granted.Registered = registered
	}
	provider, client, err := s.providerAndClient(ctx, granted)
	if err != nil {
		return store.Grant{}, err
	}
	if !s.isFromIssuer(answer, begun, provider) {
		return store.Grant{}, errSignInFailed
	}
	subject, tokens, err := provider.exchange(ctx, client, answer.Get("code"), begun)
	if err != nil {
		return store.Grant{}, err
	}
	granted.Tokens = tokens
	granted.Account = s.accountName(ctx, granted, subject)
	return granted, nil
}

// isFromIssuer stops a code from another provider (RFC 9207).
// A server that never sends iss is believed only where no other could have answered.
func (s *Server) isFromIssuer(answer url.Values, begun attempt, provider *provider) bool {
	if answer.Has("iss") {
		return answer.Get("iss") == begun.Issuer
	}
	noOtherCouldAnswer := begun.Registered || len(begun.Resources) == len(s.services())
	return !provider.AuthorizationResponseIssParameterSupported && noOtherCouldAnswer
}

// accountName is what the dashboard keeps a person's data under. No issuer elsewhere can claim the name of another's account.
func (s *Server) accountName(ctx context.Context, granted store.Grant, subject string) string {
	switch {
	case s.issuedHere(granted):
		return subject
	case subject != "":
		return granted.Issuer + " " + subject
	}
	return granted.Resources[0] + " " + s.askAccountID(ctx, granted)
}

// askAccountID names a person whose provider has not: as the messaging service does, or else as nobody that it has seen before.
func (s *Server) askAccountID(ctx context.Context, granted store.Grant) string {
	var list messaging.ParticipantList
	if slices.Contains(granted.Resources, s.messaging.resource) {
		client := api.Client{URL: s.messaging.URL, Credential: api.Token(granted.Access), Transport: s.config.Outside, Timeout: callTimeout}
		list, _ = messaging.Participants.Do(ctx, client, messaging.ParticipantsRequest{})
	}
	return cmp.Or(list.Account.ID, rand.Text())
}

// saveGrant adds a grant to the login of a signed-in browser that lacks one for its service.
// Otherwise it is a new sign-in, perhaps another person's, and keeps nothing. It returns the login's id.
func (s *Server) saveGrant(ctx context.Context, login string, granted store.Grant) (string, error) {
	err := s.config.Store.ChangeGrants(ctx, login, func(grants []store.Grant) ([]store.Grant, error) {
		holds := func(resource string) bool { return store.GrantFor(grants, resource) >= 0 }
		holdsNoService := !holds(s.messaging.resource) && !holds(s.projects.resource)
		if holdsNoService || slices.ContainsFunc(granted.Resources, holds) {
			return nil, store.ErrSignedOut
		}
		return append(grants, granted), nil
	})
	if errors.Is(err, store.ErrSignedOut) {
		return s.replaceLogin(ctx, login, granted)
	}
	if err != nil {
		return "", err
	}
	return login, nil
}

func (s *Server) replaceLogin(ctx context.Context, old string, granted store.Grant) (string, error) {
	if err := s.config.Store.EndLogin(ctx, old); err != nil {
		return "", err
	}
	return s.config.Store.CreateLogin(ctx, granted)
}
