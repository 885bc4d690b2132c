package forget

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *Service) deleteChannel(ctx context.Context, c core.Caller, in wire.ChannelDeleteRequest) (wire.ChannelDeleted, error) {
	var erasure Erasure
	request := wire.ChannelRequest{Channel: in.Channel}
	out, err := core.WithChannelLocked(ctx, s.core, c, request, func(tx pgx.Tx, channel core.Channel) (out wire.ChannelDeleted, err error) {
		if channel.Kind == wire.DirectChannel {
			out, err = deleteConversation(ctx, tx, channel)
		} else {
			out, err = deleteOwned(ctx, tx, channel)
		}
		if err != nil {
			return wire.ChannelDeleted{}, err
		}
		erasure, err = postgres.Value[Erasure](ctx, tx, "find a deletion's erasure", `
			SELECT max(id) FROM erasures WHERE channel_id = @channel`,
			postgres.Args{"channel": channel.ID})
		return out, err
	})
	if wire.ErrChannelNotFound.Is(err) {
		return deletedAlready(ctx, s.db, c.Account, in.Channel, err)
	}
	if err != nil {
		return wire.ChannelDeleted{}, err
	}
	s.Hasten(ctx, c.Account, erasure)
	return out, nil
}

// deletedAlready answers for a channel that is not there. That is no error if the account has deleted it.
func deletedAlready(ctx context.Context, db postgres.DB, account, channel string, notFound error) (wire.ChannelDeleted, error) {
	deleted, err := postgres.Value[bool](ctx, db, "look for an earlier deletion", `
		SELECT EXISTS (SELECT FROM channels WHERE id = @id AND @account = ANY (deleted_by))`,
		postgres.Args{"id": core.NameKey(channel), "account": account})
	if err != nil {
		return wire.ChannelDeleted{}, err
	}
	if !deleted {
		return wire.ChannelDeleted{}, notFound
	}
	return wire.ChannelDeleted{Effect: api.Effect{Unchanged: true}}, nil
}

func deleteOwned(ctx context.Context, tx pgx.Tx, channel core.Channel) (wire.ChannelDeleted, error) {
	if channel.Owner != channel.Actor.Account {
		return wire.ChannelDeleted{}, api.Errorf(http.StatusForbidden,
			"Only its owner deletes %s. You can leave it, and erase your own messages there.", channel.Mark).At("channel")
	}
	replacement, err := core.ReplaceAll(ctx, tx, channel)
	if err != nil {
		return wire.ChannelDeleted{}, err
	}
	audit.Note(ctx, "Deleted a channel", channel.Mark)
	return wire.ChannelDeleted{Mark: channel.Mark, Replacement: replacement}, dissolve(ctx, tx, channel.Owner, []string{channel.ID})
}

func deleteConversation(ctx context.Context, tx pgx.Tx, conversation core.Channel) (wire.ChannelDeleted, error) {
	name, err := core.ChannelTitle(ctx, tx, conversation.Actor.Account, conversation.ID)
	if err != nil {
		return wire.ChannelDeleted{}, err
	}
	audit.Note(ctx, "Deleted a conversation", name)
	kept, err := leaveConversations(ctx, tx, conversation.Actor.Account, []string{conversation.ID})
	return wire.ChannelDeleted{OtherSideKeeps: kept > 0}, err
}

// leaveConversations deletes an account's side of some locked conversations. It counts those that another account still has.
func leaveConversations(ctx context.Context, tx pgx.Tx, account string, conversations []string) (int, error) {
	type sorted struct{ Shared, Alone []string }
	c, err := postgres.Row[sorted](ctx, tx, "find who else has conversations", `
		SELECT array_agg(id) FILTER (WHERE shared) AS shared, array_agg(id) FILTER (WHERE NOT shared) AS alone
		FROM unnest(@channels::text[]) id, LATERAL (
			SELECT count(*) > 0 AS shared FROM readers WHERE channel_id = id AND account_id NOT IN (@account, 'guests')
		) others`,
		postgres.Args{"channels": conversations, "account": account})
	if err != nil {
		return 0, err
	}
	if err := dissolve(ctx, tx, account, c.Alone); err != nil {
		return 0, err
	}
	if len(c.Shared) == 0 {
		return 0, nil
	}
	// Its mark is freed, so that the same two can start afresh.
	err = postgres.Exec(ctx, tx, "close conversations", `
		WITH closed AS (
			UPDATE channels SET mark = id, deleted_by = ARRAY[@account::text] WHERE id = ANY (@channels) RETURNING id, last_seq
		), sides AS (
			UPDATE members m SET taken_over_until = NULL, deleted = m.account_id = @account,
				acked_seq = CASE WHEN m.account_id = @account THEN closed.last_seq ELSE acked_seq END
			FROM closed WHERE m.channel_id = closed.id
		)
		INSERT INTO erasures (cause, channel_id, account_id, after_seq, through_seq)
		SELECT 'conversation', id, @account, 0, last_seq FROM closed`,
		postgres.Args{"channels": c.Shared, "account": account})
	if err != nil {
		return 0, err
	}
	// The other side's person can no longer answer, and nor can this one's.
	err = postgres.Exec(ctx, tx, "settle closed conversations' questions", `
		DELETE FROM inbox_items WHERE scope = ANY (@channels) AND kind = 'question'`,
		postgres.Args{"channels": c.Shared})
	if err != nil {
		return 0, err
	}
	return len(c.Shared), dropReaders(ctx, tx, c.Shared, account)
}

// dissolve puts some locked channels out of everyone's reach, frees their names, and has their rows deleted.
// Each keeps an empty row, by which a repeat is known.
func dissolve(ctx context.Context, tx pgx.Tx, by string, channels []string) error {
	if len(channels) == 0 {
		return nil
	}
	args := postgres.Args{"channels": channels}
	guests, err := postgres.Values[string](ctx, tx, "find deleted conversations' guests", `
		SELECT participant_id FROM members WHERE channel_id = ANY (@channels) AND account_id = 'guests'`, args)
	if err != nil {
		return err
	}
	if err := core.EndAll(ctx, tx, guests, ""); err != nil {
		return err
	}
	if err := dropReaders(ctx, tx, channels, everyone); err != nil {
		return err
	}
	statements := &pgx.Batch{}
	statements.Queue(`
		SELECT announce('messaging-directory', 'directory', '') FROM channels WHERE id = ANY (@channels) AND kind = 'public'`, args)
	statements.Queue(`SELECT notify_account(account_id, 'case', channel_id) FROM removals WHERE channel_id = ANY (@channels)`, args)
	statements.Queue(`
		WITH emptied AS (
			UPDATE channels SET kind = 'deleted', name = '', mark = id, description = '', folded = '', listed = false,
				owner_id = NULL, client_id = NULL, deleted_by = array_append(deleted_by, @by::text)
			WHERE id = ANY (@channels) RETURNING id, last_seq
		)
		INSERT INTO erasures (cause, channel_id, account_id, after_seq, through_seq) SELECT 'channel', id, '', 0, last_seq FROM emptied`,
		postgres.With(args, postgres.Args{"by": by}))
	statements.Queue(`
		DELETE FROM invitations WHERE channel_id = ANY (@channels) RETURNING notify_account(account_id, 'channel', channel_id)`, args)
	statements.Queue(`DELETE FROM members WHERE channel_id = ANY (@channels)`, args)
	// Those who were removed can list their removals, so these go now.
	queueDeleteCases(statements, `SELECT id FROM cases WHERE channel_id = ANY (@channels) AND removal_id IS NOT NULL`, args)
	statements.Queue(`DELETE FROM removals WHERE channel_id = ANY (@channels)`, args)
	if err := postgres.Send(ctx, tx, "dissolve channels", statements); err != nil {
		return err
	}
	return core.Disband(ctx, tx, channels)
}

// everyone stands for all of a channel's accounts.
const everyone = ""

// dropReaders takes some channels out of an account's lists, counts and inbox, or out of everyone's.
func dropReaders(ctx context.Context, tx pgx.Tx, channels []string, account string) error {
	const theirs = `
		SELECT account_id, channel_id FROM readers WHERE channel_id = ANY (@channels) AND @account IN ('', account_id)`
	statements := &pgx.Batch{}
	for _, sql := range []string{
		// A batch that is noting messages for a person must finish first, so that its rows are found here.
		`SELECT FROM read_positions WHERE (account_id, channel_id) IN (` + theirs + `) FOR UPDATE`,
		`DELETE FROM addressed_messages WHERE (account_id, channel_id) IN (` + theirs + `)`,
		`DELETE FROM read_positions WHERE (account_id, channel_id) IN (` + theirs + `)`,
		`DELETE FROM retention_cursors WHERE (account_id, channel_id) IN (` + theirs + `)`,
		`DELETE FROM inbox_items WHERE scope = ANY (@channels) AND @account IN ('', account_id)`,
		`DELETE FROM news WHERE (account_id, participant_id, channel_id) IN (
			SELECT account_id, participant_id, channel_id FROM members
			WHERE channel_id = ANY (@channels) AND @account IN ('', account_id))`,
		`WITH dropped AS (
			DELETE FROM readers WHERE channel_id = ANY (@channels) AND @account IN ('', account_id) RETURNING account_id, channel_id, kind
		), counted AS (
			UPDATE conversation_counts n SET conversations = conversations - fewer
			FROM (SELECT account_id, count(*) AS fewer FROM dropped WHERE kind = 'direct' GROUP BY 1) d WHERE n.account_id = d.account_id
		)
		SELECT notify_account(account_id, 'sync', '') FROM (SELECT DISTINCT account_id FROM dropped) told`,
	} {
		statements.Queue(sql, postgres.Args{"channels": channels, "account": account})
	}
	return postgres.Send(ctx, tx, "drop channels' readers", statements)
}
