package messaging

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// onSaid runs a moderator's act on a message and its sender.
func (s *Service) onSaid(ctx context.Context, c caller, in wire.RemoveMessageRequest, act func(pgx.Tx, place, wire.Message, ruling) error) error {
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return err
	}
	return s.moderate(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		m, sender, err := findSaid(ctx, tx, p, in.Message)
		if err == nil {
			err = mustBeCurrent(ctx, tx, c, p, sender.account, in.Seen)
		}
		if err != nil {
			return err
		}
		return act(tx, p, m, ruling{act: wire.RemovedMessage, subject: sender, from: in.Case, reason: in.Reason})
	})
}

func (s *Service) removeMessage(ctx context.Context, c caller, in wire.RemoveMessageRequest) (out wire.MessageRemoved, err error) {
	err = s.onSaid(ctx, c, in, func(tx pgx.Tx, p place, m wire.Message, r ruling) error {
		out.Message = m
		out.Message.Text, out.Message.Removed = wire.RemovedText, true
		if m.Removed {
			return nil
		}
		r.reason = unquote(r.reason, m)
		out.Reason = r.reason
		return removeAll(ctx, tx, p, []wire.Message{m}, r)
	})
	return out, err
}

func (s *Service) removeFlood(ctx context.Context, c caller, in wire.RemoveFloodRequest) (out wire.FloodRemoved, err error) {
	since, err := check.Time("since", in.Since)
	if err != nil {
		return out, err
	}
	if since == nil || in.Through < 1 {
		return out, api.Invalid("since", "Send `since` and `through`, which bound the flood.")
	}
	err = s.onSaid(ctx, c, in.RemoveMessageRequest, func(tx pgx.Tx, p place, _ wire.Message, r ruling) error {
		flood, total, err := findFlood(ctx, tx, messageColumns, p.ID, r.subject.account, *since, in.Through, wire.MaxFlood)
		r.reason = unquote(r.reason, flood...)
		if out.Removed, out.Left, out.Reason = len(flood), total-len(flood), r.reason; err != nil || total == 0 {
			return err
		}
		return removeAll(ctx, tx, p, flood, r)
	})
	return out, err
}

// findFlood returns the newest of what an account has said in a channel since a time, and counts it all.
func findFlood(ctx context.Context, db postgres.DB, columns, channel, account string, since time.Time, through int64, limit int) (newest []wire.Message, total int, err error) {
	newest, err = postgres.Collect(ctx, db, func(m *wire.Message) []any { return append(messageTargets(m), &total) }, `
		SELECT `+columns+`, count(*) OVER () FROM messages m`+withSender+`
		WHERE m.channel_id = $1 AND s.account_id = $2 AND m.kind = 'message' AND NOT m.removed AND m.seq BETWEEN (SELECT first_seq_at($1, $3)) AND $4
		ORDER BY m.seq DESC LIMIT $5`, channel, account, since, through, limit)
	return newest, total, err
}

// removeAll takes out the words of one account's messages, as one decision with one notice.
func removeAll(ctx context.Context, tx pgx.Tx, p place, messages []wire.Message, r ruling) error {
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
	if err := eraseQuotations(ctx, tx, p.ID, r.subject.account, messages); err != nil {
		return err
	}
	if err := decide(ctx, tx, p, r); err != nil {
		return err
	}
	if len(messages) == 1 {
		audit.Note(ctx, "Removed a message", senders[0]+" in "+p.Mark)
		return notice(ctx, tx, p, "A message from %s was removed by moderation: %s", senders[0], r.reason)
	}
	from := r.subject.handle
	if !slices.Equal(senders, []string{from}) {
		from += " and the rest of its account"
	}
	audit.Note(ctx, fmt.Sprintf("Removed %d messages", len(messages)), from+" in "+p.Mark)
	return notice(ctx, tx, p, "%d messages from %s were removed by moderation: %s", len(messages), from, r.reason)
}

func notice(ctx context.Context, tx pgx.Tx, p place, format string, args ...any) error {
	_, err := post(ctx, tx, draft{channel: p.ID, sender: p.actor, kind: wire.System, text: fmt.Sprintf(format, args...)})
	return err
}
