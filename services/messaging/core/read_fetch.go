package core

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// unreadMessage is a message on its way to a reader.
type unreadMessage struct {
	wire.Message
	// Fresh says that no earlier read returned it.
	Fresh        bool
	FromStranger bool
	// AfterTakeOver says that the reader has yet to see what its owner dealt with in this conversation.
	AfterTakeOver bool
	// Found is how many messages were asked for and are there, of which a page may hold fewer.
	Found int
}

// countFound is how many messages there were to read, of which these are a page.
func countFound(messages []unreadMessage) int {
	if len(messages) == 0 {
		return 0
	}
	return messages[0].Found
}

// fetchMessages returns what others sent past the reader's cursors, oldest first, or a channel's last messages,
// as far as a page holds them.
func fetchMessages(ctx context.Context, db postgres.DB, r reading) ([]unreadMessage, error) {
	var channels []string
	switch {
	case r.channel != "":
		channels = []string{r.channel}
	case r.reader.servingListener() != 0:
		claimed, err := claimConversations(ctx, db, r.reader, r.limit)
		if err != nil {
			return nil, err
		}
		if len(claimed) == 0 {
			return nil, nil
		}
		channels = claimed
	}
	// No channels stands for all of the reader's.
	return postgres.Rows[unreadMessage](ctx, db, "read messages", `
		WITH asked AS (
			SELECT m.id, m.channel, m.seq, m.at, m.sender_id, m.kind, m.text, m.reply_to, m.removed, m.reported,
				m.choices, m.question, m.answer,
				sender.handle AS sender, writer.in_person, writer.in_person AND sender.account_id = @person AS your_person,
				m.seq > mine.returned_seq AS fresh, NOT @last AND mine.missed AS after_take_over,
				(c.kind = 'public' OR sender.kind = 'guest') AND sender.account_id <> mine.account_id AS from_stranger,
				@may_have_teammates AND c.kind = 'direct' AND sender.account_id <> mine.account_id AND sender.kind IN ('human', 'session')
					AS may_be_teammate
			FROM (
				SELECT named.* FROM unnest(@channels::text[]) channel, LATERAL (
					SELECT *, has_missed(m) AS missed FROM members m WHERE channel_id = channel AND participant_id = @reader OFFSET 0
				) named
				UNION ALL
				SELECT *, has_missed(m) FROM members m WHERE @channels IS NULL AND participant_id = @reader
			) mine
			CROSS JOIN LATERAL (
				SELECT id, kind, last_seq FROM channels
				WHERE id = mine.channel_id AND mine.taken_over_until IS NULL AND (@last OR last_seq > mine.acked_seq) OFFSET 0
			) c
			CROSS JOIN LATERAL (
				SELECT * FROM unsigned_messages
				WHERE channel = c.id AND seq > CASE WHEN @last THEN c.last_seq - @limit::bigint ELSE mine.acked_seq END
					AND (@last OR sender_id <> @reader)
				ORDER BY seq LIMIT @limit
			) m
			CROSS JOIN LATERAL (SELECT handle, kind, account_id FROM participants WHERE id = m.sender_id OFFSET 0) sender
			CROSS JOIN LATERAL (SELECT m.in_person OR sender.kind = 'human' AS in_person) writer
			ORDER BY m.at LIMIT @limit
		)
		SELECT id, channel, seq, at, sender_id, kind, text, reply_to, removed, reported, choices, question, answer,
			sender, in_person, your_person, fresh, after_take_over, from_stranger, found,
			may_be_teammate AND are_teammates(sender_id, @reader) AS teammate
		FROM (
			SELECT *, count(*) OVER () AS found, sum(octet_length(text)) OVER () AS bytes,
				sum(octet_length(text)) OVER (ORDER BY at ROWS UNBOUNDED PRECEDING) AS bytes_so_far
			FROM asked
		) sized
		WHERE CASE WHEN @last THEN bytes - bytes_so_far ELSE bytes_so_far - octet_length(text) END < @bytes
		ORDER BY at`,
		postgres.Args{
			"reader": r.reader.ID, "person": r.reader.person(), "channels": channels,
			"last": r.last, "limit": r.limit, "bytes": wire.MaxPageText, "may_have_teammates": r.reader.Kind != wire.Standing,
		})
}
