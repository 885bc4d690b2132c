package forget

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *Service) retention(ctx context.Context, c core.Caller, in wire.RetentionRequest) (wire.Retention, error) {
	if err := check.Between("preview", in.Preview, 0, wire.MaxRetention); err != nil {
		return wire.Retention{}, err
	}
	return postgres.Row[wire.Retention](ctx, s.db, "read a retention", `
		SELECT coalesce((SELECT days FROM retention WHERE account_id = @account), 0) AS days,
			count(*) AS messages, coalesce(sum(size), 0) AS bytes, count(*) = @most AS more
		FROM (
			SELECT m.size FROM expired_runs(@account, now() - make_interval(days => @days)) run CROSS JOIN LATERAL (
				SELECT octet_length(text) AS size FROM shown_messages m
				WHERE channel_id = run.channel_id AND seq > run.after_seq AND seq <= run.through_seq AND NOT removed
					AND may_erase(@account, kind, (SELECT account_id FROM participants WHERE id = m.sender_id))
				OFFSET 0
			) m
			WHERE @days > 0 LIMIT @most
		) expired`,
		postgres.Args{"account": c.Account, "days": in.Preview, "most": wire.MaxPreviewed})
}

func (s *Service) setRetention(ctx context.Context, c core.Caller, in wire.RetentionSetRequest) (wire.RetentionSaved, error) {
	if in.Days == nil {
		return wire.RetentionSaved{}, api.Invalid("days", "Send `days`: how long to keep messages, or 0 to keep them for good.")
	}
	days := *in.Days
	if err := check.Between("days", days, 0, wire.MaxRetention); err != nil {
		return wire.RetentionSaved{}, err
	}
	changed, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (int, error) { return saveRetention(ctx, tx, c.Account, days) })
	if err != nil {
		return wire.RetentionSaved{}, err
	}
	if changed > 0 && days == 0 {
		audit.Note(ctx, "Turned retention off", c.Login)
	} else if changed > 0 {
		audit.Note(ctx, fmt.Sprintf("Set a %d-day retention", days), c.Login)
	}
	return wire.RetentionSaved{Days: days, Effect: api.Effect{Unchanged: changed == 0}}, nil
}

func saveRetention(ctx context.Context, tx pgx.Tx, account string, days int) (changed int, err error) {
	if days == 0 {
		return postgres.Affected(ctx, tx, "turn a retention off", `
			DELETE FROM retention WHERE account_id = @account RETURNING notify_account(account_id, 'account', '')`,
			postgres.Args{"account": account})
	}
	changed, err = postgres.Affected(ctx, tx, "set a retention", `
		INSERT INTO retention AS r (account_id, days, due_at) VALUES (@account, @days, now())
		ON CONFLICT (account_id) DO UPDATE SET days = @days WHERE r.days <> @days
		RETURNING notify_account(account_id, 'account', '')`,
		postgres.Args{"account": account, "days": days})
	if err != nil {
		return 0, err
	}
	return changed, applyRetention(ctx, tx, account)
}

// applyDueRetention applies the retention of one account whose hour has come, and reports whether there was one.
func applyDueRetention(ctx context.Context, tx pgx.Tx) (bool, error) {
	account, err := postgres.Value[string](ctx, tx, "find a retention that is due", `
		SELECT account_id FROM retention WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED`, nil)
	if err != nil {
		return false, postgres.IfMissing(err, nil)
	}
	return true, applyRetention(ctx, tx, account)
}

// applyRetention erases what an account's retention covers by now.
func applyRetention(ctx context.Context, tx pgx.Tx, account string) error {
	return postgres.Exec(ctx, tx, "apply a retention", `
		WITH applied AS (
			UPDATE retention SET due_at = now() + interval '1 hour' WHERE account_id = @account
			RETURNING now() - make_interval(days => days) AS moment
		), expired AS MATERIALIZED (
			SELECT run.* FROM applied, expired_runs(@account, applied.moment) run
		), reached AS (
			INSERT INTO retention_cursors (account_id, channel_id, seq) SELECT @account, channel_id, through_seq FROM expired
			ON CONFLICT (account_id, channel_id) DO UPDATE SET seq = excluded.seq
		)
		INSERT INTO erasures (cause, channel_id, account_id, after_seq, through_seq)
		SELECT 'own', channel_id, @account, after_seq, through_seq FROM expired`,
		postgres.Args{"account": account})
}
