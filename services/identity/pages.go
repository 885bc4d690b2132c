package identity

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/views/ui"
)

const loginPath = "/login"

// screen is one of the service's pages. A zero screen means that the handler has redirected.
type screen struct {
	title string
	body  templ.Component
}

// page renders a handler's screen. A refusal with a screen is that screen's to show.
func (s *Service) page(handle func(http.ResponseWriter, *http.Request) (screen, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var shown screen
		err := cmp.Or(s.byAddress.Take(guard.Address(r.Context())), guard.ParseForm(r))
		if err == nil {
			shown, err = handle(w, r)
		}
		status := http.StatusOK
		if err != nil {
			refusal := api.AsError(err)
			status = refusal.Status
			refusal.SetRetryAfter(w.Header())
			if refusal.Cause != nil && r.Context().Err() == nil {
				s.config.Log.ErrorContext(r.Context(), "sign-in failed", "route", r.Pattern, "error", refusal.Cause)
			}
			if shown.body == nil {
				shown = screen{"That did not work", ui.Explanation(refusal.Message, "Go to sign in", s.config.Dashboard.StartPath)}
			}
		}
		if shown.body != nil {
			s.config.Site.MarkVisitor(w, r)
			render.Page(w, r, status, ui.StandalonePage(shown.title, render.Theme(s.config.Site, r), shown.body))
		}
	})
}

func (s *Service) showLogin(_ http.ResponseWriter, r *http.Request) (screen, error) {
	if r.Form.Has(cookieCheck) {
		return screen{"Cookies are blocked", ui.CookiesBlocked(s.config.Dashboard.StartPath)}, nil
	}
	return s.loginScreen(r, nil), nil
}

// askToSignIn is where a browser that is not signed in goes, to come back to path with this query.
func askToSignIn(path string, query url.Values) string {
	if query.Has(cookieCheck) {
		return loginPath + "?" + cookieCheck
	}
	return loginPath + "?" + url.Values{"next": {path + "?" + query.Encode()}}.Encode()
}

func (s *Service) loginScreen(r *http.Request, refusal error) screen {
	form := ui.NewForm(r.URL.RequestURI(), r.PostForm, refusal)
	if s.company != nil {
		return screen{"Sign in", companyLogin(form, s.company.Name, companyPath+"?"+url.Values{"next": {r.URL.Query().Get("next")}}.Encode())}
	}
	return screen{"Sign in", loginForm(form, true)}
}

func (s *Service) logIn(w http.ResponseWriter, r *http.Request) (screen, error) {
	account, hash, err := s.checkPassword(r.Context(), r.PostForm.Get("login"), r.PostForm.Get("password"))
	if err == nil {
		err = s.admit(w, r, account, hash)
	}
	if err != nil {
		return s.loginScreen(r, err), err
	}
	return screen{}, nil
}

// admit signs the browser in, and sends it back to the request for access that it came from, if any.
func (s *Service) admit(w http.ResponseWriter, r *http.Request, account Account, passwordHash string) error {
	return s.admitFor(w, r, account, passwordHash, browserLife, r.URL.Query().Get("next"))
}

func (s *Service) admitFor(w http.ResponseWriter, r *http.Request, account Account, passwordHash string, life time.Duration, from string) error {
	cookie, err := s.signIn(r, account, passwordHash, life)
	if err != nil {
		return err
	}
	http.SetCookie(w, cookie)
	next := s.config.Dashboard.StartPath
	request := guard.LocalPath(from, "")
	if path, _, ok := strings.Cut(request, "?"); ok && (path == authorizePath || path == consentPath || path == devicePagePath) {
		next = request + "&" + url.Values{cookieCheck: {"1"}}.Encode()
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

func (s *Service) showLink(_ http.ResponseWriter, r *http.Request) (screen, error) {
	l, err := findLink(r.Context(), s.db, r.PathValue("token"), nil)
	if err != nil {
		return screen{}, err
	}
	return linkScreen(r, l, nil), nil
}

func linkScreen(r *http.Request, l link, refusal error) screen {
	form := ui.NewForm(r.URL.Path, r.PostForm, refusal)
	switch l.purpose {
	case firstRun:
		return screen{"Create your account", firstAccountForm(form)}
	case SignIn:
		return screen{"Welcome", signInLinkForm(form, l.account)}
	default:
		return screen{"Choose a password", passwordForm(form, l.account)}
	}
}

func (s *Service) useLink(w http.ResponseWriter, r *http.Request) (screen, error) {
	visitor := s.visitor(r)
	l, err := findLink(r.Context(), s.db, r.PathValue("token"), visitor)
	if err != nil {
		return screen{}, err
	}
	account, hash, err := s.redeemLink(r.Context(), l, visitor, r.PostForm.Get("login"), r.PostForm.Get("password"))
	if errors.Is(err, errDeadLink) {
		return screen{}, err
	}
	if err != nil {
		return linkScreen(r, l, err), err
	}
	return screen{}, s.admit(w, r, account, hash)
}
