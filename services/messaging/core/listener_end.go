package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// listenerRef names one listener.
type listenerRef struct {
	ParticipantID string
	Number        int
}

// endListeners ends those of some listeners that are live, and returns them: their waits close and their conversations are freed.
// The farewell is what their holders are told, if there is more to say than that they have ended.
func endListeners(ctx context.Context, db postgres.DB, listeners []listenerRef, farewell string) ([]wire.Listener, error) {
	if len(listeners) == 0 {
		return nil, nil
	}
	var participants []string
	var numbers []int
	for _, l := range listeners {
		participants = append(participants, l.ParticipantID)
		numbers = append(numbers, l.Number)
	}
	return postgres.Rows[wire.Listener](ctx, db, "end listeners", `
		WITH ended AS (
			UPDATE listeners l SET ended_at = now(), farewell = @farewell
			FROM unnest(@participants::text[], @numbers::integer[]) named (participant_id, number)
			WHERE l.participant_id = named.participant_id AND l.number = named.number AND l.ended_at IS NULL
			RETURNING l.participant_id, l.number,
				notify_participant(l.participant_id, 'sync'), notify_account(l.account_id, 'participant', l.participant_id)
		), closed AS (
			DELETE FROM waits w USING ended WHERE w.participant_id = ended.participant_id AND w.listener = ended.number
		), freed AS (
			UPDATE members m SET served_by = NULL FROM ended WHERE m.participant_id = ended.participant_id AND m.served_by = ended.number
		)
		SELECT id, kind, label, created_at, last_call, last_wait, waiting FROM ended JOIN listener_details USING (participant_id, number)`,
		postgres.Args{"participants": participants, "numbers": numbers, "farewell": farewell})
}

// endListenersOf ends every listener of a participant.
func endListenersOf(ctx context.Context, tx pgx.Tx, p Participant, farewell string) error {
	live, err := postgres.Rows[listenerRef](ctx, tx, "list a participant's listeners", `
		SELECT participant_id, number FROM listeners WHERE participant_id = @id AND ended_at IS NULL`,
		postgres.Args{"id": p.ID})
	if err != nil {
		return err
	}
	_, err = endListeners(ctx, tx, live, farewell)
	return err
}

// EndKeysOf ends the listeners that a grant created: its sessions', and unless they are kept its programs' keys.
func EndKeysOf(ctx context.Context, db postgres.DB, grant string, keepPrograms bool) error {
	created, err := postgres.Rows[listenerRef](ctx, db, "list a grant's listeners", `
		SELECT participant_id, number FROM listeners
		WHERE grant_id = @grant AND ended_at IS NULL AND (kind = 'session' OR NOT @keep_programs)`,
		postgres.Args{"grant": grant, "keep_programs": keepPrograms})
	if err != nil {
		return err
	}
	_, err = endListeners(ctx, db, created, "")
	return err
}

// detachOutsiders ends the sessions whose accounts are no longer on their agent's team.
// It looks at the agents that have one of some channels as their team, and at one more agent, unless that is "".
func detachOutsiders(ctx context.Context, tx pgx.Tx, teams []string, agent string) error {
	outsiders, err := postgres.Rows[listenerRef](ctx, tx, "find sessions that have left a team", `
		SELECT l.participant_id, l.number FROM participants p JOIN listeners l ON l.participant_id = p.id
		WHERE (p.team_id = ANY (@teams) OR p.id = @agent) AND l.ended_at IS NULL AND l.holder_id <> p.account_id
			AND NOT EXISTS (SELECT FROM readers WHERE channel_id = p.team_id AND account_id = l.holder_id AND until_seq IS NULL)`,
		postgres.Args{"teams": teams, "agent": agent})
	if err != nil {
		return err
	}
	_, err = endListeners(ctx, tx, outsiders,
		"Your account is no longer on this agent's team, so you no longer serve it. Do not run the hold line again.")
	return err
}
