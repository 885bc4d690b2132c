package core

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// FindMessage finds one of a channel's messages by its id. Field is the argument to blame if there is none.
func FindMessage(ctx context.Context, db postgres.DB, field, channel, id string) (wire.Message, error) {
	message, err := postgres.Row[wire.Message](ctx, db, "find a message", `
		SELECT * FROM signed_messages WHERE id = @id AND channel = @channel`,
		postgres.Args{"id": strings.ToLower(strings.TrimSpace(id)), "channel": channel})
	if postgres.Missing(err) {
		return wire.Message{}, wire.ErrMessageNotFound.New("That channel has no message with the id %.80q.", id).At(field)
	}
	return message, err
}
