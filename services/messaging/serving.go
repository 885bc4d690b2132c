package messaging

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// An agent's listeners share out its conversations, so that each message is answered once.

// inHandSQL is true when listener $2 has been given messages of the membership "mine" and has not acknowledged them all.
const inHandSQL = `coalesce(mine.served_by = $2 AND mine.returned_seq > mine.acked_seq, false)`

// mayServeSQL is true when the membership "mine" is listener $2's to read: it serves it, or nobody does, or it relieves an older
// program that is not listening and has nothing of it in hand. So a rotated key's successor answers at once, and nothing twice.
const mayServeSQL = `(coalesce(mine.served_by, $2) = $2 OR mine.served_by < $2
	AND greatest(mine.returned_seq, mine.claimed_seq) <= mine.acked_seq
	AND NOT EXISTS (SELECT FROM waits WHERE participant_id = $1 AND listener = mine.served_by)
	AND NOT EXISTS (SELECT FROM listeners WHERE participant_id = $1 AND number IN (mine.served_by, $2) AND kind <> 'program'))`

// claim returns the conversations with news that the agent's listener is to read, having taken those that it may.
func (s *Service) claim(ctx context.Context, agent party, limit int) ([]string, error) {
	if agent.capacity > 0 {
		limit = min(limit, agent.capacity)
	}
	return postgres.Collect(ctx, s.db, postgres.Column[string], `
		UPDATE members m SET served_by = $2, claimed_seq = m.acked_seq + 1 FROM (
			SELECT c.id FROM members mine JOIN channels c ON c.id = mine.channel_id
			WHERE `+inTurnSQL+` AND mine.participant_id = $1 AND `+mayServeSQL+` AND `+unreadSQL+`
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

// releaseHungUp frees the conversations of a program that dropped its last wait, as one does when it is stopped, if another key may
// take them. What it has in hand stays its own, in case it is still at work on that.
func (s *Service) releaseHungUp(ctx context.Context, agent party) error {
	_, err := s.db.Exec(ctx, `
		UPDATE members SET served_by = NULL
		WHERE `+inTurnSQL+` AND participant_id = $1 AND served_by = $2 AND greatest(returned_seq, claimed_seq) <= acked_seq
			AND NOT EXISTS (SELECT FROM waits WHERE participant_id = $1 AND listener = $2 AND NOT closed)
			AND EXISTS (SELECT FROM listeners WHERE participant_id = $1 AND number <> $2 AND ended_at IS NULL)
		RETURNING `+tellParticipantSQL("participant_id", wire.EventMessage), agent.id, agent.server())
	return err
}

// releaseDeserted frees the conversations of listeners that have neither waited nor called for two minutes.
func (s *Service) releaseDeserted(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		UPDATE members m SET served_by = NULL FROM listeners l
		WHERE m.served_by IS NOT NULL AND l.participant_id = m.participant_id AND l.number = m.served_by
			AND greatest(l.last_call, l.last_wait, l.created_at) < now() - interval '2 minutes'
			AND NOT `+waitingSQL+`
		RETURNING `+tellParticipantSQL("m.participant_id", wire.EventMessage))
	return err
}
