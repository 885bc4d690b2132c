package identity

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A source that keeps guessing waits twice as long each time. That slows nobody else.
const (
	freeAttempts = 10
	firstDelay   = 15 * time.Second
	longestDelay = 15 * time.Minute
	// attemptMemory is how long a source's attempts count after its last.
	attemptMemory = time.Hour
	// maxStrangeAttempts bounds an hour's wrong passwords from all addresses together, for a guesser who has many.
	maxStrangeAttempts = 120
	allStrangers       = "*"
)

// guesser is who is trying a password or a code, as far as that can be told.
type guesser struct {
	login, source string
	// strange says that nothing shows it to have been signed in to the account.
	strange bool
}

// signedInGuesser is all of an account's sign-ins and tokens together, since one of them can make more.
func signedInGuesser(login string) guesser { return guesser{login: login, source: "signed in"} }

// ofCodes is the same guesser at the second step. Whoever has the password gains nothing by having many addresses.
func (g guesser) ofCodes() guesser {
	if g.strange {
		return guesser{login: g.login, source: "code"}
	}
	return guesser{login: g.login, source: "code " + g.source}
}

// countAttempt counts before the guess is checked, and in the database, so that neither parallel guesses nor replicas multiply the
// allowance. An attempt that it refuses counts for nothing.
func (s *Accounts) countAttempt(ctx context.Context, by guesser) error {
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if err := countAtSource(ctx, tx, by); err != nil {
			return err
		}
		if !by.strange {
			return nil
		}
		return countAmongStrangers(ctx, tx, by.login)
	})
}

type attemptCount struct {
	Count int
	Wait  time.Duration
}

func countAtSource(ctx context.Context, tx pgx.Tx, by guesser) error {
	args := postgres.Args{"login": by.login, "source": by.source, "memory": attemptMemory}
	counted, err := postgres.Row[attemptCount](ctx, tx, "count an attempt", `
		INSERT INTO attempts AS a (login, source, count, expires_at) VALUES (@login, @source, 1, now() + @memory)
		ON CONFLICT (login, source) DO UPDATE SET count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END
		RETURNING count, next_at - clock_timestamp() AS wait`, args)
	if err != nil {
		return err
	}
	if counted.Count > freeAttempts && counted.Wait > 0 {
		return tooManyAttempts(counted.Wait, "There have been too many wrong tries from here. Try again in %s.")
	}
	return postgres.Exec(ctx, tx, "set the time of the next attempt", `
		UPDATE attempts SET next_at = now() + @delay, expires_at = now() + @memory WHERE login = @login AND source = @source`,
		postgres.With(args, postgres.Args{"delay": delayAfter(counted.Count)}))
}

func delayAfter(attempts int) time.Duration {
	if attempts < freeAttempts {
		return 0
	}
	const enoughDoublings = 10
	return min(firstDelay<<min(attempts-freeAttempts, enoughDoublings), longestDelay)
}

func countAmongStrangers(ctx context.Context, tx pgx.Tx, login string) error {
	counted, err := postgres.Row[attemptCount](ctx, tx, "count a stranger's attempt", `
		INSERT INTO attempts AS a (login, source, count, expires_at) VALUES (@login, @source, 1, now() + @memory)
		ON CONFLICT (login, source) DO UPDATE SET
			count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END,
			expires_at = CASE WHEN a.expires_at < now() THEN excluded.expires_at ELSE a.expires_at END
		RETURNING count, expires_at - now() AS wait`,
		postgres.Args{"login": login, "source": allStrangers, "memory": attemptMemory})
	if err != nil {
		return err
	}
	if counted.Count <= maxStrangeAttempts {
		return nil
	}
	return tooManyAttempts(counted.Wait, "Many wrong passwords have been tried for this handle. "+
		"Use a passkey, or a browser in which you have signed in before, or try again in %s.")
}

func tooManyAttempts(wait time.Duration, format string) error {
	words := fmt.Sprintf("%.0f s", math.Ceil(wait.Seconds()))
	if wait > time.Minute {
		words = fmt.Sprintf("%.0f min", math.Ceil(wait.Minutes()))
	}
	refusal := api.Errorf(http.StatusTooManyRequests, format, words)
	refusal.RetryAfter = wait + time.Second
	return refusal
}

// clearAttempts follows a right guess. What other sources have tried still counts.
func clearAttempts(ctx context.Context, db postgres.DB, by guesser) error {
	err := postgres.Exec(ctx, db, "clear a source's attempts", `DELETE FROM attempts WHERE login = @login AND source = @source`,
		postgres.Args{"login": by.login, "source": by.source})
	if err != nil {
		return err
	}
	if !by.strange {
		return nil
	}
	return postgres.Exec(ctx, db, "take back a stranger's attempt", `
		UPDATE attempts SET count = greatest(0, count - 1) WHERE login = @login AND source = @all`,
		postgres.Args{"login": by.login, "all": allStrangers})
}
