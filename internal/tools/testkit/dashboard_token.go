package testkit

import (
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/store"
)

// AsNewestBrowser returns a caller that holds the dashboard's own token for the browser that signed in last, which must be the owner's.
func (w *World) AsNewestBrowser(owner Caller) Caller {
	w.T.Helper()
	logins, err := store.New(w.DB.Dashboard, w.config.Key)
	Check(w.T, err)
	id, err := postgres.Value[string](w.T.Context(), w.DB.Dashboard, "find the newest login", `SELECT max(id COLLATE "C") FROM logins`, nil)
	Check(w.T, err)
	login, err := logins.Login(w.T.Context(), id)
	Check(w.T, err)
	return owner.With(login.Grants[0].Access)
}
