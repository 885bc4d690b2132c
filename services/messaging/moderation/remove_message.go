package moderation

import (
	"context"
	"fmt"
	"slices"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/forget"
)

// noticeSender signs every notice, so that only a channel's moderators know which of them acted.
var noticeSender = core.Participant{ID: "p_moderation"}

func (s *service) removeMessage(ctx context.Context, c core.Caller, in wire.RemoveMessageRequest) (wire.MessageRemoved, error) {
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return wire.MessageRemoved{}, err
	}
	var erasure forget.Erasure
	defer func() { s.forget.Hasten(ctx, c.Account, erasure) }()
	return moderate(ctx, s, c, in.ChannelRequest, func(m moderating) (wire.MessageRemoved, error) {
		about, err := findSaid(ctx, m.tx, m.channel.ID, in.Message)
		if err != nil {
			return wire.MessageRemoved{}, err
		}
		message := about.message
		earlier, err := decisionThatRemoved(ctx, m.tx, m.viewer, message)
		if err != nil {
			return wire.MessageRemoved{}, err
		}
		if err := m.mustBeCurrent(ctx, subjectOf(about.sender), in.Seen, earlier); err != nil {
			return wire.MessageRemoved{}, err
		}
		if message.Removed {
			return wire.MessageRemoved{Message: message, Decided: alreadyDecided(earlier)}, nil
		}
		reason, err := unquoteReason(ctx, m.tx, m.viewer, in.Reason, []string{message.ID})
		if err != nil {
			return wire.MessageRemoved{}, err
		}
		erasure, err = m.removeMessages(ctx, []wire.Message{message}, decision{target: about.sender, fromCase: in.Case, reason: reason})
		if err != nil {
			return wire.MessageRemoved{}, err
		}
		message.Text, message.Removed = wire.RemovedText, true
		return wire.MessageRemoved{Message: message, Reason: reason}, nil
	})
}

// removeMessages hides one subject's messages, which are given newest first, as one decision with one notice.
// Their words are wiped afterwards, so that the channel is not locked meanwhile.
func (m moderating) removeMessages(ctx context.Context, newest []wire.Message, d decision) (forget.Erasure, error) {
	d.act, d.messages = wire.RemovedMessage, idsOf(newest)
	if err := m.decide(ctx, d); err != nil {
		return 0, err
	}
	if err := m.announceRemovedMessages(ctx, newest, d); err != nil {
		return 0, err
	}
	return forget.Removed(ctx, m.tx, m.channel.ID, d.target.Account, newest[len(newest)-1].Seq, newest[0].Seq)
}

func idsOf(messages []wire.Message) []string {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.ID
	}
	return ids
}

func (m moderating) announceRemovedMessages(ctx context.Context, messages []wire.Message, d decision) error {
	if len(messages) == 1 {
		audit.Note(ctx, "Removed a message", messages[0].Sender+" in "+m.channel.Mark)
		return m.postNotice(ctx, "A message from %s was removed by moderation: %s", messages[0].Sender, d.reason)
	}
	from := d.target.Handle
	if slices.ContainsFunc(messages, func(message wire.Message) bool { return message.Sender != d.target.Handle }) {
		from += " and the rest of its account"
	}
	audit.Note(ctx, fmt.Sprintf("Removed %d messages", len(messages)), from+" in "+m.channel.Mark)
	return m.postNotice(ctx, "%d messages from %s were removed by moderation: %s", len(messages), from, d.reason)
}

func (m moderating) postNotice(ctx context.Context, format string, args ...any) error {
	notice := core.Draft{Channel: m.channel.ID, Sender: noticeSender, Kind: wire.System, Text: fmt.Sprintf(format, args...)}
	_, err := core.Post(ctx, m.tx, notice)
	return err
}
