package alerts

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// composeNotice lists the unacknowledged messages that would wake an agent. It moves no cursor, and is no read.
func (s *Service) composeNotice(ctx context.Context, to destination) (content, error) {
	type waiting struct {
		wire.WaitingMessage
		Handle string
	}
	rows, err := postgres.Rows[waiting](ctx, s.db, "list the messages that wait for an agent", `
		SELECT me.handle, m.id, c.id AS channel, m.seq,
			CASE WHEN @include_text THEN m.sender ELSE '' END AS sender, CASE WHEN @include_text THEN m.text ELSE '' END AS text
		FROM participants me, readable_now(@agent, 0) c, LATERAL (
			SELECT m.id, m.seq, m.at, m.text, sender.handle AS sender
			FROM shown_messages m
			CROSS JOIN LATERAL (SELECT handle, account_id FROM participants WHERE id = m.sender_id OFFSET 0) sender
			CROSS JOIN LATERAL wake_reason(me, m.sender_id, sender.account_id, c.direct, false, false) why
			WHERE m.channel_id = c.id AND m.seq > c.acked_seq AND m.sender_id <> me.id AND why.reason <> ''
			ORDER BY m.seq LIMIT @limit
		) m
		WHERE me.id = @agent AND NOT me.stopped AND me.ended_at IS NULL
		ORDER BY m.at LIMIT @limit`,
		postgres.Args{"agent": to.ParticipantID, "include_text": to.IncludeText, "limit": maxListed + 1})
	if err != nil {
		return content{}, err
	}
	if len(rows) == 0 {
		return content{}, nil
	}
	woken, err := core.TakeWake(ctx, s.db, core.Participant{ID: *to.ParticipantID})
	if err != nil {
		return content{}, err
	}
	if !woken {
		return content{}, nil
	}
	data := wire.WaitingData{Participant: *to.ParticipantID, Handle: rows[0].Handle, More: len(rows) > maxListed}
	for _, row := range rows[:min(len(rows), maxListed)] {
		row.Text = leaks.Mask(row.Text)
		data.Messages = append(data.Messages, row.WaitingMessage)
	}
	return content{event: wire.WaitingEvent, waiting: data}, nil
}
