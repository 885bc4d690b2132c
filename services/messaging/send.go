package messaging

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (s *Service) send(ctx context.Context, c caller, in wire.SendRequest) (wire.Sent, error) {
	sender, err := s.actor(ctx, c, in.Acting)
	if err == nil && sender.kind == wire.Guest {
		err = s.guestSends.Take(sender.id)
	}
	if err = cmp.Or(err, checkSend(&in)); err != nil {
		return wire.Sent{}, err
	}
	out, err := s.deliver(ctx, c, in, draft{sender: sender, kind: wire.Said, text: in.Text, clientID: in.ClientID})
	if err != nil && in.ClientID != "" {
		// A retry gets the first answer, even if the same send would be refused by now.
		if earlier, lookupErr := s.alreadySent(ctx, sender, in.ClientID); !errors.Is(lookupErr, pgx.ErrNoRows) {
			out, err = earlier, lookupErr
		}
	}
	if err == nil && in.Wait > 0 {
		var inbox wire.Inbox
		inbox, err = s.readAs(ctx, c, sender, wire.ReadRequest{Channel: out.Message.Channel, Wait: in.Wait, Ack: in.Ack}, nil)
		out.Messages, out.Cursors, out.Note = inbox.Messages, inbox.Cursors, inbox.Note
	}
	if err != nil {
		return out, err
	}
	if sender.kind == wire.Human {
		audit.Note(ctx, "Sent a message in person", cmp.Or(parseAddress(in.To).key, out.Message.Channel))
	}
	err = s.advise(ctx, sender, afterSend, &out.Advice)
	return out, err
}

func checkSend(in *wire.SendRequest) error {
	if (strings.TrimSpace(in.To) == "") == (strings.TrimSpace(in.Channel) == "") {
		return api.Invalid("to", "Send exactly one of `to`, a handle or a channel's mark, and `channel`.")
	}
	if strings.TrimSpace(in.Text) == "" {
		return api.Invalid("text", "A message needs some `text`.")
	}
	return cmp.Or(
		check.Size("text", in.Text, wire.MaxText),
		check.Line("client_id", &in.ClientID, maxClientID),
		check.Between("wait", in.Wait, 0, wire.MaxWait))
}

func (s *Service) deliver(ctx context.Context, c caller, in wire.SendRequest, d draft) (out wire.Sent, err error) {
	name := cmp.Or(strings.TrimSpace(in.To), in.Channel)
	if strings.TrimSpace(in.To) != "" && !parseAddress(name).channel {
		to, err := findRecipient(ctx, s.db, d.sender, name)
		if err != nil {
			return out, err
		}
		return s.deliverDirect(ctx, d, to, in.ReplyTo)
	}
	err = s.inPlace(ctx, c, wire.ChannelRequest{Acting: in.Acting, Channel: name}, func(tx pgx.Tx, p place) error {
		if err := mayPost(ctx, tx, p); err != nil {
			return err
		}
		out, err = postReply(ctx, tx, d, p.ID, in.ReplyTo)
		return err
	})
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Field == "channel" && in.Channel == "" {
		err = refusal.At("to")
	}
	return out, err
}

func (s *Service) deliverDirect(ctx context.Context, d draft, to recipient, replyTo string) (out wire.Sent, err error) {
	if to.id == d.sender.id {
		return out, api.Invalid("to", "%s cannot message itself.", to.handle)
	}
	if err := to.takes(d.sender); err != nil {
		return out, err
	}
	if to.channel != "" {
		err = postgres.Retry(func() (err error) {
			out, err = postReply(ctx, s.db, d, to.channel, replyTo)
			return err
		})
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		channel, err := openDirect(ctx, tx, d.sender, to.party)
		if err == nil {
			out, err = postReply(ctx, tx, d, channel, replyTo)
		}
		return err
	})
	return out, err
}

func postReply(ctx context.Context, db postgres.DB, d draft, channel, replyTo string) (wire.Sent, error) {
	d.channel = channel
	if replyTo != "" {
		parent, err := findMessage(ctx, db, "reply_to", channel, replyTo)
		if err != nil {
			return wire.Sent{}, err
		}
		d.replyTo = parent.ID
	}
	return post(ctx, db, d)
}

func mayPost(ctx context.Context, tx pgx.Tx, p place) error {
	if err := p.mustBeMember(); err != nil {
		return err
	}
	if p.Kind == wire.DirectChannel {
		other, err := counterpart(ctx, tx, p)
		if err == nil {
			_, err = admit(ctx, tx, p.actor, other)
		}
		return err
	}
	if p.Mode != wire.Announce || p.poster || p.creator || (p.actor.kind == wire.Human && p.actor.account == p.owner) {
		return nil
	}
	posters, err := postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT p.handle FROM members m JOIN participants p ON p.id = m.participant_id
		WHERE m.channel_id = $1 AND (m.poster OR m.creator) ORDER BY m.poster DESC, p.handle LIMIT 3`, p.ID)
	if err != nil {
		return err
	}
	return wire.ErrChannelReadOnly.New("Only posters send in %s. Message one directly instead: %s.", p.Mark, cmp.Or(strings.Join(posters, ", "), "it has none now"))
}

// alreadySent answers for a message that this client id stored earlier.
func (s *Service) alreadySent(ctx context.Context, sender party, clientID string) (out wire.Sent, err error) {
	var m wire.Message
	err = s.db.QueryRow(ctx, `
		SELECT `+excerpt(messageColumns)+`, others.connected, others.total - others.connected FROM messages m`+withSender+`,
		LATERAL (SELECT count(*) AS total, count(*) FILTER (WHERE `+connectedSQL("o.participant_id")+`) AS connected
			FROM members o WHERE o.channel_id = m.channel_id AND o.participant_id <> $1 AND NOT o.dormant) others
		WHERE m.sender_id = $1 AND m.client_id = $2`, sender.id, clientID,
	).Scan(append(messageTargets(&m), &out.Delivery.Connected, &out.Delivery.Waiting)...)
	out.Message = m.Receipt
	return out, err
}
