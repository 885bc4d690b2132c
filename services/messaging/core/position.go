package core

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// These change a person's own read position. The triggers on read_positions settle their items, and tell their open pages.

func (s *Service) markRead(ctx context.Context, c Caller, in wire.MarkReadRequest) (wire.Marked, error) {
	channel, err := findReadable(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return wire.Marked{}, err
	}
	seq := cmp.Or(in.Seq, *channel.ReadableTo)
	if err := check.Between("seq", seq, 0, *channel.ReadableTo); err != nil {
		return wire.Marked{}, err
	}
	return s.changePosition(ctx, channel, `
		UPDATE read_positions SET read_seq = @seq, marked_unread = false
		WHERE account_id = @account AND channel_id = @channel AND read_seq < @seq RETURNING true AS changed`,
		postgres.Args{"seq": seq})
}

// markUnread raises no item: the person knows of these messages, and must not be alerted to them again.
func (s *Service) markUnread(ctx context.Context, c Caller, in wire.MarkUnreadRequest) (wire.Marked, error) {
	channel, err := findReadable(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return wire.Marked{}, err
	}
	if *channel.ReadableTo == 0 {
		return wire.Marked{}, api.Invalid("channel", "Nothing has been said in %s yet.", channel.Label())
	}
	seq := cmp.Or(in.Seq, *channel.ReadableTo)
	if err := check.Between("seq", seq, 1, *channel.ReadableTo); err != nil {
		return wire.Marked{}, err
	}
	return s.changePosition(ctx, channel, `
		UPDATE read_positions SET read_seq = least(read_seq, @seq::bigint - 1), marked_unread = true
		WHERE account_id = @account AND channel_id = @channel AND (read_seq >= @seq OR NOT marked_unread) RETURNING true AS changed`,
		postgres.Args{"seq": seq})
}

func (s *Service) mute(ctx context.Context, c Caller, in wire.MuteRequest) (wire.Marked, error) {
	channel, err := findReadable(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return wire.Marked{}, err
	}
	return s.changePosition(ctx, channel, `
		UPDATE read_positions SET muted = @muted
		WHERE account_id = @account AND channel_id = @channel AND muted <> @muted RETURNING true AS changed`,
		postgres.Args{"muted": in.Muted})
}

func (s *Service) markAllRead(ctx context.Context, c Caller, in wire.MarkAllReadRequest) (wire.MarkedAll, error) {
	if in.Only != "" {
		if err := check.OneOf("only", &in.Only, wire.AllConversations, wire.AllChannels); err != nil {
			return wire.MarkedAll{}, err
		}
	}
	changed, err := postgres.Retrying(func() (int, error) {
		return postgres.Affected(ctx, s.db, "mark all as read", `
			UPDATE read_positions p SET read_seq = unread.newest, marked_unread = false
			FROM (
				SELECT channel_id, coalesce(until_seq, (SELECT last_seq FROM channels WHERE id = channel_id)) AS newest FROM readers
				WHERE account_id = @account AND @only IN ('', CASE kind WHEN 'direct' THEN 'conversations' ELSE 'channels' END)
				OFFSET 0
			) unread
			WHERE p.account_id = @account AND p.channel_id = unread.channel_id AND p.read_seq < unread.newest`,
			postgres.Args{"account": c.Account, "only": in.Only})
	})
	if err != nil {
		return wire.MarkedAll{}, err
	}
	return wire.MarkedAll{Changed: changed, Effect: api.Effect{Unchanged: changed == 0}}, nil
}

// findReadable finds a channel that an account reads, or once did.
func findReadable(ctx context.Context, db postgres.DB, account, name string) (Channel, error) {
	channel, err := FindChannel(ctx, db, Participant{Account: account}, name)
	if err != nil {
		return Channel{}, err
	}
	if channel.ReadableTo == nil {
		return Channel{}, channel.NobodyInside()
	}
	return channel, nil
}

// changePosition runs an update that returns a row if it changed one, and reads what its triggers have made of the position.
func (s *Service) changePosition(ctx context.Context, channel Channel, update string, args postgres.Args) (wire.Marked, error) {
	return postgres.Retrying(func() (wire.Marked, error) {
		var changed []struct{ Changed bool }
		batch := &pgx.Batch{}
		postgres.Queue(batch, &changed, "change a read position", update,
			postgres.With(args, postgres.Args{"account": channel.Actor.Account, "channel": channel.ID}))
		position := QueuePosition(batch, channel.Actor.Account, channel.ID, *channel.ReadableTo)
		if err := postgres.Send(ctx, s.db, "mark a channel", batch); err != nil {
			return wire.Marked{}, err
		}
		return wire.Marked{ReadPosition: position(), Effect: api.Effect{Unchanged: len(changed) == 0}}, nil
	})
}

// QueuePosition adds to a batch the reading of a person's position. What it returns gives that once the batch has been sent.
func QueuePosition(batch *pgx.Batch, account, channel string, newest int64) func() wire.ReadPosition {
	var rows []wire.ReadPosition
	postgres.Queue(batch, &rows, "find a read position", `
		SELECT * FROM read_position(@account, @channel, @newest)`,
		postgres.Args{"account": account, "channel": channel, "newest": newest})
	return func() wire.ReadPosition { return rows[0] }
}

// queueReadByWriting follows the storing of a person's own message, while its channel is still locked.
// A report is sent for them to a conversation that they may never have opened, so it passes over nothing unread.
// A reply shows only that they have read up to its parent. An answer shows less, since a question has an item of its own.
func queueReadByWriting(batch *pgx.Batch, d Draft) {
	batch.Queue(`
		UPDATE read_positions p SET marked_unread = false, read_seq = coalesce((
			SELECT m.seq - 1 FROM messages m
			WHERE @reply_to <> '' AND m.channel_id = @channel AND m.sender_id <> @sender AND NOT m.question
				AND m.seq > greatest(p.read_seq, (SELECT seq FROM messages WHERE id = @reply_to AND NOT question))
			ORDER BY m.seq LIMIT 1
		), c.last_seq)
		FROM channels c
		WHERE c.id = @channel AND p.account_id = @account AND p.channel_id = @channel AND (@said OR p.read_seq = c.last_seq - 1)`,
		postgres.Args{
			"account": d.Sender.Account, "sender": d.Sender.ID, "channel": d.Channel, "said": d.Kind == wire.Said, "reply_to": d.ReplyTo,
		})
}
