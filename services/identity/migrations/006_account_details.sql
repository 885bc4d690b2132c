-- +goose Up

-- An account as the service's Account type holds it.
CREATE VIEW account_details AS
SELECT id, login, coalesce(earlier_login, '') AS earlier_login, password_hash <> '' AS has_password,
    subject IS NOT NULL AS company, suspended, created_at
FROM accounts;
