package messaging

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// An agent's listeners share out its conversations, so that each message is answered once.

// inHandSQL is true when listener $2 has been given messages of the membership "mine" and has not acknowledged them all.
const inHandSQL = `coalesce(mine.served_by = $2 AND mine.returned_seq > mine.acked_seq, false)`

// claim returns the conversations with news that the agent's listener is to read, having taken those that nobody serves.
func (s *Service) claim(ctx context.Context, agent party, limit int) ([]string, error) {
	if agent.capacity > 0 {
		limit = min(limit, agent.capacity)
	}
	return postgres.Collect(ctx, s.db, postgres.Column[string], `
		UPDATE members m SET served_by = $2 FROM (
			SELECT c.id FROM members mine JOIN channels c ON c.id = mine.channel_id
			WHERE `+inTurnSQL+` AND mine.participant_id = $1 AND coalesce(mine.served_by, $2) = $2 AND `+unreadSQL+`
			ORDER BY `+inHandSQL+` DESC, c.last_at LIMIT $3 FOR NO KEY UPDATE OF mine
		) picked WHERE m.participant_id = $1 AND m.channel_id = picked.id RETURNING m.channel_id`, agent.id, agent.server(), limit)
}

// servedElsewhere is the note for a listener that found nothing while another has unread messages.
func (s *Service) servedElsewhere(ctx context.Context, agent party) (string, error) {
	channels, err := postgres.Collect(ctx, s.db, postgres.Column[string], `
		SELECT c.id FROM members mine JOIN channels c ON c.id = mine.channel_id
		WHERE mine.participant_id = $1 AND mine.served_by <> $2 AND `+unreadSQL+` ORDER BY c.last_at LIMIT 3`, agent.id, agent.server())
	if len(channels) == 0 {
		return "", err
	}
	return "Another of this agent's sessions or programs serves a conversation with unread messages: " + strings.Join(channels, ", ") +
		". Read it with `channel` set to its id. A reply there moves it to you.", nil
}

// releaseDeserted frees the conversations of listeners that have neither waited nor called for two minutes.
func (s *Service) releaseDeserted(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		UPDATE members m SET served_by = NULL FROM listeners l
		WHERE m.served_by IS NOT NULL AND l.participant_id = m.participant_id AND l.number = m.served_by
			AND greatest(l.last_call, l.last_wait, l.created_at) < now() - interval '2 minutes'
			AND NOT EXISTS (SELECT FROM waits w WHERE w.participant_id = l.participant_id AND w.listener = l.number)
		RETURNING `+tellParticipantSQL("m.participant_id", wire.EventMessage))
	return err
}
