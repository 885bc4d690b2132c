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
	if n := utf8.RuneCountInString(password); n < minPassword || n > maxPassword {
		return "", api.Invalid("password", "A password needs %d to %d characters. A few unrelated words make a good one.", minPassword, maxPassword)
	}
	salt := rand.Text()
	return fmt.Sprintf(hashFormat, currentCost.memoryKiB, currentCost.passes, salt, currentCost.derive(password, salt)), nil
}

// passwordMatches takes as long for an empty hash, so that timing does not tell which accounts exist.
func passwordMatches(hash, password string) bool {
	var salt string
	var key []byte
	c := currentCost
	_, _ = fmt.Sscanf(hash, hashFormat, &c.memoryKiB, &c.passes, &salt, &key)
	return subtle.ConstantTimeCompare(c.derive(password, salt), key) == 1
}

var (
	errWrongPassword = api.Errorf(http.StatusUnprocessableEntity, "That handle and password do not match.").At("password")
	errSuspended     = api.Errorf(http.StatusForbidden, "This account is suspended. Ask whoever runs this Meshdeck to reinstate it.")
)

// checkPassword returns the account, and the hash that matched.
func (s *Accounts) checkPassword(ctx context.Context, login, password string) (Account, string, error) {
	if err := check.Handle("login", &login); err != nil {
		return Account{}, "", err
	}
	if err := s.countAttempt(ctx, login); err != nil {
		return Account{}, "", err
	}
	type candidate struct {
		Account
		hash string
	}
	// One account's earlier login may be another's handle. The password says which is meant.
	candidates, err := postgres.Collect(ctx, s.db, func(c *candidate) []any { return append(c.targets(), &c.hash) },
		`SELECT `+accountColumns+`, password_hash FROM accounts a WHERE login = $1 OR earlier_login = $1 ORDER BY login <> $1`, login)
	if err != nil {
		return Account{}, "", fmt.Errorf("find an account: %w", err)
	}
	if len(candidates) == 0 {
		candidates = []candidate{{}}
	}
	switch i := slices.IndexFunc(candidates, func(c candidate) bool { return passwordMatches(c.hash, password) }); {
	case i < 0:
		return Account{}, "", errWrongPassword
	case candidates[i].Suspended:
		return Account{}, "", errSuspended
	case len(candidates) > 1:
		// Knowing one of the two passwords must not buy more guesses at the other.
		return candidates[i].Account, candidates[i].hash, nil
	default:
		return candidates[i].Account, candidates[i].hash, s.forgiveAttempts(ctx, login)
	}
}

func (s *Accounts) forgiveAttempts(ctx context.Context, login string) error {
	if _, err := s.db.Exec(ctx, `DELETE FROM attempts WHERE login = $1`, login); err != nil {
		return fmt.Errorf("forget password attempts: %w", err)
	}
	return nil
}

// countAttempt counts before the password is checked, and in the database, so that neither parallel guesses nor replicas multiply the allowance.
func (s *Accounts) countAttempt(ctx context.Context, login string) error {
	var count int
	var wait time.Duration
	err := s.db.QueryRow(ctx, `
		INSERT INTO attempts AS a (login, count, expires_at) VALUES ($1, 1, now() + $2)
		ON CONFLICT (login) DO UPDATE SET
			count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END,
			expires_at = CASE WHEN a.expires_at < now() THEN excluded.expires_at ELSE a.expires_at END
		RETURNING count, expires_at - now()`, login, attemptWindow).Scan(&count, &wait)
	if err != nil || count <= maxAttempts {
		return err
	}
	refusal := api.Errorf(http.StatusTooManyRequests, "There have been %d wrong passwords for this handle. Try again in %.0f min.", maxAttempts, math.Ceil(wait.Minutes()))
	refusal.RetryAfter = wait + time.Second
	return refusal
}
