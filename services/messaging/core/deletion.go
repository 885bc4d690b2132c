package core

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// This is what deleting a conversation, a channel or an account asks of the core.

var errConversationDeleted = wire.ErrNotAdmitted.New(
	"This conversation has been deleted, so it takes no more messages. Start a new one with `to`.").At("channel")

// errDeletedMeanwhile ends the wait of a send that was stored, so its caller gets a note and no refusal.
var errDeletedMeanwhile = errors.New("the channel was deleted during the wait")

const noteDeletedMeanwhile = "This was sent, but where it went has since been deleted. No answer will come."

func mustNotBeDeleted(ctx context.Context, db postgres.DB, channel string) error {
	deleted, err := postgres.Value[bool](ctx, db, "ask whether a channel is deleted", `
		SELECT deleted_by IS NOT NULL FROM channels WHERE id = @id`,
		postgres.Args{"id": channel})
	if err != nil {
		return err
	}
	if deleted {
		return errDeletedMeanwhile
	}
	return nil
}

// EndAll ends many participants at once, with their listeners, and those that an account holds of others' agents.
func EndAll(ctx context.Context, tx pgx.Tx, participants []string, holder string) error {
	err := postgres.Exec(ctx, tx, "end participants", `
		UPDATE participants SET ended_at = coalesce(ended_at, now()), resumable = false, answers = false
		WHERE id = ANY (@ids) AND (ended_at IS NULL OR resumable)`,
		postgres.Args{"ids": participants})
	if err != nil {
		return err
	}
	live, err := postgres.Rows[listenerRef](ctx, tx, "list the listeners to end", `
		SELECT participant_id, number FROM listeners WHERE participant_id = ANY (@ids) AND ended_at IS NULL
		UNION SELECT participant_id, number FROM listeners WHERE @holder <> '' AND holder_id = @holder AND ended_at IS NULL`,
		postgres.Args{"ids": participants, "holder": holder})
	if err != nil {
		return err
	}
	_, err = endListeners(ctx, tx, live, "")
	return err
}

// LeaveAll takes a whole account out of some locked channels.
func LeaveAll(ctx context.Context, tx pgx.Tx, channels []string, account string) error {
	_, err := dropMembers(ctx, tx, channels, account, "")
	return err
}

// Disband follows the deletion of some channels: the agents whose team one was have none, and only their own account serves them.
func Disband(ctx context.Context, tx pgx.Tx, channels []string) error {
	if err := detachOutsiders(ctx, tx, channels, ""); err != nil {
		return err
	}
	return postgres.Exec(ctx, tx, "take deleted teams from their agents", `
		UPDATE participants SET team_id = NULL, shared = false WHERE team_id = ANY (@channels)
		RETURNING notify_account(account_id, 'participant', id)`,
		postgres.Args{"channels": channels})
}

// ReplaceAll gives an account an empty #all in place of its locked one, with the same members and settings, and returns its id.
// For any other channel it does nothing, and returns "".
func ReplaceAll(ctx context.Context, tx pgx.Tx, old Channel) (string, error) {
	if !old.isAll() {
		return "", nil
	}
	err := postgres.Exec(ctx, tx, "free the mark of #all", `UPDATE channels SET mark = id WHERE id = @old`, postgres.Args{"old": old.ID})
	if err != nil {
		return "", err
	}
	owner, err := findOwner(ctx, tx, old.Owner)
	if err != nil {
		return "", err
	}
	settings := wire.CreateRequest{Name: old.Name, Kind: old.Kind, Mode: old.Mode, Description: old.Description}
	id, err := insertChannel(ctx, tx, owner, settings)
	if err != nil {
		return "", err
	}
	err = postgres.Exec(ctx, tx, "move the members of #all", `
		WITH teams AS (UPDATE participants SET team_id = @new WHERE team_id = @old)
		INSERT INTO members (channel_id, participant_id, account_id, acked_seq, dormant, poster)
		SELECT @new, participant_id, account_id, 0, dormant, poster FROM members WHERE channel_id = @old
		ON CONFLICT DO NOTHING`,
		postgres.Args{"old": old.ID, "new": id})
	return id, err
}
