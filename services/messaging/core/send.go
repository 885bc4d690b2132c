package core

import (
	"context"
	"errors"
	"strings"
	"time"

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
		if err := s.awaitReply(ctx, c, sender, in, &out); err != nil {
			return wire.Sent{}, err
		}
	}
	if len(in.Choices) > 0 && !out.Delivery.Asked && sender.Kind != wire.Human {
		addNote(&out.Advice, noteNotAsked)
	}
	if err := s.advise(ctx, c, sender, afterSend, &out.Advice); err != nil {
		return wire.Sent{}, err
	}
	return out, nil
}

func checkSend(in *wire.SendRequest) error {
	if len(in.Choices) > 0 && strings.TrimSpace(in.To+in.Channel) == "" {
		in.To = wire.MyPerson
	}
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
	if err := checkChoices(in.Choices); err != nil {
		return err
	}
	return check.Between("wait", in.Wait, 0, wire.MaxWait)
}

// awaitReply waits in the channel of a message that was sent, and adds what it then reads to the send's answer.
func (s *Service) awaitReply(ctx context.Context, c Caller, sender Participant, in wire.SendRequest, out *wire.Sent) error {
	r := reading{
		reader: sender, channel: out.Message.Channel, limit: postgres.DefaultLimit, wait: time.Duration(in.Wait) * time.Second, ack: in.Ack,
	}
	if out.Delivery.Asked {
		answer, err := s.awaitAnswer(ctx, c, sender, out.Message, r.wait)
		if errors.Is(err, errDeletedMeanwhile) {
			addNote(&out.Advice, noteDeletedMeanwhile)
			return nil
		}
		if err != nil {
			return err
		}
		out.Answer, r.wait = answer, 0
	}
	reply, err := s.collect(ctx, c, r)
	if err != nil {
		return err
	}
	if err := markReturned(ctx, s.db, r, &reply); err != nil {
		return err
	}
	out.Messages, out.Earlier, out.More = reply.Messages, reply.Earlier, reply.More
	out.Cursors, out.Note = reply.Cursors, reply.Note
	return nil
}

// deliverOnce gives a retry the first answer, even if the same send would be refused by now.
// A client id that has been used fails the delivery on a unique index, so a first try costs no look-up.
func (s *Service) deliverOnce(ctx context.Context, c Caller, sender Participant, in wire.SendRequest) (wire.Sent, error) {
	out, failure := s.deliverWithinLimits(ctx, c, sender, in)
	if failure == nil || in.ClientID == "" {
		return out, failure
	}
	earlier, err := findEarlierSend(ctx, s.db, sender, in.ClientID)
	if postgres.Missing(err) && sender.Kind == wire.Human {
		earlier, err = findEarlierSendForAgent(ctx, s.db, sender, in)
	}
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
		SELECT m.id, m.channel_id AS channel, m.seq, m.at, m.sender_id, m.kind, m.question AS asked, others.connected, others.waiting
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
