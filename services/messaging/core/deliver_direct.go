package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

func (s *Service) deliverDirect(ctx context.Context, sender Participant, in outgoing) (wire.Sent, error) {
	to, err := findRecipient(ctx, s.db, sender, in.SendRequest)
	if err != nil {
		return wire.Sent{}, err
	}
	if to.ID == sender.ID {
		return wire.Sent{}, api.Invalid("to", "%s cannot message itself.", to.Handle)
	}
	if err := to.mustAdmit(sender); err != nil {
		return wire.Sent{}, err
	}
	return share.InTurn(ctx, &s.channelTurns, cmp.Or(to.Channel, sender.ID+to.ID), func() (wire.Sent, error) {
		return storeDirect(ctx, s.db, sender, to, in)
	})
}

func storeDirect(ctx context.Context, db *pgxpool.Pool, sender Participant, to recipient, in outgoing) (wire.Sent, error) {
	// A question, and a person's message since it may answer one, take more than one statement.
	if to.Channel != "" && len(in.Choices) == 0 && sender.Kind != wire.Human {
		return postgres.Retrying(func() (wire.Sent, error) { return postDirect(ctx, db, sender, to, in) })
	}
	return postgres.InTx(ctx, db, func(tx pgx.Tx) (wire.Sent, error) {
		channel, err := lockConversation(ctx, tx, sender, to)
		if err != nil {
			return wire.Sent{}, err
		}
		// A copy, since a transaction that is tried again must open the conversation again.
		opened := to
		opened.Channel = channel
		return postDirect(ctx, tx, sender, opened, in)
	})
}

// lockConversation returns the id of a sender's conversation with a recipient, having opened it if need be.
func lockConversation(ctx context.Context, tx pgx.Tx, sender Participant, to recipient) (string, error) {
	if to.Channel == "" {
		return OpenDirect(ctx, tx, sender, to.Participant)
	}
	return to.Channel, lockChannel(ctx, tx, to.Channel)
}

// postDirect posts to a conversation that exists.
func postDirect(ctx context.Context, db postgres.DB, sender Participant, to recipient, in outgoing) (wire.Sent, error) {
	if slices.Contains(to.TakenOver, sender.ID) {
		return wire.Sent{}, errTakenOver
	}
	person := ""
	if to.Kind == wire.Human {
		person = to.Account
	}
	if person != "" && len(in.Choices) > 0 && sender.OneWay != "" {
		return wire.Sent{}, api.Invalid("choices", "%s is one-way, so no answer could reach it.", sender.Handle)
	}
	noteInPerson(ctx, sender, to.Handle)
	in.amongTeammates = to.Teammate
	out, err := postRequest(ctx, db, sender, to.Channel, person, in)
	if err != nil {
		return wire.Sent{}, err
	}
	out.Delivery.Stopped = to.waitsForStart()
	return out, nil
}

// OpenDirect returns the id of two participants' conversation, created now unless another call got there first.
func OpenDirect(ctx context.Context, tx pgx.Tx, from, to Participant) (string, error) {
	mark := min(from.ID, to.ID) + " " + max(from.ID, to.ID)
	channel, err := postgres.Value[string](ctx, tx, "open a conversation", `
		INSERT INTO channels (id, kind, mark, creator_id) VALUES (@id, 'direct', @mark, @creator)
		ON CONFLICT (lower(mark)) DO UPDATE SET kind = 'direct' RETURNING id`,
		postgres.Args{"id": secret.NewID(channelPrefix), "mark": mark, "creator": from.ID})
	if err != nil {
		return "", err
	}
	for _, side := range []Participant{from, to} {
		if err := addMember(ctx, tx, channel, side); err != nil {
			return "", err
		}
	}
	return channel, nil
}
