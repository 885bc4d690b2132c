package core

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// maxFlagged bounds the open items about one sender's messages, so that an agent that repeats a secret buries nothing else.
const maxFlagged = 50

// flaggedMessage is a new message that seems to hold another service's credential.
type flaggedMessage struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Sender  string `json:"sender"`
	Account string `json:"account"`
	Rule    string `json:"rule"`
	// Shared says that it went to a channel or to another account.
	Shared bool `json:"shared"`
}

// flagSecrets tells each sender's owner of the messages in a batch that seem to hold a credential.
func flagSecrets(ctx context.Context, tx pgx.Tx, batch []queuedMessage) error {
	var flagged []flaggedMessage
	for _, m := range batch {
		if !m.IsNew || m.SenderAccount == guestAccount {
			continue
		}
		rule := leaks.Name(strings.Join(append([]string{m.Text}, m.Choices...), "\n"))
		if rule == "" {
			continue
		}
		flagged = append(flagged, flaggedMessage{
			ID: secret.NewID(findingPrefix), Message: m.ID, Sender: m.Sender, Account: m.SenderAccount, Rule: rule,
			Shared: m.RecipientAccount != m.SenderAccount,
		})
	}
	if len(flagged) == 0 {
		return nil
	}
	return postgres.Exec(ctx, tx, "flag secrets in messages", `
		WITH found AS (
			SELECT *, row_number() OVER (PARTITION BY sender ORDER BY message) AS number
			FROM json_to_recordset(@flagged) AS f (id text, message text, sender text, account text, rule text, shared boolean)
		), stored AS (
			INSERT INTO secret_findings (id, account_id, title, message_id, participant_id)
			SELECT f.id, f.account, f.rule, f.message, f.sender FROM found f
			CROSS JOIN LATERAL (SELECT FROM messages WHERE id = f.message FOR KEY SHARE) still_there
			WHERE f.number + (
				SELECT count(*) FROM secret_findings earlier WHERE account_id = f.account AND participant_id = f.sender
					AND (SELECT state FROM inbox_items WHERE kind = 'secret' AND subject = earlier.id AND account_id = f.account) <> 'done'
			) <= @most
			ON CONFLICT DO NOTHING RETURNING id
		)
		SELECT inbox_raise(account, 'secret', id, id, shared, false) FROM stored JOIN found USING (id)`,
		postgres.Args{"flagged": flagged, "most": maxFlagged})
}
