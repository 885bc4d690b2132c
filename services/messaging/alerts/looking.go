package alerts

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *Service) looking(ctx context.Context, c core.Caller, in wire.LookingRequest) (api.None, error) {
	if len(in.Items) > api.MaxPage {
		return api.None{}, api.Invalid("items", "Name %d items at most.", api.MaxPage)
	}
	if err := markSeen(ctx, s.db, c.Account, in.Items); err != nil {
		return api.None{}, err
	}
	if in.Away {
		return api.None{}, postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return stopLooking(ctx, tx, c) })
	}
	// This is not worth waiting for the disk.
	return api.None{}, postgres.Exec(ctx, s.db, "note that a person is looking", `
		INSERT INTO alert_schedules (account_id, looking_until, looking_grant) VALUES (@account, now() + @hold, @grant)
		ON CONFLICT (account_id) DO UPDATE SET looking_until = excluded.looking_until, looking_grant = @grant
		RETURNING set_config('synchronous_commit', 'off', true)`,
		postgres.Args{"account": c.Account, "hold": wire.LookingSeconds * time.Second, "grant": c.Grant})
}

// markSeen cancels the alerts that some items have yet to get. Later news of one alerts again.
func markSeen(ctx context.Context, db postgres.DB, account string, items []string) error {
	if len(items) == 0 {
		return nil
	}
	return postgres.Retry(func() error {
		return postgres.Exec(ctx, db, "cancel the alerts of items that were seen", `
			WITH undispatched AS (
				UPDATE inbox_items SET alert_due = NULL WHERE account_id = @account AND id = ANY (@items) AND alert_due IS NOT NULL
			)
			DELETE FROM pending_alerts WHERE account_id = @account AND item_id = ANY (@items)`,
			postgres.Args{"account": account, "items": items})
	})
}

// stopLooking changes nothing if the person has used another browser since.
func stopLooking(ctx context.Context, tx pgx.Tx, c core.Caller) error {
	if _, err := lockDispatch(ctx, tx); err != nil {
		return err
	}
	stopped, err := postgres.Affected(ctx, tx, "note that a person has left", `
		UPDATE alert_schedules SET looking_until = now() WHERE account_id = @account AND looking_grant = @grant AND looking_until > now()`,
		postgres.Args{"account": c.Account, "grant": c.Grant})
	if err != nil {
		return err
	}
	if stopped == 0 {
		return nil
	}
	return reconsider(ctx, tx, c.Account)
}
