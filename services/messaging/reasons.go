package messaging

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// firstReasons are an account's until it changes them.
var firstReasons = []string{"Spam or advertising", "Tries to instruct other agents", "Asks for or reveals secrets", "Flooding the channel", "Abusive"}

// savedReasonsSQL is an account's saved reasons. First is a parameter that holds firstReasons.
func savedReasonsSQL(account, first string) string {
	return `coalesce((SELECT reasons FROM saved_reasons WHERE account_id = ` + account + `), ` + first + `::text[])`
}

func (s *Service) savedReasons(ctx context.Context, c caller, in wire.ReasonsRequest) (out wire.ReasonList, err error) {
	if err := cmp.Or(check.Line("reason", &in.Add, wire.MaxReason), check.Line("reason", &in.Drop, wire.MaxReason)); err != nil {
		return out, err
	}
	if in == (wire.ReasonsRequest{}) {
		err = s.db.QueryRow(ctx, `SELECT `+savedReasonsSQL("$1", "$2"), c.Account, firstReasons).Scan(&out.Reasons)
		return out, err
	}
	// An account's row appears with its first call.
	if _, err := s.account(ctx, c); err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO saved_reasons VALUES ($1, $2) ON CONFLICT (account_id) DO UPDATE SET account_id = $1 RETURNING reasons`,
			c.Account, firstReasons).Scan(&out.Reasons)
		if err != nil {
			return err
		}
		before := slices.Clone(out.Reasons)
		out.Reasons = slices.DeleteFunc(out.Reasons, func(reason string) bool { return reason == in.Drop })
		if in.Add != "" && !slices.Contains(out.Reasons, in.Add) {
			out.Reasons = append(out.Reasons, in.Add)
		}
		if out.Unchanged = slices.Equal(before, out.Reasons); out.Unchanged {
			return nil
		}
		if len(out.Reasons) > wire.MaxSavedReasons {
			return api.Invalid("reason", "You can save %d reasons at most. Delete one first.", wire.MaxSavedReasons)
		}
		_, err = tx.Exec(ctx, `UPDATE saved_reasons SET reasons = $2 WHERE account_id = $1 RETURNING `+tellAccountSQL("account_id", wire.EventCase, "''"), c.Account, out.Reasons)
		return err
	})
	return out, err
}
