package identity

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// maxOutage is how long a provider that answers for nobody can put off a lapse.
	maxOutage = 30 * 24 * time.Hour
	// maxWithoutSignIn bounds how long a refresh token vouches, since some providers apply their rules only at a sign-in.
	maxWithoutSignIn = 90 * 24 * time.Hour
)

// checkPerson asks the provider about one person if it can, and acts on the answer or the lack of one.
func (s *Service) checkPerson(ctx context.Context, due duePerson) error {
	if !s.companySettings().isIssuer(due.Issuer) {
		return s.checkStranded(ctx, due)
	}
	refreshToken := s.company.tokens.open(due.Issuer, due.Subject, due.SealedToken)
	if refreshToken == "" || s.company.NoRefresh {
		return s.lapseIfOverdue(ctx, due, "there is no refresh token to ask with, or the secret key is not the one that sealed it", nil)
	}
	if due.SignedInAt == nil || time.Since(*due.SignedInAt) > maxWithoutSignIn {
		return s.lapseIfOverdue(ctx, due, "its owner has not signed in for 90 days", nil)
	}

	answer := s.askProvider(ctx, due, refreshToken)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case answer == nil:
		return s.noteVouched(ctx, due)
	case isOutsider(answer):
		return s.lapseIfCurrent(ctx, due, lapsedOutside, causeOf(answer))
	}
	s.config.Log.WarnContext(ctx, "the company's provider did not vouch for an account", "account", due.Login, "cause", causeOf(answer))
	return s.lapseIfOverdue(ctx, due, causeOf(answer), answer)
}

// checkStranded is for someone whose provider the server no longer uses. A password makes theirs an account like any other.
func (s *Service) checkStranded(ctx context.Context, due duePerson) error {
	if due.HasPassword {
		return postgres.Exec(ctx, s.db, "stop a company person's clock", `
			UPDATE company_people SET unvouched_for = '0' WHERE account_id = @account`, postgres.Args{"account": due.AccountID})
	}
	if due.UnvouchedFor < s.companySettings().LapseAfter {
		return nil
	}
	return s.lapseIfCurrent(ctx, due, lapsedUnvouched, fmt.Sprintf("its provider, %s, is not this server's --oidc-issuer", due.Issuer))
}

// noteVouched starts the person's clock anew. That their token is honoured also tells on those whose token was not.
func (s *Service) noteVouched(ctx context.Context, due duePerson) error {
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		current, err := due.lockIfCurrent(ctx, tx)
		if err != nil {
			return err
		}
		if len(current) == 0 {
			return nil
		}
		err = postgres.Exec(ctx, tx, "note that the provider vouches for a person", `
			UPDATE company_people SET vouched_at = now(), unvouched_for = '0' WHERE account_id = @account`,
			postgres.Args{"account": due.AccountID})
		if err != nil {
			return err
		}
		return endLapse(ctx, tx, automatic(due.AccountID), endedByCheck)
	})
	if err != nil {
		return err
	}
	return s.lapseWithdrawn(ctx, due)
}

// lapseWithdrawn lapses those whose refresh token the provider has singled out. Most providers say only invalid_grant, whether
// the person has left, the token has reached its age, or every token is lost. It is neither of the last two if a colleague's
// token is honoured that has lived at least as long, and was there before the other one stopped working.
func (s *Service) lapseWithdrawn(ctx context.Context, colleague duePerson) error {
	const cause = "the provider refused its refresh token, and goes on honouring a colleague's that is as old"
	return s.lapse(ctx, lapsedWithdrawn, cause, func(tx pgx.Tx) ([]string, error) {
		return postgres.Values[string](ctx, tx, "find refresh tokens that were withdrawn", `
			UPDATE company_people p SET token_refused_at = NULL FROM company_people colleague
			WHERE colleague.account_id = @colleague AND colleague.token_since = @since AND p.issuer = colleague.issuer
				AND p.token_refused_at < colleague.checked_at AND colleague.token_since <= p.vouched_at
				AND colleague.checked_at - colleague.token_since >= p.token_refused_at - p.token_since
			RETURNING p.account_id`,
			postgres.Args{"colleague": colleague.AccountID, "since": colleague.TokenSince})
	})
}

// lapseIfOverdue lapses someone who has gone too long with no word for them. Failure is what came of asking, if there was a token.
func (s *Service) lapseIfOverdue(ctx context.Context, due duePerson, cause string, failure error) error {
	overdue := due.UnvouchedFor - s.company.LapseAfter
	if due.Lapsed || overdue < 0 {
		return nil
	}
	if overdue < maxOutage {
		down, err := s.providerIsDown(ctx, due, failure)
		if err != nil {
			return err
		}
		if down {
			return nil
		}
	}
	return s.lapseIfCurrent(ctx, due, lapsedUnvouched, "the provider has not vouched for it within --oidc-lapse-after: "+cause)
}

// providerIsDown reports whether the provider fails for everyone. Nobody could then sign in to end a lapse.
func (s *Service) providerIsDown(ctx context.Context, due duePerson, failure error) (bool, error) {
	worksForOthers, err := postgres.Value[bool](ctx, s.db, "ask whether the provider has vouched for anyone", `
		SELECT EXISTS (SELECT FROM company_people WHERE issuer = @issuer AND vouched_at > @since AND account_id <> @account)`,
		postgres.Args{"issuer": due.Issuer, "since": due.EarlierCheck, "account": due.AccountID})
	if err != nil {
		return false, err
	}
	if worksForOthers {
		return false, nil
	}
	if api.HasStatus(failure, http.StatusBadGateway) {
		return true, nil
	}
	_, unanswered := s.company.fetchMetadata(ctx)
	return unanswered != nil, nil
}

func (s *Service) lapseIfCurrent(ctx context.Context, due duePerson, action, cause string) error {
	return s.lapse(ctx, action, cause, func(tx pgx.Tx) ([]string, error) { return due.lockIfCurrent(ctx, tx) })
}
