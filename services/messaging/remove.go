package messaging

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// noticeSender signs every notice, so that only a channel's moderators know which of them acted.
var noticeSender = party{id: "p_moderation"}

func (s *Service) removeMessage(ctx context.Context, c caller, in wire.RemoveMessageRequest) (out wire.MessageRemoved, err error) {
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return out, err
	}
	err = s.moderate(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		m, sender, err := findSaid(ctx, tx, p, in.Message)
		if err != nil {
			return err
		}
		earlier, err := decisionThatRemoved(ctx, tx, c, m)
		if err != nil {
			return err
		}
		if err := mustBeCurrent(ctx, tx, c, p, sender.subject(), in.Seen, earlier); err != nil {
			return err
		}
		out = wire.MessageRemoved{Message: m}
		if m.Removed {
			out.Decided = alreadyDecided(earlier)
			return nil
		}
		out.Message.Text, out.Message.Removed = wire.RemovedText, true
		if out.Reason, err = unquoteReason(ctx, tx, c, in.Reason, m); err != nil {
			return err
		}
		return removeAll(ctx, tx, p, []wire.Message{m}, ruling{target: sender, from: in.Case, reason: out.Reason})
	})
	return out, err
}

// removeAll takes out the words of one subject's messages, as one decision with one notice.
func removeAll(ctx context.Context, tx pgx.Tx, p place, messages []wire.Message, r ruling) error {
	r.act = wire.RemovedMessage
	var senders []string
	for _, m := range messages {
		r.messages = append(r.messages, m.ID)
		if !slices.Contains(senders, m.Sender) {
			senders = append(senders, m.Sender)
		}
	}
	if err := erase(ctx, tx, r.messages...); err != nil {
		return err
	}
	if err := eraseQuotations(ctx, tx, p.ID, r.target.account, messages); err != nil {
		return err
	}
	if err := decide(ctx, tx, p, r); err != nil {
		return err
	}
	if len(messages) == 1 {
		audit.Note(ctx, "Removed a message", senders[0]+" in "+p.Mark)
		return notice(ctx, tx, p, "A message from %s was removed by moderation: %s", senders[0], r.reason)
	}
	from := r.target.handle
	if !slices.Equal(senders, []string{from}) {
		from += " and the rest of its account"
	}
	audit.Note(ctx, fmt.Sprintf("Removed %d messages", len(messages)), from+" in "+p.Mark)
	return notice(ctx, tx, p, "%d messages from %s were removed by moderation: %s", len(messages), from, r.reason)
}

func notice(ctx context.Context, tx pgx.Tx, p place, format string, args ...any) error {
	_, err := post(ctx, tx, draft{channel: p.ID, sender: noticeSender, kind: wire.System, text: fmt.Sprintf(format, args...)})
	return err
}
