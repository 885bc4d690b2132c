package messaging

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (s *Service) block(ctx context.Context, c caller, in wire.BlockRequest) (out wire.BlockList, err error) {
	if in.Participant != "" {
		if err := s.setBlock(ctx, c, in); err != nil {
			return out, err
		}
	}
	out.Blocked, err = postgres.Collect(ctx, s.db, func(b *wire.Blocked) []any { return []any{&b.Participant, &b.Handle, &b.At} }, `
		SELECT p.id, p.handle, b.at FROM blocks b JOIN participants p ON p.id = b.named_id WHERE b.account_id = $1 ORDER BY b.at DESC LIMIT $2`, c.Account, postgres.MaxLimit)
	return out, err
}

func (s *Service) setBlock(ctx context.Context, c caller, in wire.BlockRequest) error {
	owner, err := s.owner(ctx, c)
	if err != nil {
		return err
	}
	sender, err := findAccountOf(ctx, s.db, owner, "participant", in.Participant)
	if err != nil {
		return err
	}
	if sender.account == c.Account {
		return api.Invalid("participant", "%s is your own. Stop or end it instead.", sender.handle)
	}
	action, change := "Blocked a sender", `INSERT INTO blocks (account_id, blocked_id, named_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	if in.Lift {
		action, change = "Unblocked a sender", `DELETE FROM blocks WHERE account_id = $1 AND (blocked_id = $2 OR named_id = $3)`
	}
	audit.Note(ctx, action, sender.handle)
	_, err = s.db.Exec(ctx, change+` RETURNING `+tellAccountSQL("account_id", wire.EventAccount, "account_id"), c.Account, sender.blockKey(), sender.id)
	return err
}
