package core

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) send(ctx context.Context, c Caller, in wire.SendRequest) (wire.Sent, error) {
	sender, err := s.Actor(ctx, c, in.Acting)
	if err != nil {
		return wire.Sent{}, err
	}
	if err := checkSend(&in); err != nil {
		return wire.Sent{}, err
	}
	if sender.Kind == wire.Guest {
		if err := s.guestSends.Take(sender.ID); err != nil {
			return wire.Sent{}, err
		}
	}
	out, err := s.deliverOnce(ctx, c, sender, in)
	if err != nil {
		return wire.Sent{}, err
	}
	if in.Wait > 0 {
		reply, err := s.awaitReply(ctx, c, sender, wire.ReadRequest{Channel: out.Message.Channel, Wait: in.Wait, Ack: in.Ack})
		if err != nil {
			return wire.Sent{}, err
		}
		out.Messages, out.Cursors, out.More, out.Note = reply.Messages, reply.Cursors, reply.More, reply.Note
	}
	if err := s.advise(ctx, c, sender, afterSend, &out.Advice); err != nil {
		return wire.Sent{}, err
	}
	return out, nil
}

func checkSend(in *wire.SendRequest) error {
	if (strings.TrimSpace(in.To) == "") == (strings.TrimSpace(in.Channel) == "") {
		return api.Invalid("to", "Send exactly one of `to`, a handle or a channel's mark, and `channel`.")
	}
	if strings.TrimSpace(in.Text) == "" {
		return api.Invalid("text", "A message needs some `text`.")
	}
	if err := check.Size("text", in.Text, wire.MaxText); err != nil {
		return err
	}
	if err := check.Line("client_id", &in.ClientID, wire.MaxClientID); err != nil {
		return err
	}
	return check.Between("wait", in.Wait, 0, wire.MaxWait)
}

func (s *Service) awaitReply(ctx context.Context, c Caller, sender Participant, in wire.ReadRequest) (wire.Inbox, error) {
	r, err := checkRead(ctx, s.db, sender, in)
	if err != nil {
		return wire.Inbox{}, err
	}
	reply, err := s.collect(ctx, c, r)
	if err != nil {
		return wire.Inbox{}, err
	}
	if err := markReturned(ctx, s.db, r, &reply); err != nil {
		return wire.Inbox{}, err
	}
	return reply, nil
}

// deliverOnce gives a retry the first answer, even if the same send would be refused by now.
// A client id that has been used fails the delivery on a unique index, so a first try costs no look-up.
func (s *Service) deliverOnce(ctx context.Context, c Caller, sender Participant, in wire.SendRequest) (wire.Sent, error) {
	out, failure := s.deliver(ctx, c, sender, in)
	if failure == nil || in.ClientID == "" {
		return out, failure
	}
	earlier, err := findEarlierSend(ctx, s.db, sender, in.ClientID)
	if err != nil {
		return wire.Sent{}, postgres.IfMissing(err, failure)
	}
	audit.Note(ctx, "", "") // The first send was recorded.
	return earlier, nil
}

// findEarlierSend answers for the message that a client id stored.
func findEarlierSend(ctx context.Context, db postgres.DB, sender Participant, clientID string) (wire.Sent, error) {
	type sent struct {
		wire.Receipt
		wire.Delivery
	}
	earlier, err := postgres.Row[sent](ctx, db, "find an earlier send", `
		SELECT m.id, m.channel_id AS channel, m.seq, m.at, m.sender_id, m.kind, others.connected, others.waiting
		FROM messages m, LATERAL (
			SELECT count(*) FILTER (WHERE connected) AS connected, count(*) FILTER (WHERE NOT connected) AS waiting FROM (
				SELECT EXISTS (SELECT FROM waits WHERE participant_id = other.participant_id) AS connected FROM members other
				WHERE other.channel_id = m.channel_id AND other.participant_id <> @sender AND NOT other.dormant
			) each_other
		) others
		WHERE m.sender_id = @sender AND m.client_id = @client_id`,
		postgres.Args{"sender": sender.ID, "client_id": clientID})
	if err != nil {
		return wire.Sent{}, err
	}
	earlier.Sender = sender.Handle
	return wire.Sent{Message: earlier.Receipt, Delivery: earlier.Delivery, Effect: api.Effect{Unchanged: true}}, nil
}
