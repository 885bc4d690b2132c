package identity

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	recoveryCodeCount = 10
	// recoveryCodeLength holds 80 bits, so a fast hash is enough, and the codes need no secret key.
	recoveryCodeLength = 16
)

// lookalikes mends letters that no code has, and that are read off paper in place of digits.
var lookalikes = strings.NewReplacer("o", "0", "i", "1", "l", "1")

func recoveryCodesFrom(seed string) []string {
	codes := make([]string, recoveryCodeCount)
	for i := range codes {
		token, _ := secret.Kind("").From(seed, strconv.Itoa(i))
		codes[i] = token[:recoveryCodeLength]
	}
	return codes
}

func recoveryHash(account, code string) []byte {
	return secret.Hash(account + lookalikes.Replace(code))
}

// replaceRecoveryCodes reports false if the account has these codes already.
func replaceRecoveryCodes(ctx context.Context, tx pgx.Tx, account string, codes []string) (bool, error) {
	var hashes [][]byte
	for _, code := range codes {
		hashes = append(hashes, recoveryHash(account, code))
	}
	added, err := postgres.Affected(ctx, tx, "replace the recovery codes", `
		WITH earlier AS (
			DELETE FROM recovery_codes WHERE account_id = @account AND hash <> ALL (@hashes)
		)
		INSERT INTO recovery_codes (account_id, hash) SELECT @account, unnest(@hashes::bytea[]) ON CONFLICT DO NOTHING`,
		postgres.Args{"account": account, "hashes": hashes})
	return added > 0, err
}

// spendRecoveryCode takes each code once, and again only from the browser whose form was sent twice.
func spendRecoveryCode(ctx context.Context, tx pgx.Tx, account Account, code string, visitor []byte) error {
	args := postgres.Args{"account": account.ID, "hash": recoveryHash(account.ID, code), "visitor": visitor}
	repeated, err := postgres.Value[bool](ctx, tx, "find a recovery code", `
		SELECT spent_by IS NOT NULL FROM recovery_codes
		WHERE account_id = @account AND hash = @hash AND (spent_by IS NULL OR spent_by = @visitor AND spent_at > now() - @window::interval)
		FOR UPDATE`,
		postgres.With(args, postgres.Args{"window": guard.RepeatWindow}))
	if err != nil {
		return postgres.IfMissing(err, api.Invalid("code", "That is none of your recovery codes, or it has been used."))
	}
	if repeated {
		return nil
	}
	err = postgres.Exec(ctx, tx, "spend a recovery code", `
		UPDATE recovery_codes SET spent_by = @visitor, spent_at = now() WHERE account_id = @account AND hash = @hash`, args)
	if err != nil {
		return err
	}
	return audit.Record(ctx, tx, onSignInPage(account.ID, account.Login), audit.Act{Action: "Used a recovery code", Object: account.Login})
}

// renewRecoveryCodes serves the page at which a person replaces them.
func (s *Service) renewRecoveryCodes(_ http.ResponseWriter, r *http.Request, signedIn *browser) (screen, error) {
	ctx, purpose := r.Context(), "recovery codes of "+signedIn.ID
	if !signedIn.HasAuthenticator {
		return screen{}, api.Errorf(http.StatusConflict, "Recovery codes stand in for an authenticator app, and you have none.")
	}
	ask := func(refusal error) (screen, error) {
		sealed, err := sealTicket(s.config.Key, purpose, rand.Text())
		if err != nil {
			return screen{}, err
		}
		form := ui.NewForm(r.URL.RequestURI(), url.Values{"ticket": {sealed}}, refusal)
		return screen{"New recovery codes", recoveryCodesForm(form, s.onward(r))}, refusal
	}
	if r.Method != http.MethodPost {
		return ask(nil)
	}
	seed, err := openTicket[string](s.config.Key, purpose, r.PostForm.Get("ticket"))
	if err != nil {
		return ask(err)
	}
	codes := recoveryCodesFrom(seed)
	err = s.changeWays(ctx, signedIn, func(tx pgx.Tx) error {
		replaced, err := replaceRecoveryCodes(ctx, tx, signedIn.AccountID, codes)
		if err != nil {
			return err
		}
		if !replaced {
			return nil
		}
		return audit.Record(ctx, tx, signedIn.actor(), audit.Act{Action: "Replaced the recovery codes", Object: signedIn.Login})
	})
	if err != nil {
		return screen{}, err
	}
	return screen{"Save your recovery codes", recoveryCodesShown(codes, s.onward(r))}, nil
}
