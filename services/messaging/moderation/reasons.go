package moderation

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/quotation"
)

func (s *service) savedReasons(ctx context.Context, c core.Caller, in wire.ReasonsRequest) (wire.ReasonList, error) {
	if err := check.Line("reason", &in.Add, wire.MaxReason); err != nil {
		return wire.ReasonList{}, err
	}
	if err := check.Line("reason", &in.Drop, wire.MaxReason); err != nil {
		return wire.ReasonList{}, err
	}
	if in != (wire.ReasonsRequest{}) {
		return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.ReasonList, error) { return changeReasons(ctx, tx, c.Account, in) })
	}
	reasons, err := readReasons(ctx, s.db, c.Account)
	if err != nil {
		return wire.ReasonList{}, err
	}
	return wire.ReasonList{Reasons: reasons}, nil
}

func readReasons(ctx context.Context, db postgres.DB, account string) ([]string, error) {
	reasons, err := postgres.Value[[]string](ctx, db, "read saved reasons", `
		SELECT reasons FROM saved_reasons WHERE account_id = @account`,
		postgres.Args{"account": account})
	if postgres.Missing(err) {
		return slices.Clone(quotation.FirstReasons), nil
	}
	return reasons, err
}

// unquoteReason replaces what a moderator's reason quotes of some messages.
func unquoteReason(ctx context.Context, db postgres.DB, account, reason string, messages []string) (string, error) {
	saved, err := readReasons(ctx, db, account)
	if err != nil {
		return "", err
	}
	return quotation.CutFromReason(ctx, db, reason, saved, messages)
}

func changeReasons(ctx context.Context, tx pgx.Tx, account string, in wire.ReasonsRequest) (wire.ReasonList, error) {
	before, err := postgres.Value[[]string](ctx, tx, "lock saved reasons", `
		INSERT INTO saved_reasons (account_id, reasons) VALUES (@account, @first)
		ON CONFLICT (account_id) DO UPDATE SET account_id = @account RETURNING reasons`,
		postgres.Args{"account": account, "first": quotation.FirstReasons})
	if err != nil {
		return wire.ReasonList{}, err
	}
	after := slices.DeleteFunc(slices.Clone(before), func(reason string) bool { return reason == in.Drop })
	if in.Add != "" && !slices.Contains(after, in.Add) {
		after = append(after, in.Add)
	}
	if slices.Equal(before, after) {
		return wire.ReasonList{Reasons: after, Effect: api.Effect{Unchanged: true}}, nil
	}
	if len(after) > wire.MaxSavedReasons {
		return wire.ReasonList{}, api.Invalid("reason", "You can save %d reasons at most. Delete one first.", wire.MaxSavedReasons)
	}
	return wire.ReasonList{Reasons: after}, postgres.Exec(ctx, tx, "save reasons", `
		UPDATE saved_reasons SET reasons = @reasons WHERE account_id = @account RETURNING notify_account(account_id, 'case', '')`,
		postgres.Args{"account": account, "reasons": after})
}
