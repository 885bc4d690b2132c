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
		if err := s.awaitChange(ctx, c, channel, in); err != nil {
			return wire.GuestConversation{}, err
		}
	}
	messages, err := fetchMessages(ctx, s.db, reading{reader: guest, channel: channel, limit: postgres.DefaultLimit, last: true})
	if err != nil {
		return wire.GuestConversation{}, err
	}
	agent, err := findCounterpart(ctx, s.db, Channel{Channel: wire.Channel{ID: channel}, Actor: guest})
	if err != nil {
		return wire.GuestConversation{}, err
	}
	out := wire.GuestConversation{
		Channel: channel, Guest: guest.ID, Messages: inboxOf(messages).Messages, Stopped: agent.waitsForStart(),
	}
	err = s.mustTakeGuestsMessage(ctx, agent, guest)
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		out.Refusal = &wire.Failure{Error: refusal.Code, Detail: refusal.Message}
		return out, nil
	}
	return out, err
}

func (s *Service) mustTakeGuestsMessage(ctx context.Context, agent recipient, guest Participant) error {
	if err := agent.mustAdmit(guest); err != nil {
		return err
	}
	return s.Space.TakeForGuest(ctx, agent.Account)
}

// awaitChange waits for a newer message, or for one to be erased, which must leave the guest's page too.
func (s *Service) awaitChange(ctx context.Context, c Caller, channel string, in wire.GuestHistoryRequest) error {
	type state struct{ LastSeq, Erased int64 }
	var first *state
	look := func() (bool, error) {
		now, err := postgres.Row[state](ctx, s.db, "look for a change in a guest's conversation", `
			SELECT last_seq, (
				SELECT count(*) FROM shown_messages WHERE channel_id = @channel AND seq > c.last_seq - @shown AND removed
			) AS erased
			FROM channels c WHERE id = @channel`,
			postgres.Args{"channel": channel, "shown": postgres.DefaultLimit})
		if err != nil {
			return false, err
		}
		if first == nil {
			first = &now
		}
		return now.LastSeq > in.After || now != *first, nil
	}
	recheck := func() error { return s.mustStillAct(ctx, c, *c.self) }
	_, err := s.Await(ctx, Wait{Participant: *c.self, Timeout: time.Duration(in.Wait) * time.Second, Look: look, Recheck: recheck})
	return err
}
