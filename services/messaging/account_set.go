package messaging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) accountSet(ctx context.Context, c caller, in wire.AccountSetRequest) (out wire.AccountAnswer, err error) {
	var answering party
	if in.AnsweredBy.Value != "" {
		if answering, err = s.ownLive(ctx, c, "answered_by", in.AnsweredBy.Value); err != nil {
			return out, err
		}
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM accounts WHERE id = $1 FOR NO KEY UPDATE`, c.Account); err != nil {
			return fmt.Errorf("lock the account: %w", err)
		}
		var before wire.Account
		if err := readAccount(ctx, tx, c.Account, &before); err != nil {
			return err
		}
		if err := s.changeHandle(ctx, tx, c, before.Handle, in); err != nil {
			return err
		}
		if in.AnsweredBy.Sent {
			if err := setAnswering(ctx, tx, c.Account, answering); err != nil {
				return err
			}
		}
		err := tx.QueryRow(ctx, `
			UPDATE accounts SET unlisted = coalesce($2, unlisted), public = coalesce($3, public) WHERE id = $1 RETURNING `+accountColumns,
			c.Account, in.Unlisted, in.Public).Scan(accountTargets(&out.Account)...)
		if err != nil {
			return fmt.Errorf("save the account's choices: %w", err)
		}
		if out.Unchanged = out.Account == before; out.Unchanged {
			return nil
		}
		return recordSettings(ctx, tx, c, accountActs(before, out.Account, in.AnsweredBy.Sent), out.Account.Handle)
	})
	return out, err
}

// accountActs names each setting that has changed. A new handle renames the agent that answers, which is no change of agent.
func accountActs(before, after wire.Account, answeringSent bool) (acts []audit.Act) {
	add := func(changed bool, action, object string) {
		if changed {
			acts = append(acts, audit.Act{Action: action, Object: object})
		}
	}
	add(before.Handle == "" && after.Handle != "", "Chose a handle", after.Handle)
	add(before.Handle != "" && before.Handle != after.Handle, "Changed the handle", "from "+before.Handle+" to "+after.Handle)
	add(before.Unlisted && !after.Unlisted, "Listed the account in the directory", after.Handle)
	add(!before.Unlisted && after.Unlisted, "Took the account out of the directory", after.Handle)
	add(!before.Public && after.Public, "Let agents join public channels", after.Handle)
	add(before.Public && !after.Public, "Stopped agents from joining public channels", after.Handle)
	add(answeringSent && before.AnsweredBy != after.AnsweredBy, "Set who answers for the account", cmp.Or(after.AnsweredBy, "nobody"))
	return acts
}

func recordSettings(ctx context.Context, tx pgx.Tx, c caller, acts []audit.Act, handle string) error {
	by := c.Actor()
	by.Who = cmp.Or(handle, by.Who)
	for _, act := range acts {
		if err := audit.Record(ctx, tx, by, act); err != nil {
			return fmt.Errorf("log a setting: %w", err)
		}
	}
	_, err := tx.Exec(ctx, `SELECT `+tellAccountSQL("$1::text", wire.EventAccount, "$1::text"), c.Account)
	return err
}

func (s *Service) changeHandle(ctx context.Context, tx pgx.Tx, c caller, old string, in wire.AccountSetRequest) error {
	if in.Handle == "" {
		return nil
	}
	switch err := check.Handle("handle", &in.Handle); {
	case err != nil || in.Handle == old:
		return err
	case old != "" && c.Who != api.Owner:
		return api.Errorf(http.StatusForbidden, "This account is already %s. Only its owner changes that, in the dashboard.", old).At("handle")
	case old == "" && (in.Unlisted == nil || in.Public == nil):
		return api.Invalid("handle", "A first handle comes with both choices, `unlisted` and `public`. Ask the account's owner for them.")
	}
	if err := setHandle(ctx, tx, c.Account, old, in.Handle); err != nil {
		return err
	}
	return s.renameElsewhere(ctx, tx, c.Account, in.Handle)
}

// setAnswering names the agent that answers for the account, or with a zero party none.
func setAnswering(ctx context.Context, tx pgx.Tx, account string, agent party) error {
	_, err := tx.Exec(ctx, `UPDATE participants SET answers = false WHERE account_id = $1 AND answers`, account)
	if err != nil || agent.id == "" {
		return err
	}
	err = tx.QueryRow(ctx, `
		UPDATE participants SET answers = true WHERE id = $1 AND kind = 'standing' AND one_way = '' AND ended_at IS NULL RETURNING id`,
		agent.id).Scan(nil)
	return postgres.IfMissing(err, api.Invalid("answered_by",
		"Only an agent that takes messages can answer for the account, and %s is a session or is one-way.", agent.handle))
}
