package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// Erase takes the words of some messages out of everything that holds them. Nothing else may change a stored message's text.
func Erase(ctx context.Context, tx pgx.Tx, messages ...string) error {
	if len(messages) == 0 {
		return nil
	}
	// A batch that has read the words must index them first, so that they are found here.
	if err := search.Lock(ctx, tx); err != nil {
		return err
	}
	// A channel's message is indexed under its channel, and a direct one under each side's account.
	erased, err := postgres.Rows[search.Message](ctx, tx, "erase messages", `
		UPDATE messages m SET text = @placeholder, removed = true, choices = NULL, question = false WHERE id = ANY (@ids)
		RETURNING channel_id AS channel, seq, at,
			channel_id || ARRAY(SELECT account_id FROM readers WHERE channel_id = m.channel_id AND kind = 'direct') AS scopes`,
		postgres.Args{"ids": messages, "placeholder": wire.RemovedText})
	if err != nil {
		return err
	}
	if err := search.Remove(ctx, tx, erased); err != nil {
		return err
	}
	err = postgres.Exec(ctx, tx, "take erased messages out of inboxes", `
		DELETE FROM addressed_messages a USING messages m WHERE m.id = ANY (@ids) AND a.channel_id = m.channel_id AND a.seq = m.seq`,
		postgres.Args{"ids": messages})
	if err != nil {
		return err
	}
	// Accounts that have left a channel can still read it, so they are told too.
	return postgres.Exec(ctx, tx, "announce erased messages", `
		SELECT notify_account(account_id, 'message', channel_id) FROM readers
		WHERE channel_id = ANY (ARRAY(SELECT DISTINCT channel_id FROM messages WHERE id = ANY (@ids)))`,
		postgres.Args{"ids": messages})
}
