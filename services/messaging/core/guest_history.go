package core

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// guestHistory moves no cursor, so that each of a guest's open pages sees every message.
func (s *Service) guestHistory(ctx context.Context, c Caller, in wire.GuestHistoryRequest) (wire.GuestConversation, error) {
	if err := check.Between("wait", in.Wait, 0, wire.MaxWait); err != nil {
		return wire.GuestConversation{}, err
	}
	if err := check.Between("after", in.After, 0, math.MaxInt64); err != nil {
		return wire.GuestConversation{}, err
	}
	guest := *c.self
	channel, err := postgres.Value[string](ctx, s.db, "find a guest's conversation", `
		SELECT channel_id FROM members WHERE participant_id = @guest`,
		postgres.Args{"guest": guest.ID})
	if err != nil {
		return wire.GuestConversation{}, err
	}
	if in.Wait > 0 {
		if err := s.awaitNewer(ctx, c, channel, in); err != nil {
			return wire.GuestConversation{}, err
		}
	}
	messages, err := fetch(ctx, s.db, reading{reader: guest, channel: channel, limit: postgres.DefaultLimit, last: true})
	if err != nil {
		return wire.GuestConversation{}, err
	}
	agent, err := findCounterpart(ctx, s.db, Channel{Channel: wire.Channel{ID: channel}, Actor: guest})
	if err != nil {
		return wire.GuestConversation{}, err
	}
	out := wire.GuestConversation{
		Channel: channel, Guest: guest.ID, Messages: inboxOf(messages).Messages, Stopped: agent.Stopped && !agent.attended(),
	}
	if refusal, refused := errors.AsType[*api.Error](agent.mustAdmit(guest)); refused {
		out.Refusal = &wire.Failure{Error: refusal.Code, Detail: refusal.Message}
	}
	return out, nil
}

func (s *Service) awaitNewer(ctx context.Context, c Caller, channel string, in wire.GuestHistoryRequest) error {
	look := func() (bool, error) {
		return postgres.Value[bool](ctx, s.db, "look for a newer message", `
			SELECT last_seq > @after FROM channels WHERE id = @channel`,
			postgres.Args{"channel": channel, "after": in.After})
	}
	recheck := func() error { return s.mustStillAct(ctx, c, *c.self) }
	_, err := s.Await(ctx, Wait{Participant: *c.self, Timeout: time.Duration(in.Wait) * time.Second, Look: look, Recheck: recheck})
	return err
}
