package store

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// SetZone keeps an account's time zone, or with "" lets it follow each browser's.
func (s *Store) SetZone(ctx context.Context, account, zone string) (api.Effect, error) {
	changed, err := postgres.Affected(ctx, s.db, "set a time zone", `
		INSERT INTO preferences AS p (account_id, zone)
		SELECT @account, @zone WHERE @zone <> '' OR EXISTS (SELECT FROM preferences WHERE account_id = @account)
		ON CONFLICT (account_id) DO UPDATE SET zone = @zone WHERE p.zone <> @zone`,
		postgres.Args{"account": account, "zone": zone})
	if err != nil {
		return api.Effect{}, err
	}
	return api.Effect{Unchanged: changed == 0}, nil
}
