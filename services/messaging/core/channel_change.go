package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// WithChannelLocked runs a change in a transaction that holds the requested channel's lock,
// so that who is in the channel cannot change between a check and the act.
func WithChannelLocked[Out any](
	ctx context.Context, s *Service, c Caller, in wire.ChannelRequest, change func(pgx.Tx, Channel) (Out, error),
) (Out, error) {
	var none Out
	found, err := s.RequestedChannel(ctx, c, in)
	if err != nil {
		return none, err
	}
	return share.InTurn(ctx, &s.channelTurns, found.ID, func() (Out, error) {
		return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (Out, error) {
			if err := lockChannel(ctx, tx, found.ID); err != nil {
				return none, err
			}
			locked, err := FindChannel(ctx, tx, found.Actor, found.ID)
			if err != nil {
				return none, err
			}
			return change(tx, locked)
		})
	})
}

const lockChannelSQL = `SELECT FROM channels WHERE id = @id FOR NO KEY UPDATE`

func lockChannel(ctx context.Context, tx pgx.Tx, id string) error {
	return postgres.Exec(ctx, tx, "lock a channel", lockChannelSQL, postgres.Args{"id": id})
}

// channelChange is a change to a locked channel. It reports whether there was anything to do.
type channelChange func(pgx.Tx, Channel) (changed bool, err error)

// changeChannel is WithChannelLocked for a call on a channel of many that answers with the channel as it ends up.
func (s *Service) changeChannel(ctx context.Context, c Caller, in wire.ChannelRequest, change channelChange) (wire.ChannelAnswer, error) {
	return WithChannelLocked(ctx, s, c, in, func(tx pgx.Tx, channel Channel) (wire.ChannelAnswer, error) {
		if channel.Kind == wire.DirectChannel {
			return wire.ChannelAnswer{}, errDirect
		}
		changed, err := change(tx, channel)
		if err != nil {
			return wire.ChannelAnswer{}, err
		}
		if !changed {
			return wire.ChannelAnswer{Channel: channel.Channel, Effect: api.Effect{Unchanged: true}}, nil
		}
		return announceChannel(ctx, tx, channel.ID)
	})
}

// announceChannel tells those concerned that a channel is new or changed, and answers with it.
func announceChannel(ctx context.Context, tx pgx.Tx, id string) (wire.ChannelAnswer, error) {
	if err := NotifyReaders(ctx, tx, id); err != nil {
		return wire.ChannelAnswer{}, err
	}
	channel, err := describeChannel(ctx, tx, id)
	if err != nil {
		return wire.ChannelAnswer{}, err
	}
	return wire.ChannelAnswer{Channel: channel}, nil
}

// NotifyReaders announces a change to a channel's members or settings.
func NotifyReaders(ctx context.Context, db postgres.DB, channel string) error {
	return postgres.Exec(ctx, db, "announce a change to a channel", `
		SELECT notify_account(account_id, 'channel', @channel) FROM (
			SELECT account_id FROM readers WHERE channel_id = @channel
			UNION ALL SELECT account_id FROM invitations WHERE channel_id = @channel
		) concerned`,
		postgres.Args{"channel": channel})
}
