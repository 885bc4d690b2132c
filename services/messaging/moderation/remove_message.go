package moderation

import (
	"context"
	"fmt"
	"slices"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// noticeSender signs every notice, so that only a channel's moderators know which of them acted.
var noticeSender = core.Participant{ID: "p_moderation"}

func (s *service) removeMessage(ctx context.Context, c core.Caller, in wire.RemoveMessageRequest) (wire.MessageRemoved, error) {
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return wire.MessageRemoved{}, err
	}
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
		reason, err := m.removeMessages(ctx, []wire.Message{message}, decision{target: about.sender, fromCase: in.Case, reason: in.Reason})
		if err != nil {
			return wire.MessageRemoved{}, err
		}
		message.Text, message.Removed = wire.RemovedText, true
		return wire.MessageRemoved{Message: message, Reason: reason}, nil
	})
}

// removeMessages takes out the words of one subject's messages, as one decision with one notice.
// It returns the reason as it was recorded, without what that quoted of them.
func (m moderating) removeMessages(ctx context.Context, messages []wire.Message, d decision) (reason string, err error) {
	d.act = wire.RemovedMessage
	d.reason, err = unquoteReason(ctx, m.tx, m.viewer, d.reason, messages)
	if err != nil {
		return "", err
	}
	for _, message := range messages {
		d.messages = append(d.messages, message.ID)
	}
	if err := core.Erase(ctx, m.tx, d.messages...); err != nil {
		return "", err
	}
	if err := eraseQuotations(ctx, m.tx, m.channel.ID, d.target.Account, messages); err != nil {
		return "", err
	}
	if err := m.decide(ctx, d); err != nil {
		return "", err
	}
	return d.reason, m.announceRemovedMessages(ctx, messages, d)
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
