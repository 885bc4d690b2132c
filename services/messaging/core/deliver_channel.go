package core

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) deliverToChannel(ctx context.Context, c Caller, sender Participant, in outgoing) (wire.Sent, error) {
	if sender.isAgent() && len(in.Choices) == 0 {
		if out, err := s.postPlainly(ctx, sender, in); !wire.ErrChannelNotFound.Is(err) {
			return out, err
		}
	}
	request := wire.ChannelRequest{Acting: in.Acting, Channel: in.Channel}
	return WithChannelLocked(ctx, s, c, request, func(tx pgx.Tx, channel Channel) (wire.Sent, error) {
		if !channel.Member && sender.Kind == wire.Human {
			return postForAgent(ctx, tx, channel, in.SendRequest)
		}
		if err := channel.MustBeMember(); err != nil {
			return wire.Sent{}, err
		}
		if channel.Kind == wire.DirectChannel {
			to, err := findCounterpart(ctx, tx, channel)
			if err != nil {
				return wire.Sent{}, err
			}
			if err := to.mustAdmit(channel.Actor); err != nil {
				return wire.Sent{}, err
			}
			return postDirect(ctx, tx, sender, to, in)
		}
		if !channel.mayPost() {
			return wire.Sent{}, refuseReader(ctx, tx, channel)
		}
		noteInPerson(ctx, sender, channel.Mark)
		if channel.isAll() {
			return postToAll(ctx, tx, sender, channel, in)
		}
		return postRequest(ctx, tx, sender, channel.ID, "", in)
	})
}

// postToAll posts in an account's own channel, where a question is for the owner, and the owner's message wakes every session.
func postToAll(ctx context.Context, tx pgx.Tx, sender Participant, all Channel, in outgoing) (wire.Sent, error) {
	if sender.Kind != wire.Human {
		return postRequest(ctx, tx, sender, all.ID, all.Owner, in)
	}
	out, err := postRequest(ctx, tx, sender, all.ID, "", in)
	if err != nil {
		return wire.Sent{}, err
	}
	err = postgres.Exec(ctx, tx, "note the owner's message", `
		UPDATE channels SET owner_seq = last_seq WHERE id = @id`,
		postgres.Args{"id": all.ID})
	if err != nil {
		return wire.Sent{}, err
	}
	return out, nil
}

// mayPost is the rule for which members send in a channel of many. mayPostSQL repeats it.
func (ch Channel) mayPost() bool {
	ownerInPerson := ch.Actor.Kind == wire.Human && ch.Actor.Account == ch.Owner
	return ch.Mode != wire.Announce || ch.Poster || ch.Creator || ownerInPerson
}

// refuseReader names up to three posters that would take the reader's direct message.
func refuseReader(ctx context.Context, tx pgx.Tx, channel Channel) error {
	posters, err := postgres.Rows[recipient](ctx, tx, "find a channel's posters", `
		SELECT p.*, facts.* FROM participant_facts p, recipient_facts(p, @sender, @sender_kind, @sender_account, @block_key) facts
		WHERE p.id IN (
			SELECT participant_id FROM members WHERE channel_id = @channel AND poster
			UNION ALL SELECT m.participant_id FROM channels c JOIN members m ON m.channel_id = c.id AND m.participant_id = c.creator_id
			WHERE c.id = @channel)
		ORDER BY p.handle`,
		withSender(channel.Actor, postgres.Args{"channel": channel.ID}))
	if err != nil {
		return err
	}
	var handles []string
	for _, poster := range posters {
		if len(handles) < 3 && poster.mustAdmit(channel.Actor) == nil {
			handles = append(handles, poster.Handle)
		}
	}
	if len(handles) == 0 {
		return wire.ErrChannelReadOnly.New("Only posters send in %s, and none of them takes your direct messages.", channel.Mark)
	}
	return wire.ErrChannelReadOnly.New("Only posters send in %s. Message one directly instead: %s.",
		channel.Mark, strings.Join(handles, ", "))
}
