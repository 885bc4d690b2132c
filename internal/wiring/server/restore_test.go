package server_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// awaitServers waits until the database knows of so many running servers.
func awaitServers(w *World, count int) {
	Eventually(w.T, "the servers have started or stopped", func() bool {
		servers, err := postgres.Servers(w.T.Context(), w.DB.Dashboard)
		Check(w.T, err)
		return len(servers) == count
	})
}

// errorText is "" for no error.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestADatabaseThatWasStartedButNeverUsedTakesARestore(t *testing.T) {
	w := Start(t)
	awaitServers(w, 1)
	Has(t, errorText(server.MayRestore(t.Context(), w.DB.Dashboard, true)), "stop every server", "1 running")
	Check(t, w.Close())
	awaitServers(w, 0)
	Check(t, server.MayRestore(t.Context(), w.DB.Dashboard, false))
}

func TestAnyPartsDataTakesOverwriteToReplace(t *testing.T) {
	w := Start(t)
	Check(t, w.Close())
	awaitServers(w, 0)
	for part, use := range map[string]string{
		"identity": `INSERT INTO identity.accounts (id, login) VALUES ('a_1', 'acme')`,
		"messaging": `
			INSERT INTO messaging.accounts (id, handle) VALUES ('a_1', 'acme');
			INSERT INTO messaging.participants (id, account_id, kind, name, path) VALUES ('p_1', 'a_1', 'human', 'acme', 'acme')`,
		"projects":  `INSERT INTO projects.projects (name, key, review_mode, created_by) VALUES ('Payments', 'PAY', 'medium', 'a_1')`,
		"dashboard": `INSERT INTO dashboard.logins (id, account_id, tokens, expires_at) VALUES ('login_1', 'a_1', '', now())`,
	} {
		t.Run(part, func(t *testing.T) {
			ctx := t.Context()
			tx, err := w.DB.Messaging.Begin(ctx)
			Check(t, err)
			defer func() { Check(t, tx.Rollback(ctx)) }()
			_, err = tx.Exec(ctx, use)
			Check(t, err)
			Has(t, errorText(server.MayRestore(ctx, tx, false)), "there is already data here", "--overwrite")
			Check(t, server.MayRestore(ctx, tx, true))
		})
	}
}
