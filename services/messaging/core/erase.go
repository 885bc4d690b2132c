package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// Wipe puts a placeholder in place of a few messages' words, in everything that holds them.
// Nothing else may change a stored message's text.
func Wipe(ctx context.Context, tx pgx.Tx, placeholder string, messages ...string) error {
	if len(messages) == 0 {
		return nil
	}
	// A batch that has read the words must index them first, so that they are found here.
	if err := search.Lock(ctx, tx); err != nil {
		return err
	}
	erased, err := postgres.Rows[search.Location](ctx, tx, "erase messages", `
		UPDATE messages SET text = @placeholder, removed = true, choices = NULL, question = false WHERE id = ANY (@ids)
		RETURNING channel_id AS channel, seq`,
		postgres.Args{"ids": messages, "placeholder": placeholder})
	if err != nil {
		return err
	}
	if err := search.Remove(ctx, tx, search.Everywhere, erased); err != nil {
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
