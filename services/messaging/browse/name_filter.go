package browse

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// namesakes is everyone whose messages are shown under a name, ended ones too.
type namesakes struct {
	// All and Own are ids: of any account, and of the one that asks.
	All, Own []string
}

// findNamesakes lets the asking account's own handle be left off the name.
func findNamesakes(ctx context.Context, db postgres.DB, account, name string) (namesakes, error) {
	return postgres.Row[namesakes](ctx, db, "find who has had a name", `
		SELECT array_agg(id) AS all, array_agg(id) FILTER (WHERE account_id = @account) AS own FROM (
			SELECT id, account_id FROM participants WHERE id = @name
			UNION SELECT id, account_id FROM participants
				WHERE lower(handle) = ANY (ARRAY[@name, (SELECT lower(handle) || '/' || @name FROM accounts WHERE id = @account)])
			UNION SELECT id, account_id FROM participants WHERE lower(path) = @name AND ended_at IS NULL AND account_id = @account
		) named`,
		postgres.Args{"account": account, "name": core.NameKey(name)})
}

// participantFilter returns the ids for a filter by one of the account's own. No name is no filter, and nil.
func participantFilter(ctx context.Context, db postgres.DB, account, name string) ([]string, error) {
	if strings.TrimSpace(name) == "" {
		return nil, nil
	}
	named, err := findNamesakes(ctx, db, account, name)
	if err != nil {
		return nil, err
	}
	if len(named.Own) == 0 {
		return nil, wire.ErrParticipantNotFound.New("None of your agents or sessions has that handle, or ended with it.").At("participant")
	}
	return named.Own, nil
}
