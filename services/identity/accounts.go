package identity

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// personalClient is the client id of the grant behind a personal token.
const personalClient = "personal"

var everything = []auth.Audience{auth.Messaging, auth.Projects, auth.Identity}

// Accounts is the operator's side of the service, and needs only the database.
type Accounts struct {
	db       *pgxpool.Pool
	services Services
}

// NewAccounts returns the operator's side of the service.
func NewAccounts(db *pgxpool.Pool, services Services) *Accounts {
	return &Accounts{db: db, services: services}
}

// Account is one person's account.
type Account struct {
	// Login is its handle, which is its one name in every service.
	ID, Login string
	// EarlierLogin is a name that it had for signing in, before that was its handle. It works until either name or password changes.
	EarlierLogin string
	HasPassword  bool
	// Company says that its owner signs in through a company's provider.
	Company   bool
	Suspended bool
	CreatedAt time.Time
}

const accountColumns = `a.id, a.login, coalesce(a.earlier_login, ''), a.password_hash <> '',
	a.subject IS NOT NULL, a.suspended, a.created_at`

func (a *Account) targets() []any {
	return []any{&a.ID, &a.Login, &a.EarlierLogin, &a.HasPassword, &a.Company, &a.Suspended, &a.CreatedAt}
}

// operator is who the audit log names for a command.
func operator(account Account) audit.Actor {
	return audit.Actor{Account: account.ID, Who: "operator", App: "Command line"}
}

// Add creates an account that has no password yet.
func (s *Accounts) Add(ctx context.Context, login string) (account Account, err error) {
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if account, err = s.AddIn(ctx, tx, login); err != nil {
			return err
		}
		return audit.Record(ctx, tx, operator(account), audit.Act{Action: "Created the account", Object: account.Login})
	})
	return account, err
}

// AddIn creates an account in every service, or in none if its name is taken in any.
func (s *Accounts) AddIn(ctx context.Context, tx pgx.Tx, login string) (account Account, err error) {
	if err := check.Handle("login", &login); err != nil {
		return account, err
	}
	err = tx.QueryRow(ctx, `INSERT INTO accounts AS a (id, login) VALUES ($1, $2) RETURNING `+accountColumns, secret.NewID("a_"), login).
		Scan(account.targets()...)
	if postgres.Violates(err, "accounts_login") {
		return account, api.Errorf(http.StatusConflict, "There is already an account called %s.", login).At("login")
	}
	if err != nil {
		return account, fmt.Errorf("add an account: %w", err)
	}
	return account, s.services.ClaimHandle(ctx, tx, account.ID, account.Login)
}

// Rename gives an account the handle that it has just claimed in the messaging service.
func Rename(ctx context.Context, tx pgx.Tx, account, handle string) error {
	if _, err := tx.Exec(ctx, `UPDATE accounts SET login = $2, earlier_login = NULL WHERE id = $1`, account, handle); err != nil {
		return fmt.Errorf("rename an account: %w", err)
	}
	return nil
}

// HandleOf returns an account's handle, which cannot change until the transaction ends.
func HandleOf(ctx context.Context, tx pgx.Tx, account string) (handle string, err error) {
	if err := tx.QueryRow(ctx, `SELECT login FROM accounts WHERE id = $1 FOR KEY SHARE`, account).Scan(&handle); err != nil {
		return "", fmt.Errorf("read an account's handle: %w", err)
	}
	return handle, nil
}

// lockAccount has changes to one account's sign-ins take turns.
func lockAccount(ctx context.Context, tx pgx.Tx, account string) error {
	if _, err := tx.Exec(ctx, `SELECT FROM accounts WHERE id = $1 FOR NO KEY UPDATE`, account); err != nil {
		return fmt.Errorf("lock an account: %w", err)
	}
	return nil
}

// Find returns the account with a handle, however it was typed.
func (s *Accounts) Find(ctx context.Context, login string) (account Account, err error) {
	if err := check.Handle("login", &login); err != nil {
		return account, err
	}
	err = s.db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts a WHERE login = $1`, login).Scan(account.targets()...)
	return account, postgres.IfMissing(err, api.Errorf(http.StatusNotFound, "There is no account called %s. `meshdeck account list` shows them all.", login))
}

// List returns every account, by handle.
func (s *Accounts) List(ctx context.Context) ([]Account, error) {
	return postgres.Collect(ctx, s.db, (*Account).targets, `SELECT `+accountColumns+` FROM accounts a ORDER BY login`)
}

// SetSuspended refuses every credential of the account, or lets them work again. It ends none of them.
func (s *Accounts) SetSuspended(ctx context.Context, account Account, suspended bool) (effect api.Effect, err error) {
	action := "Reinstated the account"
	if suspended {
		action = "Suspended the account"
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		changed, err := tx.Exec(ctx, `UPDATE accounts SET suspended = $2 WHERE id = $1 AND suspended <> $2`, account.ID, suspended)
		if effect.Unchanged = changed.RowsAffected() == 0; err != nil || effect.Unchanged {
			return err
		}
		if err := audit.Record(ctx, tx, operator(account), audit.Act{Action: action, Object: account.Login}); err != nil {
			return fmt.Errorf("log a suspension: %w", err)
		}
		return announceRevocation(ctx, tx, account.ID)
	})
	return effect, err
}

// PersonalToken returns a new bearer token with the owner's full powers on both services.
func (s *Accounts) PersonalToken(ctx context.Context, account Account) (string, error) {
	const label = "From the command line"
	token, hash := secret.PersonalToken.New()
	if err := s.addPersonalToken(ctx, account.ID, secret.NewID("g_"), label, "", hash); err != nil {
		return "", err
	}
	return token, audit.Record(ctx, s.db, operator(account), audit.Act{Action: "Created a personal token", Object: label})
}

func (s *Accounts) addPersonalToken(ctx context.Context, account, grant, label, formID string, hash []byte) error {
	_, err := s.db.Exec(ctx, `
		WITH g AS (
			INSERT INTO grants (id, account_id, client_id, audiences, is_owner, name, form_id) VALUES ($1, $2, $3, $4, true, $6, nullif($7, '')) RETURNING id
		)
		INSERT INTO tokens (hash, grant_id) SELECT $5, id FROM g`, grant, account, personalClient, everything, hash, label, formID)
	return err
}
