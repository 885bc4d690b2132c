package core

import (
	"cmp"
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) accountSet(ctx context.Context, c Caller, in wire.AccountSetRequest) (wire.AccountAnswer, error) {
	if err := s.MustNotBeHeld(ctx, c); err != nil {
		return wire.AccountAnswer{}, err
	}
	var answering Participant
	if in.AnsweredBy.Value != "" {
		var err error
		answering, err = findOwnLive(ctx, s.db, c.Account, "answered_by", in.AnsweredBy.Value)
		if err != nil {
			return wire.AccountAnswer{}, err
		}
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.AccountAnswer, error) {
		before, err := lockAccount(ctx, tx, c.Account)
		if err != nil {
			return wire.AccountAnswer{}, err
		}
		if err := s.changeHandle(ctx, tx, c, before.Handle, in); err != nil {
			return wire.AccountAnswer{}, err
		}
		if in.AnsweredBy.Sent {
			if err := setAnswering(ctx, tx, c.Account, answering); err != nil {
				return wire.AccountAnswer{}, err
			}
		}
		after, err := saveChoices(ctx, tx, c.Account, in)
		if err != nil {
			return wire.AccountAnswer{}, err
		}
		if after == before {
			return wire.AccountAnswer{Account: after, Effect: api.Effect{Unchanged: true}}, nil
		}
		if err := recordSettings(ctx, tx, c, after.Handle, changedSettings(before, after, in.AnsweredBy.Sent)); err != nil {
			return wire.AccountAnswer{}, err
		}
		return wire.AccountAnswer{Account: after}, nil
	})
}

func lockAccount(ctx context.Context, tx pgx.Tx, account string) (wire.Account, error) {
	err := postgres.Exec(ctx, tx, "lock an account", `
		SELECT FROM accounts WHERE id = @account FOR NO KEY UPDATE`,
		postgres.Args{"account": account})
	if err != nil {
		return wire.Account{}, err
	}
	return ReadAccount(ctx, tx, account)
}

func saveChoices(ctx context.Context, tx pgx.Tx, account string, in wire.AccountSetRequest) (wire.Account, error) {
	err := postgres.Exec(ctx, tx, "save an account's choices", `
		UPDATE accounts SET unlisted = coalesce(@unlisted, unlisted), public = coalesce(@public, public) WHERE id = @account`,
		postgres.Args{"account": account, "unlisted": in.Unlisted, "public": in.Public})
	if err != nil {
		return wire.Account{}, err
	}
	return ReadAccount(ctx, tx, account)
}

// changedSettings names each setting that has changed. A new handle renames the agent that answers, which is no change of agent.
func changedSettings(before, after wire.Account, answeringSent bool) []audit.Act {
	var acts []audit.Act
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

// recordSettings logs the changes under the handle that the account now has, and announces them.
func recordSettings(ctx context.Context, tx pgx.Tx, c Caller, handle string, acts []audit.Act) error {
	actor := c.Actor()
	actor.Who = cmp.Or(handle, actor.Who)
	for _, act := range acts {
		if err := audit.Record(ctx, tx, actor, act); err != nil {
			return err
		}
	}
	return postgres.Exec(ctx, tx, "announce an account's settings", `
		SELECT notify_account(@account, 'account', @account)`,
		postgres.Args{"account": c.Account})
}

func (s *Service) changeHandle(ctx context.Context, tx pgx.Tx, c Caller, old string, in wire.AccountSetRequest) error {
	if in.Handle == "" {
		return nil
	}
	if err := check.Handle("handle", &in.Handle); err != nil {
		return err
	}
	switch {
	case in.Handle == old:
		return nil
	case old != "" && c.Who != api.Owner:
		return api.Errorf(http.StatusForbidden, "This account is already %s. Only its owner changes that, in the dashboard.", old).
			At("handle")
	case old == "" && (in.Unlisted == nil || in.Public == nil):
		return api.Invalid("handle", "A first handle comes with both choices, `unlisted` and `public`. Ask the account's owner for them.")
	}
	set := setHandle
	if old == "" {
		set = setFirstHandle
	}
	if err := set(ctx, tx, c.Account, in.Handle); err != nil {
		return err
	}
	return s.renameElsewhere(ctx, tx, c.Account, in.Handle)
}

// setAnswering names the agent that answers for the account, or with a zero participant none.
func setAnswering(ctx context.Context, tx pgx.Tx, account string, agent Participant) error {
	err := postgres.Exec(ctx, tx, "clear who answers for an account", `
		UPDATE participants SET answers = false WHERE account_id = @account AND answers`,
		postgres.Args{"account": account})
	if err != nil {
		return err
	}
	if agent.ID == "" {
		return nil
	}
	changed, err := postgres.Affected(ctx, tx, "set who answers for an account", `
		UPDATE participants SET answers = true WHERE id = @agent AND kind = 'standing' AND one_way = '' AND ended_at IS NULL`,
		postgres.Args{"agent": agent.ID})
	if err != nil {
		return err
	}
	if changed == 0 {
		return api.Invalid("answered_by",
			"Only an agent that takes messages can answer for the account, and %s is a session or is one-way.", agent.Handle)
	}
	return nil
}
