package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/jackc/pgx/v5"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	companyPath = "/login/company"
	// CompanyCallbackPath is where the provider sends people back to.
	CompanyCallbackPath = companyPath + "/callback"
	joinPath            = companyPath + "/join"
	// companyLife is short, because only a new sign-in finds out that somebody has left the company.
	companyLife = 24 * time.Hour
)

var notInHandle = regexp.MustCompile(`[^a-z0-9]+`)

// leaveForCompany runs only on a click. Going by itself would undo a sign-out, since the provider still knows the browser.
func (s *Service) leaveForCompany(w http.ResponseWriter, r *http.Request) (screen, error) {
	d, err := s.company.discover(r.Context())
	if err != nil {
		return screen{}, err
	}
	// Tabs that leave together share a trip, so that whichever signs in first succeeds.
	t := s.company.tripOf(r)
	if t.State == "" {
		t = trip{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	}
	t.Next = guard.LocalPath(r.Form.Get("next"), "")
	options := []oauth2.AuthCodeOption{oidc.Nonce(t.Nonce), oauth2.S256ChallengeOption(t.Verifier)}
	if r.Form.Has("again") {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	if err = s.company.keepTrip(w, t); err == nil {
		http.Redirect(w, r, d.oauth.AuthCodeURL(t.State, options...), http.StatusFound)
	}
	return screen{}, err
}

func (s *Service) returnFromCompany(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx, t := r.Context(), s.company.tripOf(r)
	if t.State == "" {
		return screen{}, s.goOnIfSignedIn(w, r)
	}
	d, err := s.company.discover(ctx)
	switch refusal := r.Form.Get("error"); {
	case err != nil:
		return screen{}, err
	// State stops a sign-in that another site began, and iss a code from another provider.
	case subtle.ConstantTimeCompare([]byte(t.State), []byte(r.Form.Get("state"))) != 1, (d.SendsIssuer || r.Form.Has("iss")) && r.Form.Get("iss") != d.Issuer:
		return screen{}, errCompanyFailed
	case refusal == "access_denied":
		return screen{}, api.Errorf(http.StatusForbidden, "The sign-in was cancelled, or your company's provider refused it.")
	case refusal != "":
		return screen{}, providerFailed(fmt.Errorf("it answered %.100q: %.300q", refusal, r.Form.Get("error_description")))
	}
	subject, person, err := s.company.exchange(ctx, d, r.Form.Get("code"), t)
	if err != nil {
		return screen{}, err
	}
	if err := s.company.admits(person); err != nil {
		s.company.endTrip(w)
		again := companyPath + "?" + url.Values{"again": {"1"}, "next": {t.Next}}.Encode()
		return screen{"You may not sign in here", ui.Explanation(api.AsError(err).Message, "Sign in as someone else", again)}, err
	}
	name, _, _ := strings.Cut(cmp.Or(person.text("preferred_username"), person.text("email")), "@")
	t = trip{
		Next: t.Next, Issuer: d.Issuer, Subject: subject, Known: fmt.Sprintf("%.100s", cmp.Or(person.text("email"), name, subject)),
		Handle: strings.Trim(fmt.Sprintf("%.32s", notInHandle.ReplaceAllString(strings.ToLower(name), "-")), "-"),
	}
	account, err := s.accountOf(ctx, t)
	if errors.Is(err, pgx.ErrNoRows) {
		if err = s.company.keepTrip(w, t); err == nil {
			http.Redirect(w, r, joinPath, http.StatusSeeOther)
		}
	} else if err == nil {
		err = s.admitFromCompany(w, r, account, t)
	}
	return screen{}, err
}

// goOnIfSignedIn answers a browser that has no trip under way. A first click may have just finished it.
func (s *Service) goOnIfSignedIn(w http.ResponseWriter, r *http.Request) error {
	b, err := s.signedIn(r.Context(), r.Header)
	if err != nil {
		return err
	}
	if b == nil {
		return errNoTrip
	}
	http.Redirect(w, r, s.config.Dashboard.StartPath, http.StatusSeeOther)
	return nil
}

func (s *Service) accountOf(ctx context.Context, t trip) (account Account, err error) {
	err = s.db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts a WHERE issuer = $1 AND subject = $2`, t.Issuer, t.Subject).Scan(account.targets()...)
	return account, err
}

func (s *Service) admitFromCompany(w http.ResponseWriter, r *http.Request, account Account, t trip) error {
	s.company.endTrip(w)
	if account.Suspended {
		return errSuspended
	}
	return s.admitFor(w, r, account, "", companyLife, t.Next)
}

// join gives a newcomer an account: a new one, or one whose password they know.
func (s *Service) join(w http.ResponseWriter, r *http.Request) (screen, error) {
	t := s.company.tripOf(r)
	if t.Subject == "" {
		return screen{}, s.goOnIfSignedIn(w, r)
	}
	if r.Method != http.MethodPost {
		return screen{"Choose your handle", joinForm(ui.NewForm(joinPath, url.Values{"login": {t.Handle}}, nil), t.Known)}, nil
	}
	// A form that is sent twice finds the account that it made.
	account, err := s.accountOf(r.Context(), t)
	if errors.Is(err, pgx.ErrNoRows) {
		account, err = s.claimAccount(r.Context(), t, r.PostForm.Get("login"), r.PostForm.Get("password"))
	}
	if err == nil {
		err = s.admitFromCompany(w, r, account, t)
	}
	if err != nil {
		return screen{"Choose your handle", joinForm(ui.NewForm(joinPath, r.PostForm, err), t.Known)}, err
	}
	return screen{}, nil
}

func (s *Service) claimAccount(ctx context.Context, t trip, login, password string) (account Account, err error) {
	var hash string
	if password != "" {
		if account, hash, err = s.checkPassword(ctx, login, password); err != nil {
			return account, err
		}
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		action := "Replaced the password with company sign-in"
		if password == "" {
			action = "Created the account"
			if account, err = s.AddIn(ctx, tx, login); err != nil {
				return err
			}
		}
		// The password goes, or it would let its owner in after the company no longer does.
		err = tx.QueryRow(ctx, `
			UPDATE accounts SET issuer = $2, subject = $3, password_hash = '', earlier_login = NULL
			WHERE id = $1 AND password_hash = $4 RETURNING id`,
			account.ID, t.Issuer, t.Subject, hash).Scan(nil)
		if err != nil {
			return postgres.IfMissing(err, errWrongPassword)
		}
		return audit.Record(ctx, tx, onSignInPage(account.ID, account.Login), audit.Act{Action: action, Object: account.Login})
	})
	if err != nil {
		if made, lookErr := s.accountOf(ctx, t); lookErr == nil {
			return made, nil
		}
	}
	return account, err
}
