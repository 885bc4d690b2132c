package store

import (
	"context"
	"crypto/rand"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Session is what a browser's cookie stands for.
type Session struct {
	Login
	// Zone is the time zone that the account has chosen, or "" to follow the browser.
	Zone string
	// Toast is for the next page to show.
	Toast string
}

// BeginSession returns a new cookie for a login, in place of the browser's old one. So one planted before a sign-in is worth nothing.
func (s *Store) BeginSession(ctx context.Context, login, oldCookie string) (string, error) {
	cookie := rand.Text()
	err := postgres.Exec(ctx, s.db, "begin a session", `
		WITH ended AS (DELETE FROM sessions WHERE hash = @old)
		INSERT INTO sessions (hash, login_id) VALUES (@new, @login)`,
		postgres.Args{"old": secret.Hash(oldCookie), "new": secret.Hash(cookie), "login": login})
	return cookie, err
}

// Session finds what a cookie stands for, or fails with ErrSignedOut.
func (s *Store) Session(ctx context.Context, cookie string) (Session, error) {
	if cookie == "" {
		return Session{}, ErrSignedOut
	}
	type stored struct {
		storedLogin
		Zone, Toast string
	}
	row, err := postgres.Row[stored](ctx, s.db, "find a session", `
		SELECT l.id, l.account_id, l.tokens, s.toast,
			coalesce((SELECT zone FROM preferences p WHERE p.account_id = l.account_id), '') AS zone
		FROM sessions s JOIN logins l ON l.id = s.login_id
		WHERE s.hash = @hash AND l.expires_at > now()`,
		postgres.Args{"hash": secret.Hash(cookie)})
	if err != nil {
		return Session{}, postgres.IfMissing(err, ErrSignedOut)
	}
	login, err := s.open(row.storedLogin)
	if err != nil {
		return Session{}, err
	}
	return Session{Login: login, Zone: row.Zone, Toast: row.Toast}, nil
}

// EndSession signs a browser out, even if its login can no longer be read, and closes its streams on every replica.
// It is one statement, since a login that outlived its session could never be signed out.
func (s *Store) EndSession(ctx context.Context, cookie string) error {
	return postgres.Exec(ctx, s.db, "end a session", `
		WITH ended AS (DELETE FROM sessions WHERE hash = @hash RETURNING login_id)
		DELETE FROM logins WHERE id = (SELECT login_id FROM ended) RETURNING announce(@topic || id, @event, '')`,
		postgres.Args{"hash": secret.Hash(cookie), "topic": LoginTopic(""), "event": api.EventSync})
}

// SetToast leaves a toast for a browser's next page.
func (s *Store) SetToast(ctx context.Context, cookie, toast string) error {
	return postgres.Exec(ctx, s.db, "keep a toast", `UPDATE sessions SET toast = @toast WHERE hash = @hash`,
		postgres.Args{"hash": secret.Hash(cookie), "toast": toast})
}

// TakeToast clears a toast that a Session had. It reports false if another page has taken it since, or a newer one has replaced it.
func (s *Store) TakeToast(ctx context.Context, cookie, toast string) (bool, error) {
	taken, err := postgres.Affected(ctx, s.db, "take a toast", `UPDATE sessions SET toast = '' WHERE hash = @hash AND toast = @toast`,
		postgres.Args{"hash": secret.Hash(cookie), "toast": toast})
	return taken > 0, err
}
