package postgres_test

import (
	"encoding/base64"
	"net/http"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{`{"k":"a","i":"b"}`, `{"k":"\u0000"}`, `{"k":"2030-01-31T09:00:00Z"}`, `{"k":1e99}`, `null`, "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, cursor := range []string{content, base64.RawURLEncoding.EncodeToString([]byte(content))} {
			byName, nameErr := postgres.NewPage(api.Paging{Cursor: cursor}, "")
			_, timeErr := postgres.NewPage(api.Paging{Cursor: cursor}, time.Time{})
			for _, err := range []error{nameErr, timeErr} {
				if err != nil && !api.HasStatus(err, http.StatusBadRequest) {
					t.Errorf("%q: %v", cursor, err)
				}
			}
			if nameErr == nil && !guard.IsText(byName.After.Key+byName.After.ID) {
				t.Errorf("%q gives a position that no query could take", cursor)
			}
		}
		if guard.IsText(content) {
			position := func(row string) (string, string) { return row, row }
			_, cursor := postgres.Cut(postgres.Page[string]{Limit: 1}, []string{content, ""}, position)
			next, err := postgres.NewPage(api.Paging{Cursor: cursor}, "")
			if err != nil || next.After != (postgres.Position[string]{Key: content, ID: content}) {
				t.Errorf("%q came back as %q (%v)", content, next.After, err)
			}
		}
	})
}
