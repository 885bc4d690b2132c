package identity

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pquerna/otp/totp"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

// setupCookie keeps the key the same when a phone reloads the page, as it may after a switch to the app.
const setupCookie = "authenticator"

// authenticatorSetup is an app that is being set up. Nothing is stored until a code shows that the app has it.
type authenticatorSetup struct {
	ID string
	// Secret is in base 32, and URL is what the app scans.
	Secret, URL string
	// CodeSeed gives its recovery codes, so that a form which is sent twice shows the same ones.
	CodeSeed string
}

// addAuthenticator serves the page at which a person sets up an app, in place of any that they have.
func (s *Service) addAuthenticator(w http.ResponseWriter, r *http.Request, signedIn *browser) (screen, error) {
	if !signedIn.HasPassword {
		return screen{}, api.Errorf(http.StatusConflict, "An authenticator app is a second step after a password, and you have none.")
	}
	sealed := cmp.Or(r.PostForm.Get("ticket"), s.config.Site.ReadCookie(r, setupCookie))
	setup, err := openTicket[authenticatorSetup](s.config.Key, "authenticator of "+signedIn.ID, sealed)
	switch {
	case err != nil && r.Method == http.MethodPost:
		return s.beginAuthenticator(w, r, signedIn, api.Errorf(http.StatusUnprocessableEntity,
			"That page was open too long. Delete its entry from your app, and scan this one."))
	case err != nil:
		return s.beginAuthenticator(w, r, signedIn, nil)
	case r.Method != http.MethodPost:
		return s.authenticatorScreen(r, setup, url.Values{"ticket": {sealed}}, nil), nil
	}
	codes := recoveryCodesFrom(setup.CodeSeed)
	if err := s.storeAuthenticator(r, signedIn, setup, codes); err != nil {
		return s.authenticatorScreen(r, setup, r.PostForm, err), err
	}
	http.SetCookie(w, s.config.Site.Cookie(setupCookie, "", -time.Second))
	return screen{"Save your recovery codes", recoveryCodesShown(codes, s.onward(r))}, nil
}

func (s *Service) beginAuthenticator(w http.ResponseWriter, r *http.Request, signedIn *browser, refusal error) (screen, error) {
	host := (&url.URL{Host: s.config.Site.Host}).Hostname()
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Meshdeck", AccountName: signedIn.Login + "@" + host})
	if err != nil {
		return screen{}, fmt.Errorf("create an authenticator's secret: %w", err)
	}
	setup := authenticatorSetup{ID: secret.NewID("t_"), Secret: key.Secret(), URL: key.URL(), CodeSeed: rand.Text()}
	sealed, err := sealTicket(s.config.Key, "authenticator of "+signedIn.ID, setup)
	if err != nil {
		return screen{}, err
	}
	http.SetCookie(w, s.config.Site.Cookie(setupCookie, sealed, wire.RecentFor))
	return s.authenticatorScreen(r, setup, url.Values{"ticket": {sealed}}, refusal), refusal
}

func (s *Service) authenticatorScreen(r *http.Request, setup authenticatorSetup, values url.Values, refusal error) screen {
	return screen{"Set up an authenticator app", authenticatorForm(ui.NewForm(r.URL.RequestURI(), values, refusal), setup, s.onward(r))}
}

func (s *Service) storeAuthenticator(r *http.Request, signedIn *browser, setup authenticatorSetup, codes []string) error {
	ctx, account := r.Context(), signedIn.AccountID
	step, ok := stepOf(bareCode(r.PostForm.Get("code")), setup.Secret)
	if !ok {
		return errWrongCode
	}
	aead, err := authenticatorCipher(s.config.Key)
	if err != nil {
		return err
	}
	return s.changeWays(ctx, signedIn, func(tx pgx.Tx) error {
		stored, err := postgres.Affected(ctx, tx, "store an authenticator", `
			INSERT INTO authenticators AS a (account_id, id, secret, used_step, used_by) VALUES (@account, @id, @secret, @step, @visitor)
			ON CONFLICT (account_id) DO UPDATE
			SET id = @id, secret = @secret, used_step = @step, used_by = @visitor, created_at = now(), last_used = NULL WHERE a.id <> @id`,
			postgres.Args{
				"account": account, "id": setup.ID, "secret": aead.Seal(nil, nil, []byte(setup.Secret), []byte(account)),
				"step": step, "visitor": s.visitorHash(r),
			})
		if err != nil {
			return err
		}
		if stored == 0 {
			return nil
		}
		if _, err := replaceRecoveryCodes(ctx, tx, account, codes); err != nil {
			return err
		}
		return audit.Record(ctx, tx, signedIn.actor(), audit.Act{Action: "Set up an authenticator app", Object: signedIn.Login})
	})
}
