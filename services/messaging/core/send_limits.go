package core

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// deliverWithinLimits refuses a message that its sender has no allowance for.
func (s *Service) deliverWithinLimits(ctx context.Context, c Caller, sender Participant, in wire.SendRequest) (wire.Sent, error) {
	if err := s.takeSpace(ctx, sender, in); err != nil {
		return wire.Sent{}, err
	}
	return s.deliverWithinBudget(ctx, c, sender, in)
}

func (s *Service) takeSpace(ctx context.Context, sender Participant, in wire.SendRequest) error {
	size := len(in.Text) + len(strings.Join(in.Choices, ""))
	switch sender.Kind {
	case wire.Guest:
		return s.takeSpaceAsGuest(ctx, sender, size)
	case wire.Human:
		// The person can still be heard while their agents are at the limit.
		return s.takeOwnSpace(ctx, sender, sender.ID, size)
	default:
		return s.takeOwnSpace(ctx, sender, sender.Account, size)
	}
}

// takeOwnSpace counts a message against its account's quota, and against the rate of bytes that goes by a name.
func (s *Service) takeOwnSpace(ctx context.Context, sender Participant, rate string, size int) error {
	if err := s.Space.Take(ctx, sender.Account, sender.Kind == wire.Human, size); err != nil {
		return err
	}
	if err := s.accountBytes.TakeBytes(rate, size); err != nil {
		return err
	}
	// This comes last, so that an account past its limits holds none of the disk that all share.
	s.Space.HoldIndexRoom(size)
	return nil
}

func (s *Service) takeSpaceAsGuest(ctx context.Context, sender Participant, size int) error {
	host, err := postgres.Value[string](ctx, s.db, "find whom a guest writes to", `
		SELECT account_id FROM members
		WHERE channel_id = (SELECT channel_id FROM members WHERE participant_id = @guest LIMIT 1) AND participant_id <> @guest`,
		postgres.Args{"guest": sender.ID})
	if err != nil {
		return postgres.IfMissing(err, ErrUnreachable.At("to"))
	}
	return s.takeGuestSpace(ctx, host, size)
}

// takeGuestSpace counts a guest's message against its address, and against the allowance of the account that it writes to.
func (s *Service) takeGuestSpace(ctx context.Context, host string, size int) error {
	if err := s.Space.TakeForGuest(ctx, host); err != nil {
		return err
	}
	return s.guestBytes.TakeBytes(guard.Address(ctx), size+wire.MessageOverhead)
}

func (s *Service) spaceUsed(ctx context.Context, c Caller, _ api.None) (wire.Space, error) {
	return s.Space.Report(ctx, c.Account)
}
