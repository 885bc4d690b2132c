package identity

import (
	"context"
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

var allAudiences = []auth.Audience{auth.Messaging, auth.Projects, auth.Identity}

// Accounts is the operator's side of the service, and needs only the database.
type Accounts struct {
	db       *pgxpool.Pool
	services Services
}

// NewAccounts returns the operator's side of the service.
func NewAccounts(db *pgxpool.Pool, services Services) *Accounts {
	return &Accounts{db: db, services: services}
}

// Account is one person's account, as the view account_details has it.
type Account struct {
	// Login is its handle, which is its one name in every service.
	ID, Login string
	// EarlierLogin is a name that it had for signing in, before that was its handle. It works until either name or password changes.
	EarlierLogin                              string
	HasPassword, HasPasskey, HasAuthenticator bool
	// PasskeyHosts has the host name that each passkey was made for.
	PasskeyHosts []string
	// Company says that its owner signs in through a company's provider.
	Company   bool
	Suspended bool
	// Lapsed says that the provider no longer vouches for them.
	Lapsed        bool
	Administrator bool
	CreatedAt     time.Time
	LastSignIn    *time.Time
}

// canSignIn is false for a newcomer who has yet to choose how.
func (a Account) canSignIn() bool { return a.HasPassword || a.HasPasskey || a.Company }

// accountWithHash is an account with its password's hash, which is "" if it has none.
type accountWithHash struct {
	Account
	PasswordHash string
}

// Add creates an account that has no password yet.
func (s *Accounts) Add(ctx context.Context, login string) (Account, error) {
	var account Account
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) (err error) {
		account, err = s.AddIn(ctx, tx, login)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, byOperator(account.ID), audit.Act{Action: "Created the account", Object: account.Login})
	})
	return account, err
}

// AddIn creates an account in every service, or in none if its name is taken in any.
func (s *Accounts) AddIn(ctx context.Context, tx pgx.Tx, login string) (Account, error) {
	if err := check.Handle("login", &login); err != nil {
		return Account{}, err
	}
	account, err := postgres.Row[Account](ctx, tx, "add an account", `
		INSERT INTO accounts (id, login, administrator) VALUES (@id, @login, NOT EXISTS (SELECT FROM accounts))
		RETURNING id, login, administrator, created_at`,
		postgres.Args{"id": secret.NewID("a_"), "login": login})
	if postgres.Violates(err, "accounts_login") {
		return Account{}, api.Errorf(http.StatusConflict, "There is already an account called %s.", login).At("login")
	}
	if err != nil {
		return Account{}, err
	}
	if err := s.services.ClaimHandle(ctx, tx, account.ID, account.Login); err != nil {
		return Account{}, err
	}
	return account, TellAdministrators(ctx, tx)
}

// Rename gives an account the handle that it has just claimed in the messaging service.
func Rename(ctx context.Context, tx pgx.Tx, account, handle string) error {
	return postgres.Exec(ctx, tx, "rename an account", `
		UPDATE accounts SET login = @handle, earlier_login = NULL WHERE id = @account`,
		postgres.Args{"account": account, "handle": handle})
}

// HandleOf returns an account's handle, which cannot change until the transaction ends.
func HandleOf(ctx context.Context, tx pgx.Tx, account string) (string, error) {
	return postgres.Value[string](ctx, tx, "read an account's handle", `
		SELECT login FROM accounts WHERE id = @account FOR KEY SHARE`,
		postgres.Args{"account": account})
}

// lockAccount has changes to one account's sign-ins take turns. It returns the hash of its password.
func lockAccount(ctx context.Context, tx pgx.Tx, account string) (string, error) {
	return postgres.Value[string](ctx, tx, "lock an account", `
		SELECT password_hash FROM accounts WHERE id = @account FOR NO KEY UPDATE`,
		postgres.Args{"account": account})
}

// Find returns the account with a handle, however it was typed.
func (s *Accounts) Find(ctx context.Context, login string) (Account, error) {
	if err := check.Handle("login", &login); err != nil {
		return Account{}, err
	}
	account, err := postgres.Row[Account](ctx, s.db, "find an account", `SELECT * FROM account_details WHERE login = @login`,
		postgres.Args{"login": login})
	if postgres.Missing(err) {
		return Account{}, api.Errorf(http.StatusNotFound, "There is no account called %s. `meshdeck account list` shows them all.", login)
	}
	return account, err
}

// List returns every account, by handle.
func (s *Accounts) List(ctx context.Context) ([]Account, error) {
	return postgres.Rows[Account](ctx, s.db, "list the accounts", `SELECT * FROM account_details ORDER BY login`, nil)
}

func readAccount(ctx context.Context, db postgres.DB, id string) (accountWithHash, error) {
	account, err := postgres.Row[accountWithHash](ctx, db, "read the account", `
		SELECT d.*, a.password_hash FROM accounts a JOIN account_details d USING (id) WHERE a.id = @account`,
		postgres.Args{"account": id})
	return account, postgres.IfMissing(err, auth.ErrRefused)
}
