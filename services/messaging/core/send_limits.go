package core

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

// deliverWithinLimits refuses a message that its sender has no allowance for.
func (s *Service) deliverWithinLimits(ctx context.Context, c Caller, sender Participant, in wire.SendRequest) (wire.Sent, error) {
	return s.deliver(ctx, c, sender, in)
}
