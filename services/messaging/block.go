package messaging

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) block(ctx context.Context, c caller, in wire.BlockRequest) (out wire.BlockList, err error) {
	if in.Participant != "" {
		if out.Effect, err = s.setBlock(ctx, c, in); err != nil {
			return out, err
		}
	}
	out.Blocked, err = postgres.Collect(ctx, s.db, func(b *wire.Blocked) []any { return []any{&b.Participant, &b.Handle, &b.At} }, `
		SELECT p.id, p.handle, b.at FROM blocks b JOIN participants p ON p.id = b.named_id
		WHERE b.account_id = $1 ORDER BY b.at DESC LIMIT $2`, c.Account, postgres.MaxLimit)
	return out, err
}

func (s *Service) setBlock(ctx context.Context, c caller, in wire.BlockRequest) (effect api.Effect, err error) {
	owner, err := s.owner(ctx, c)
	if err != nil {
		return effect, err
	}
	sender, err := s.findBlockable(ctx, owner, in.Participant)
	if err != nil {
		return effect, err
	}
	if sender.account == c.Account {
		return effect, api.Invalid("participant", "%s is your own. Stop or end it instead.", sender.handle)
	}
	action, change := "Blocked a sender", `INSERT INTO blocks (account_id, blocked_id, named_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	if in.Lift {
		action, change = "Unblocked a sender", `DELETE FROM blocks WHERE account_id = $1 AND (blocked_id = $2 OR named_id = $3)`
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		// Those that are waiting look again, since an unblocked sender's message may wake them.
		changed, err := tx.Exec(ctx, change+` RETURNING `+tellAccountSQL("account_id", wire.EventAccount, "account_id")+`,
			(SELECT count(`+tellParticipantSQL("participant_id", wire.EventMessage)+`) FROM waits WHERE account_id = $1)`,
			c.Account, sender.blockKey(), sender.id)
		if err != nil {
			return fmt.Errorf("changing a block: %w", err)
		}
		if effect.Unchanged = changed.RowsAffected() == 0; effect.Unchanged {
			return nil
		}
		audit.Note(ctx, action, sender.handle)
		_, err = dropInvitations(ctx, tx, `account_id = $1 AND inviter_id = $2 AND NOT accepted`, c.Account, sender.blockKey())
		return err
	})
	return effect, err
}

// findBlockable also finds the id that a block lists, which may be of someone whom the account has never met.
func (s *Service) findBlockable(ctx context.Context, owner party, name string) (p party, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT `+partyColumns+` FROM blocks b JOIN participants p ON p.id = b.named_id WHERE b.account_id = $1 AND p.id = $2`,
		owner.account, parseAddress(name).key).Scan(p.targets()...)
	if errors.Is(err, pgx.ErrNoRows) {
		return findAccountOf(ctx, s.db, owner, "participant", name)
	}
	return p, err
}
