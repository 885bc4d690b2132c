package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) budgetSet(ctx context.Context, c Caller, in wire.BudgetRequest) (wire.BudgetAnswer, error) {
	p, err := s.findTarget(ctx, c, in.Participant, "")
	if err != nil {
		return wire.BudgetAnswer{}, err
	}
	if err := p.mustBeLive("participant"); err != nil {
		return wire.BudgetAnswer{}, err
	}
	if err := check.Between("messages", in.Messages.Value, 0, wire.MaxBudget); err != nil {
		return wire.BudgetAnswer{}, err
	}
	if err := check.Between("wakes", in.Wakes.Value, 0, wire.MaxBudget); err != nil {
		return wire.BudgetAnswer{}, err
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.BudgetAnswer, error) { return saveBudget(ctx, tx, p, in) })
}

func saveBudget(ctx context.Context, tx pgx.Tx, p Participant, in wire.BudgetRequest) (wire.BudgetAnswer, error) {
	before, err := postgres.Row[wire.Budget](ctx, tx, "lock a budget", `
		SELECT message_budget AS messages, wake_budget AS wakes FROM participants WHERE id = @id FOR NO KEY UPDATE`,
		postgres.Args{"id": p.ID})
	if err != nil {
		return wire.BudgetAnswer{}, err
	}
	out := wire.BudgetAnswer{Budget: before}
	in.Messages.Apply(&out.Budget.Messages)
	in.Wakes.Apply(&out.Budget.Wakes)
	out.Edited, err = in.Expected.Check(wire.ErrStale, before.Fields(), out.Budget.Fields())
	if err != nil || out.Unchanged {
		return out, err
	}
	audit.Note(ctx, "Set a daily budget", p.Handle+": "+out.Budget.String())
	return out, postgres.Exec(ctx, tx, "set a budget", `
		UPDATE participants SET message_budget = @messages, wake_budget = @wakes, usage_day = greatest(usage_day, utc_day()) WHERE id = @id
		RETURNING notify_account(account_id, 'participant', id)`,
		postgres.Args{"id": p.ID, "messages": out.Budget.Messages, "wakes": out.Budget.Wakes})
}

func (s *Service) usage(ctx context.Context, c Caller, in wire.UsageRequest) (wire.Usage, error) {
	p, err := s.findTarget(ctx, c, in.Participant, "")
	if err != nil {
		return wire.Usage{}, err
	}
	out, err := postgres.Row[wire.Usage](ctx, s.db, "read a participant's usage", `
		SELECT json_build_object('messages', message_budget, 'wakes', wake_budget) AS budget, (
			SELECT json_agg(json_build_object(
				'date', date '1970-01-01' + day,
				'messages', CASE day WHEN usage_day THEN day_messages ELSE coalesce(earlier.messages, 0) END,
				'wakes', CASE day WHEN usage_day THEN day_wakes ELSE coalesce(earlier.wakes, 0) END
			) ORDER BY day)
			FROM generate_series(utc_day() + 1 - @days::integer, utc_day()) day
			LEFT JOIN (SELECT * FROM daily_usage WHERE participant_id = @id) earlier USING (day)
		) AS days
		FROM participants WHERE id = @id`,
		postgres.Args{"id": p.ID, "days": wire.ActivityDays})
	if err != nil {
		return wire.Usage{}, err
	}
	out.ResetsAt = nextReset()
	return out, nil
}
