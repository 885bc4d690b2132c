package core

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// An agent's listeners share out its conversations, so that each message is answered once. The SQL function serving has the rule.

// claimConversations returns the conversations with news that the agent's listener is to read, having taken those that it may.
func claimConversations(ctx context.Context, db postgres.DB, agent Participant, limit int) ([]string, error) {
	if agent.Capacity > 0 {
		limit = min(limit, agent.Capacity)
	}
	return postgres.Values[string](ctx, db, "claim conversations", `
		UPDATE members SET served_by = @listener, claimed_seq = acked_seq + 1
		FROM (
			SELECT m.channel_id, m.participant_id
			FROM members m JOIN channels c ON c.id = m.channel_id, serving(m, c.last_seq, @listener) state
			WHERE (SELECT take_turn(@agent)) AND m.participant_id = @agent AND state.unread AND state.may_serve
			ORDER BY state.in_hand DESC, c.last_at LIMIT @limit FOR NO KEY UPDATE OF m
		) picked
		WHERE members.channel_id = picked.channel_id AND members.participant_id = picked.participant_id
		RETURNING members.channel_id`,
		postgres.Args{"agent": agent.ID, "listener": agent.servingListener(), "limit": limit})
}

// noteOnOtherListeners is the note for a listener that found nothing, if another has unread messages.
func noteOnOtherListeners(ctx context.Context, db postgres.DB, agent Participant) (string, error) {
	channels, err := postgres.Values[string](ctx, db, "look at other listeners' conversations", `
		SELECT c.id FROM members m JOIN channels c ON c.id = m.channel_id, serving(m, c.last_seq, @listener) state
		WHERE m.participant_id = @agent AND m.served_by <> @listener AND state.unread ORDER BY c.last_at LIMIT 3`,
		postgres.Args{"agent": agent.ID, "listener": agent.servingListener()})
	if err != nil {
		return "", err
	}
	if len(channels) == 0 {
		return "", nil
	}
	return "Another of this agent's sessions or programs serves a conversation with unread messages: " + strings.Join(channels, ", ") +
		". Read it with `channel` set to its id. A reply there moves it to you.", nil
}

// releaseHungUp frees the conversations of a program that dropped its last wait, as one does when it is stopped, if another key may
// take them. What it has in hand stays its own, in case it is still at work on that.
func releaseHungUp(ctx context.Context, db postgres.DB, agent Participant) error {
	return postgres.Exec(ctx, db, "free a stopped program's conversations", `
		UPDATE members SET served_by = NULL
		WHERE (SELECT take_turn(@agent)) AND participant_id = @agent AND served_by = @listener
			AND greatest(returned_seq, claimed_seq) <= acked_seq
			AND NOT EXISTS (SELECT FROM waits WHERE participant_id = @agent AND listener = @listener AND NOT closed)
			AND EXISTS (SELECT FROM listeners WHERE participant_id = @agent AND number <> @listener AND ended_at IS NULL)
		RETURNING notify_participant(participant_id, 'message')`,
		postgres.Args{"agent": agent.ID, "listener": agent.servingListener()})
}

// releaseAbandoned frees the conversations of listeners that have neither waited nor called for two minutes.
func releaseAbandoned(ctx context.Context, db postgres.DB) error {
	return postgres.Exec(ctx, db, "free abandoned conversations", `
		UPDATE members m SET served_by = NULL FROM listener_details l
		WHERE m.served_by IS NOT NULL AND l.participant_id = m.participant_id AND l.number = m.served_by
			AND greatest(l.last_call, l.last_wait, l.created_at) < now() - interval '2 minutes' AND NOT l.waiting
		RETURNING notify_participant(m.participant_id, 'message')`, nil)
}
