package core

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) block(ctx context.Context, c Caller, in wire.BlockRequest) (wire.BlockList, error) {
	var effect api.Effect
	if in.Participant != "" {
		changed, err := setBlock(ctx, s.db, c.Account, in)
		if err != nil {
			return wire.BlockList{}, err
		}
		effect.Unchanged = !changed
	}
	blocked, err := postgres.Rows[wire.Blocked](ctx, s.db, "list blocks", `
		SELECT p.id AS participant, p.handle, b.at FROM blocks b JOIN participants p ON p.id = b.named_id
		WHERE b.account_id = @account ORDER BY b.at DESC LIMIT @limit`,
		postgres.Args{"account": c.Account, "limit": postgres.MaxLimit})
	if err != nil {
		return wire.BlockList{}, err
	}
	return wire.BlockList{Blocked: blocked, Effect: effect}, nil
}

func setBlock(ctx context.Context, db *pgxpool.Pool, account string, in wire.BlockRequest) (changed bool, err error) {
	owner, err := findOwner(ctx, db, account)
	if err != nil {
		return false, err
	}
	sender, err := findBlockable(ctx, db, owner, in.Participant)
	if err != nil {
		return false, err
	}
	if sender.Account == account {
		return false, api.Invalid("participant", "%s is your own. Stop or end it instead.", sender.Handle)
	}
	action, change := "Blocked a sender", `
		INSERT INTO blocks (account_id, blocked_id, named_id) VALUES (@account, @blocked, @named) ON CONFLICT DO NOTHING`
	if in.Lift {
		action, change = "Unblocked a sender", `
			DELETE FROM blocks WHERE account_id = @account AND (blocked_id = @blocked OR named_id = @named)`
	}
	return postgres.InTx(ctx, db, func(tx pgx.Tx) (bool, error) {
		rows, err := postgres.Affected(ctx, tx, "change a block", change,
			postgres.Args{"account": account, "blocked": sender.blockKey(), "named": sender.ID})
		if err != nil {
			return false, err
		}
		if rows == 0 {
			return false, nil
		}
		audit.Note(ctx, action, sender.Handle)
		if !in.Lift {
			if err := dropAddressedBy(ctx, tx, account, sender.blockKey()); err != nil {
				return false, err
			}
		}
		if err := notifyOfWakeRules(ctx, tx, account); err != nil {
			return false, err
		}
		_, err = dropInvitations(ctx, tx, `
			DELETE FROM invitations WHERE account_id = @account AND inviter_id = @blocked AND NOT accepted
			RETURNING channel_id, account_id`,
			postgres.Args{"account": account, "blocked": sender.blockKey()})
		return true, err
	})
}

// findBlockable also finds the id that a block lists, which may be of someone whom the account has never met.
func findBlockable(ctx context.Context, db postgres.DB, owner Participant, name string) (Participant, error) {
	listed, err := postgres.Row[Participant](ctx, db, "find a blocked sender", `
		SELECT p.* FROM blocks b JOIN participant_facts p ON p.id = b.named_id WHERE b.account_id = @account AND p.id = @id`,
		postgres.Args{"account": owner.Account, "id": NameKey(name)})
	if postgres.Missing(err) {
		return FindAccountOf(ctx, db, owner, "participant", name)
	}
	return listed, err
}

// blockKey is what an account blocks to be rid of this sender. Guests share an account, so each is blocked by itself.
func (p Participant) blockKey() string {
	if p.Kind == wire.Guest {
		return p.ID
	}
	return p.Account
}
