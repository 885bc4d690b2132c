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
	return postgres.Values[Decision](ctx, s.db, "list decisions", `
		SELECT decision || jsonb_build_object('id', id) FROM decisions WHERE account_id = @account ORDER BY id`,
		postgres.Args{"account": account})
}

// AddDecision records one.
func (s *Store) AddDecision(ctx context.Context, account string, decision Decision) error {
	return postgres.Exec(ctx, s.db, "record a decision", `
		INSERT INTO decisions (account_id, decision) VALUES (@account, @decision)`,
		postgres.Args{"account": account, "decision": decision})
}
