package server_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/store"
)

func TestWithNoServerRunningARotationIsOneStepAndTheOldKeyThenOpensNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	old, err := secret.EnsureKey(path)
	Check(t, err)
	w := Start(t, func(c *server.Config) { c.Key = old })
	b := w.SignIn(w.Account("acme"))
	under := func(key secret.Key) *store.Store {
		kept, err := store.New(w.DB.Dashboard, key)
		Check(t, err)
		return kept
	}
	clients := []store.Client{{ID: "earlier", Secret: "one secret"}, {ID: "later", Secret: "another"}}
	for _, client := range clients {
		Check(t, under(old).AddClient(t.Context(), "an issuer", client))
	}
	Check(t, w.Close())
	awaitServers(w, 0)
	rotation, err := w.DB.RotateKey(t.Context(), path)
	Check(t, err)
	Equal(t, rotation, server.Rotation{Step: 3})
	fresh, err := secret.ReadKey(path)
	Check(t, err)
	for _, client := range clients {
		opened, err := under(fresh).Client(t.Context(), "an issuer", client.ID)
		Check(t, err)
		Equal(t, opened, &client)
		opened, err = under(old).Client(t.Context(), "an issuer", client.ID)
		Check(t, err)
		Equal(t, opened == nil, true)
	}

	b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	Equal(t, b.Open(w.Replica(func(c *server.Config) { c.Key = fresh }).Address+"/me").Status, 200)
	Equal(t, b.Open(w.Replica().Address+"/me").Status/100, 3)
}

func TestADashboardSignsInThroughAReplicaThatIsAStepBehindInARotation(t *testing.T) {
	key := NewKey(t).WithNext()
	w := Start(t, func(c *server.Config) { c.Key = key })
	ahead := w.Replica(func(c *server.Config) {
		c.Key, c.Between = key.Promoted(), func(http.RoundTripper) http.RoundTripper { return w.Transport() }
	})
	b := w.Browser()
	b.Transport = ahead.Transport()
	Check(t, b.UseLink(t.Context(), w.Link(w.Account("acme")), Password))
}

func TestEveryEncryptedColumnIsKnownToRotation(t *testing.T) {
	columns, err := postgres.Values[string](t.Context(), Start(t).DB.Dashboard, "list the binary columns", `
		SELECT table_name || '.' || column_name FROM information_schema.columns
		WHERE table_schema = 'dashboard' AND data_type = 'bytea' ORDER BY 1`, nil)
	Check(t, err)
	// A new one that is encrypted belongs in the store's sealedColumns, and then here.
	Equal(t, columns, []string{"clients.sealed", "logins.tokens", "sessions.hash", "uploads.content"})
}

func TestARotationWaitsAtEachStepForTheRunningServers(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "key")
	old, err := secret.EnsureKey(path)
	Check(t, err)
	w := Start(t, func(c *server.Config) { c.Key = old })
	b := w.SignIn(w.Account("acme"))
	restart := func() {
		Check(t, w.Close())
		awaitServers(w, 0)
		key, err := secret.ReadKey(path)
		Check(t, err)
		w = w.Replica(func(c *server.Config) { c.Key = key })
		awaitServers(w, 1)
	}
	rotate := func() server.Rotation {
		rotation, err := w.DB.RotateKey(ctx, path)
		Check(t, err)
		return rotation
	}
	awaitServers(w, 1)

	otherPath := filepath.Join(t.TempDir(), "other")
	other, err := secret.EnsureKey(otherPath)
	Check(t, err)
	_, err = w.DB.RotateKey(ctx, otherPath)
	Has(t, errorText(err), "no running server uses the key")
	strangers, err := w.DB.ServersWithAnotherKey(ctx, other)
	Check(t, err)
	Equal(t, strangers, 1)
	_, err = w.DB.RotateKey(ctx, filepath.Join(t.TempDir(), "missing"))
	Has(t, errorText(err), "secret key")

	// What a lost key sealed is left alone.
	lost, err := store.New(w.DB.Dashboard, other)
	Check(t, err)
	lostLogin, err := lost.CreateLogin(ctx, store.Grant{Account: "somebody"})
	Check(t, err)

	for step := 1; step <= 2; step++ {
		Equal(t, rotate(), server.Rotation{Step: step, Behind: 1})
		Equal(t, rotate(), server.Rotation{Step: step, Behind: 1})
		restart()
	}
	Equal(t, rotate(), server.Rotation{Step: 3})
	restart()
	b.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	Equal(t, b.Open(w.Address+"/me").Status, 200)
	_, err = lost.Login(ctx, lostLogin)
	Check(t, err)
}
