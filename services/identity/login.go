package identity

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	loginPath  = "/login"
	logoutPath = "/logout"
)

// loginURL is where a browser that is not signed in goes, to come back to path with this query.
func loginURL(path string, query url.Values) string {
	if query.Has(cookieCheck) {
		return loginPath + "?" + cookieCheck
	}
	return loginPath + "?" + url.Values{"next": {path + "?" + query.Encode()}}.Encode()
}

func sendToLogin(w http.ResponseWriter, r *http.Request) (screen, error) {
	http.Redirect(w, r, loginURL(r.URL.Path, r.URL.Query()), http.StatusSeeOther)
	return screen{}, nil
}

func (s *Service) showLogin(_ http.ResponseWriter, r *http.Request) (screen, error) {
	if r.Form.Has(cookieCheck) {
		return screen{"Cookies are blocked", ui.CookiesBlocked(s.config.Dashboard.StartPath)}, nil
	}
	return s.loginScreen(r, nil), nil
}

func (s *Service) loginScreen(r *http.Request, refusal error) screen {
	form := ui.NewForm(r.URL.RequestURI(), r.PostForm, refusal)
	if s.company == nil {
		return screen{"Sign in", loginForm(form, true)}
	}
	start := companyPath + "?" + url.Values{"next": {r.URL.Query().Get("next")}}.Encode()
	return screen{"Sign in", companyLogin(form, s.company.Name, start)}
}

func (s *Service) logIn(w http.ResponseWriter, r *http.Request) (screen, error) {
	account, err := s.checkPassword(r.Context(), r.PostForm.Get("login"), r.PostForm.Get("password"))
	if err != nil {
		return s.loginScreen(r, err), err
	}
	if err := s.finishSignIn(w, r, account, browserLife, r.URL.Query().Get("next")); err != nil {
		return s.loginScreen(r, err), err
	}
	return screen{}, nil
}

// finishSignIn signs the browser in, and sends it on.
func (s *Service) finishSignIn(w http.ResponseWriter, r *http.Request, account accountWithHash, life time.Duration, next string) error {
	cookie, err := s.signIn(r, account, life)
	if err != nil {
		return err
	}
	http.SetCookie(w, cookie)
	http.Redirect(w, r, s.afterSignIn(next), http.StatusSeeOther)
	return nil
}

// afterSignIn is next if that is a request for access, and otherwise the dashboard.
func (s *Service) afterSignIn(next string) string {
	path, _, hasQuery := strings.Cut(guard.LocalPath(next, ""), "?")
	if hasQuery && (path == authorizePath || path == consentPath || path == devicePagePath) {
		return next + "&" + url.Values{cookieCheck: {"1"}}.Encode()
	}
	return s.config.Dashboard.StartPath
}

// logOut ends the browser's sign-in here, whatever has become of the dashboard's, and even if its account is suspended.
func (s *Service) logOut(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx := r.Context()
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		leaving, err := postgres.Row[browser](ctx, tx, "find the browser to sign out", `
			SELECT b.id, b.account_id, a.login FROM browsers b JOIN accounts a ON a.id = b.account_id WHERE b.hash = @hash`,
			postgres.Args{"hash": secret.Hash(s.config.Site.ReadCookie(r, browserCookie))})
		if err != nil {
			return postgres.IfMissing(err, nil)
		}
		return signOut(ctx, tx, leaving.actor(), "Signed out", leaving.ID)
	})
	if err != nil {
		return screen{}, err
	}
	http.SetCookie(w, s.config.Site.Cookie(browserCookie, "", -time.Second))
	s.config.Site.ForgetVisitor(w)
	http.Redirect(w, r, s.config.Dashboard.SignedOutPath, http.StatusSeeOther)
	return screen{}, nil
}
