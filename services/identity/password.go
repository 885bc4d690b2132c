package identity

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"math"
	"net/http"
	"runtime/debug"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	minPassword = 8
	maxPassword = 256

	maxAttempts   = 10
	attemptWindow = 5 * time.Minute
)

// cost is argon2id's parameters. A stored hash carries its own, so that these can rise.
type cost struct{ memoryKiB, passes uint32 }

var currentCost = cost{memoryKiB: 19 << 10, passes: 2}

const hashFormat = "argon2id m=%d t=%d salt=%s key=%x"

// hashing lets two hashes run at once, so that a flood of sign-ins cannot exhaust memory.
var hashing = make(chan struct{}, 2)

func (c cost) derive(password, salt string) []byte {
	hashing <- struct{}{}
	defer func() {
		// An idle server would otherwise keep the hash's memory for minutes.
		debug.FreeOSMemory()
		<-hashing
	}()
	// Keyboards compose accents in different ways.
	return argon2.IDKey(norm.NFKC.Bytes([]byte(password)), []byte(salt), c.passes, c.memoryKiB, 1, 32)
}

func hashPassword(password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < minPassword || length > maxPassword {
		return "", api.Invalid("password", "A password needs %d to %d characters. A few unrelated words make a good one.",
			minPassword, maxPassword)
	}
	salt := rand.Text()
	return fmt.Sprintf(hashFormat, currentCost.memoryKiB, currentCost.passes, salt, currentCost.derive(password, salt)), nil
}

// passwordMatches takes as long for an empty hash, so that timing does not tell which accounts exist.
func passwordMatches(hash, password string) bool {
	var salt string
	var key []byte
	stored := currentCost
	_, _ = fmt.Sscanf(hash, hashFormat, &stored.memoryKiB, &stored.passes, &salt, &key)
	return subtle.ConstantTimeCompare(stored.derive(password, salt), key) == 1
}

var (
	errWrongPassword = api.Errorf(http.StatusUnprocessableEntity, "That handle and password do not match.").At("password")
	errSuspended     = api.Errorf(http.StatusForbidden, "This account is suspended. Ask whoever runs this Meshdeck to reinstate it.")
)

// checkPassword returns the account, with the hash that matched.
func (s *Accounts) checkPassword(ctx context.Context, login, password string) (accountWithHash, error) {
	if err := check.Handle("login", &login); err != nil {
		return accountWithHash{}, err
	}
	if err := s.countAttempt(ctx, login); err != nil {
		return accountWithHash{}, err
	}
	// One account's earlier login may be another's handle. The password says which is meant.
	candidates, err := postgres.Rows[accountWithHash](ctx, s.db, "find an account", `
		SELECT d.*, a.password_hash FROM accounts a JOIN account_details d USING (id)
		WHERE a.login = @login OR a.earlier_login = @login
		ORDER BY a.login <> @login`,
		postgres.Args{"login": login})
	if err != nil {
		return accountWithHash{}, err
	}
	if len(candidates) == 0 {
		// Nothing matches this one, and finding that out takes as long.
		candidates = []accountWithHash{{}}
	}
	i := slices.IndexFunc(candidates, func(candidate accountWithHash) bool { return passwordMatches(candidate.PasswordHash, password) })
	if i < 0 {
		return accountWithHash{}, errWrongPassword
	}
	account := candidates[i]
	if account.Suspended {
		return accountWithHash{}, errSuspended
	}
	// Knowing one of two candidates' passwords must not buy more guesses at the other.
	if len(candidates) > 1 {
		return account, nil
	}
	if err := clearAttempts(ctx, s.db, login); err != nil {
		return accountWithHash{}, err
	}
	return account, nil
}

func clearAttempts(ctx context.Context, db postgres.DB, login string) error {
	return postgres.Exec(ctx, db, "clear password attempts", `DELETE FROM attempts WHERE login = @login`, postgres.Args{"login": login})
}

// countAttempt counts before the password is checked, and in the database,
// so that neither parallel guesses nor replicas multiply the allowance.
func (s *Accounts) countAttempt(ctx context.Context, login string) error {
	type counted struct {
		Count    int
		TimeLeft time.Duration
	}
	attempts, err := postgres.Row[counted](ctx, s.db, "count a password attempt", `
		INSERT INTO attempts AS a (login, count, expires_at) VALUES (@login, 1, now() + @window)
		ON CONFLICT (login) DO UPDATE SET
			count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END,
			expires_at = CASE WHEN a.expires_at < now() THEN excluded.expires_at ELSE a.expires_at END
		RETURNING count, expires_at - now() AS time_left`,
		postgres.Args{"login": login, "window": attemptWindow})
	if err != nil {
		return err
	}
	if attempts.Count <= maxAttempts {
		return nil
	}
	refusal := api.Errorf(http.StatusTooManyRequests, "There have been %d wrong passwords for this handle. Try again in %.0f min.",
		maxAttempts, math.Ceil(attempts.TimeLeft.Minutes()))
	refusal.RetryAfter = attempts.TimeLeft + time.Second
	return refusal
}
