package store

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Decision is a moderator's act at a service that keeps no record of it.
type Decision struct {
	messaging.Decision
	Channel string `json:"channel"`
	// Account and Participant are set for an act on a whole account: its handle, and the id through which it was removed.
	Account     string `json:"account,omitempty"`
	Participant string `json:"participant,omitempty"`
	// Reports is how many its case had. One more opens a dismissed case again.
	Reports int `json:"reports,omitempty"`
}

// Decisions lists an account's, oldest first.
func (s *Store) Decisions(ctx context.Context, account string) ([]Decision, error) {
	return postgres.Collect(ctx, s.db, postgres.Column[Decision],
		`SELECT decision || jsonb_build_object('id', id) FROM decisions WHERE account_id = $1 ORDER BY id`, account)
}

// AddDecision records one.
func (s *Store) AddDecision(ctx context.Context, account string, d Decision) error {
	_, err := s.db.Exec(ctx, `INSERT INTO decisions (account_id, decision) VALUES ($1, $2)`, account, d)
	return err
}
