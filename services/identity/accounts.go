package identity

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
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
	ID, Login   string
	HasPassword bool
	// Company says that its owner signs in through a company's provider.
	Company   bool
	Suspended bool
	CreatedAt time.Time
}

const accountColumns = `a.id, a.login, a.password_hash <> '', a.subject IS NOT NULL, a.suspended, a.created_at`

func (a *Account) targets() []any {
	return []any{&a.ID, &a.Login, &a.HasPassword, &a.Company, &a.Suspended, &a.CreatedAt}
}

// Add creates an account that has no password yet.
func (s *Accounts) Add(ctx context.Context, login string) (Account, error) {
	account, err := insertAccount(ctx, s.db, login)
	if err != nil {
		return account, err
	}
	return account, s.services.Enrol(ctx, account.ID, account.Login)
}

func insertAccount(ctx context.Context, db postgres.DB, login string) (account Account, err error) {
	if err := check.Handle("login", &login); err != nil {
		return account, err
	}
	err = db.QueryRow(ctx, `INSERT INTO accounts AS a (id, login) VALUES ($1, $2) RETURNING `+accountColumns, secret.NewID("a_"), login).Scan(account.targets()...)
	if postgres.Violates(err, "accounts_login") {
		err = api.Errorf(http.StatusConflict, "There is already an account called %s.", login).At("login")
	}
	return account, err
}

// Find returns the account with a login name, however it was typed.
func (s *Accounts) Find(ctx context.Context, login string) (account Account, err error) {
	if err := check.Handle("login", &login); err != nil {
		return account, err
	}
	err = s.db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts a WHERE login = $1`, login).Scan(account.targets()...)
	return account, postgres.IfMissing(err, api.Errorf(http.StatusNotFound, "There is no account called %s. `meshdeck account list` shows them all.", login))
}

// List returns every account, by login name.
func (s *Accounts) List(ctx context.Context) ([]Account, error) {
	return postgres.Collect(ctx, s.db, (*Account).targets, `SELECT `+accountColumns+` FROM accounts a ORDER BY login`)
}

// SetSuspended refuses every credential of the account, or lets them work again. It ends none of them.
func (s *Accounts) SetSuspended(ctx context.Context, account Account, suspended bool) error {
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE accounts SET suspended = $2 WHERE id = $1`, account.ID, suspended); err != nil {
			return err
		}
		return announceRevocation(ctx, tx, account.ID)
	})
}

// PersonalToken returns a new bearer token with the owner's full powers on both services.
func (s *Accounts) PersonalToken(ctx context.Context, account Account) (string, error) {
	const label = "From the command line"
	token, err := s.personalToken(ctx, account.ID, label, "")
	if err != nil {
		return "", err
	}
	return token, audit.Record(ctx, s.db, audit.Actor{Account: account.ID, Who: "operator", App: "Command line"}, audit.Act{Action: "Made a personal token", Object: label})
}

func (s *Accounts) personalToken(ctx context.Context, account, label, formID string) (string, error) {
	token, hash := secret.PersonalToken.New()
	_, err := s.db.Exec(ctx, `
		WITH g AS (
			INSERT INTO grants (id, account_id, client_id, audiences, is_owner, name, form_id) VALUES ($1, $2, $3, $4, true, $6, nullif($7, '')) RETURNING id
		)
		INSERT INTO tokens (hash, grant_id) SELECT $5, id FROM g`, secret.NewID("g_"), account, personalClient, everything, hash, label, formID)
	return token, err
}

// announceRevocation has every open stream and wait of the account check its credential again.
func announceRevocation(ctx context.Context, db postgres.DB, account string) error {
	return postgres.Announce(ctx, db, auth.Topic(account), api.Event{Kind: api.EventSync})
}
