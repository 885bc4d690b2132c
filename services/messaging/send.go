package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) send(ctx context.Context, c caller, in wire.SendRequest) (wire.Sent, error) {
	sender, err := s.actor(ctx, c, in.Acting)
	if err != nil {
		return wire.Sent{}, err
	}
	if err := checkSend(&in); err != nil {
		return wire.Sent{}, err
	}
	if sender.kind == wire.Guest {
		if err := s.guestSends.Take(sender.id); err != nil {
			return wire.Sent{}, err
		}
	}
	out, err := s.deliver(ctx, c, in, draft{sender: sender, kind: wire.Said, text: in.Text, clientID: in.ClientID})
	if err != nil && in.ClientID != "" {
		// A retry gets the first answer, even if the same send would be refused by now.
		if earlier, lookupErr := s.alreadySent(ctx, sender, in.ClientID); !errors.Is(lookupErr, pgx.ErrNoRows) {
			audit.Note(ctx, "", "") // The first send was recorded.
			out, err = earlier, lookupErr
			out.Unchanged = true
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

// deliver sends to whatever the request names. What has the form of a channel's id, and is none, may still be a global agent's name.
func (s *Service) deliver(ctx context.Context, c caller, in wire.SendRequest, d draft) (wire.Sent, error) {
	if strings.TrimSpace(in.To) == "" {
		return s.deliverToChannel(ctx, c, in, d)
	}
	to := parseAddress(in.To)
	if !to.isMark() && !isID(to.key, channelPrefix) {
		out, err := s.deliverDirect(ctx, in, d)
		return out, s.suggestOwn(ctx, d.sender, to, err)
	}
	in.Channel = in.To
	out, err := s.deliverToChannel(ctx, c, in, d)
	if wire.ErrChannelNotFound.Is(err) && !to.isMark() {
		if out, err := s.deliverDirect(ctx, in, d); !wire.ErrParticipantNotFound.Is(err) {
			return out, err
		}
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Field == "channel" {
		err = refusal.At("to")
	}
	return out, s.suggestOwn(ctx, d.sender, to, err)
}

func (s *Service) deliverToChannel(ctx context.Context, c caller, in wire.SendRequest, d draft) (out wire.Sent, err error) {
	err = s.inPlace(ctx, c, wire.ChannelRequest{Acting: in.Acting, Channel: in.Channel}, func(tx pgx.Tx, p place) error {
		other, err := mayPost(ctx, tx, p)
		if err != nil {
			return err
		}
		noteInPerson(ctx, d.sender, cmp.Or(p.Mark, other.handle))
		out, err = postReply(ctx, tx, d, p.ID, in.ReplyTo)
		out.Delivery.Stopped = other.stopped
		return err
	})
	return out, err
}

func (s *Service) deliverDirect(ctx context.Context, in wire.SendRequest, d draft) (out wire.Sent, err error) {
	to, err := findRecipient(ctx, s.db, d.sender, in.To)
	if err != nil {
		return out, err
	}
	if to.id == d.sender.id {
		return out, api.Invalid("to", "%s cannot message itself.", to.handle)
	}
	if err := to.takes(d.sender); err != nil {
		return out, err
	}
	if to.channel != "" {
		err = postgres.Retry(func() (err error) {
			out, err = postReply(ctx, s.db, d, to.channel, in.ReplyTo)
			return err
		})
	} else {
		err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
			channel, err := openDirect(ctx, tx, d.sender, to.party)
			if err != nil {
				return err
			}
			out, err = postReply(ctx, tx, d, channel, in.ReplyTo)
			return err
		})
	}
	noteInPerson(ctx, d.sender, to.handle)
	out.Delivery.Stopped = to.stopped
	return out, err
}

func noteInPerson(ctx context.Context, sender party, to string) {
	if sender.kind == wire.Human {
		audit.Note(ctx, "Sent a message in person", to)
	}
}

// suggestOwn adds to a send's failure to find a name any agent, session or private channel of the sender's own account that has it.
func (s *Service) suggestOwn(ctx context.Context, sender party, to address, failure error) error {
	if sender.kind == wire.Guest || !wire.ErrParticipantNotFound.Is(failure) && !wire.ErrChannelNotFound.Is(failure) {
		return failure
	}
	name := strings.TrimPrefix(to.key[strings.LastIndex(to.key, "/")+1:], "#")
	var match string
	err := s.db.QueryRow(ctx, `
		SELECT handle FROM participants WHERE lower(path) = lower($1) || '/' || $2 AND ended_at IS NULL AND id <> $3
		UNION ALL SELECT mark FROM channels WHERE lower(mark) = lower($1) || '/#' || $2 LIMIT 1`,
		sender.accountHandle(), name, sender.id).Scan(&match)
	if err != nil {
		return postgres.IfMissing(err, failure)
	}
	refusal := *api.AsError(failure)
	refusal.Message += " Did you mean " + match + "?"
	return &refusal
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

// mayPost is the rule for who sends in a channel. Of a direct conversation it returns the other side.
func mayPost(ctx context.Context, tx pgx.Tx, p place) (other party, err error) {
	if err := p.mustBeMember(); err != nil {
		return other, err
	}
	if p.Kind == wire.DirectChannel {
		if other, err = counterpart(ctx, tx, p); err != nil {
			return other, err
		}
		_, err = admit(ctx, tx, p.actor, other)
		return other, err
	}
	if p.Mode != wire.Announce || p.poster || p.creator || (p.actor.kind == wire.Human && p.actor.account == p.owner) {
		return other, nil
	}
	return other, refuseReader(ctx, tx, p)
}

// refuseReader names up to three posters that would take the reader's direct message.
func refuseReader(ctx context.Context, tx pgx.Tx, p place) error {
	posters, err := postgres.Collect(ctx, tx, (*recipient).columns, recipientSQL+`p.id IN (
		SELECT participant_id FROM members WHERE channel_id = $1 AND poster
		UNION ALL SELECT m.participant_id FROM channels own JOIN members m ON m.channel_id = own.id AND m.participant_id = own.creator_id
			WHERE own.id = $1
	) ORDER BY p.handle`, p.ID, p.actor.id, p.actor.account, p.actor.blockKey())
	if err != nil {
		return fmt.Errorf("finding a channel's posters: %w", err)
	}
	var handles []string
	for _, poster := range posters {
		if len(handles) < 3 && poster.takes(p.actor) == nil {
			handles = append(handles, poster.handle)
		}
	}
	if len(handles) == 0 {
		return wire.ErrChannelReadOnly.New("Only posters send in %s, and none of them takes your direct messages.", p.Mark)
	}
	return wire.ErrChannelReadOnly.New("Only posters send in %s. Message one directly instead: %s.", p.Mark, strings.Join(handles, ", "))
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
