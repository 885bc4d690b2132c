package server_test

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"fmt"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// encodedSession is a row as the first releases wrote it.
func encodedSession(t *testing.T, cookie, lasts string, values map[string]any) string {
	var data bytes.Buffer
	Check(t, gob.NewEncoder(&data).Encode(struct {
		Deadline time.Time
		Values   map[string]any
	}{time.Now(), values}))
	return fmt.Sprintf(`INSERT INTO dashboard.sessions VALUES ('%s', '\x%x', now() + '%s');`,
		base64.RawURLEncoding.EncodeToString(secret.Hash(cookie)), data.Bytes(), lasts)
}

func TestAnUpgradeLeavesEachBrowserWithItsOwnLogin(t *testing.T) {
	own, anothers := secret.NewID("login_"), secret.NewID("login_")
	rows := fmt.Sprintf(`INSERT INTO dashboard.logins (id, account_id, tokens, expires_at)
		SELECT unnest('{%s,%s}'::text[]), 'acme', '', now() + '1 day';`, own, anothers)
	const browsers = 20
	for i := range browsers {
		rows += encodedSession(t, fmt.Sprint("cookie ", i), "1 day", map[string]any{"login": own, "toast": "Saved"})
	}
	rows += encodedSession(t, "expired", "-1 second", map[string]any{"login": own})
	rows += encodedSession(t, "names two", "1 day", map[string]any{"login": own, "toast": "Created " + anothers})
	w := UpgradedFrom(t, beforeSharing, rows)

	Equal(t, w.Count(`SELECT count(*) FROM dashboard.sessions`), browsers)
	for i := range browsers {
		hash := secret.Hash(fmt.Sprint("cookie ", i))
		Equal(t, w.Count(`SELECT count(*) FROM dashboard.sessions WHERE hash = $1 AND login_id = $2`, hash, own), 1)
	}
}
