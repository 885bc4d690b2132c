package core

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) ack(ctx context.Context, c Caller, in wire.AckRequest) (wire.Acked, error) {
	channel, err := s.RequestedChannel(ctx, c, in.ChannelRequest)
	if err != nil {
		return wire.Acked{}, err
	}
	if err := channel.MustBeMember(); err != nil {
		return wire.Acked{}, err
	}
	if err := check.Between("seq", in.Seq, 1, max(channel.LastSeq, 1)); err != nil {
		return wire.Acked{}, err
	}
	cursors, err := advanceCursors(ctx, s.db, channel.Actor, wire.Cursors{channel.ID: min(in.Seq, channel.LastSeq)}, true)
	if err != nil {
		return wire.Acked{}, err
	}
	out := wire.Acked{Cursors: cursors}
	if err := s.advise(ctx, c, channel.Actor, afterAck, &out.Advice); err != nil {
		return wire.Acked{}, err
	}
	return out, nil
}

// markReturned moves the reader's cursors past an answer's messages, and adds them to it.
func markReturned(ctx context.Context, db postgres.DB, r reading, out *wire.Inbox) error {
	reached := wire.Cursors{}
	if r.channel != "" {
		reached[r.channel] = 0
	}
	for _, m := range out.Messages {
		reached[m.Channel] = m.Seq
	}
	cursors, err := advanceCursors(ctx, db, r.reader, reached, r.ack)
	if err != nil {
		return err
	}
	out.Cursors = cursors
	for channel := range reached {
		if _, stillMember := cursors[channel]; r.ack && !stillMember {
			out.AckRefused = append(out.AckRefused, channel)
		}
	}
	return nil
}

// advanceCursors records how far the reader has been shown each channel, and with ack how far it has handled it.
// Cursors never move back. It returns how far each is acknowledged.
func advanceCursors(ctx context.Context, db postgres.DB, reader Participant, reached wire.Cursors, ack bool) (wire.Cursors, error) {
	return postgres.Retrying(func() (wire.Cursors, error) {
		return postgres.Value[wire.Cursors](ctx, db, "move a reader's cursors", advanceCursorsSQL,
			postgres.Args{"reader": reader.ID, "reached": reached, "ack": ack})
	})
}

const advanceCursorsSQL = `
	WITH reached AS MATERIALIZED (
		-- With the reader in each row, a membership is found by its whole key, and not among all of the reader's.
		SELECT key AS channel_id, @reader::text AS participant_id,
			value::bigint AS returned,
			-- A long run of the reader's own posts is acknowledged too, or every later read would step over it.
			CASE WHEN @ack AND value::bigint > 0 THEN coalesce(
				(SELECT seq FROM past_own(key, @reader, value::bigint) WHERE seq > value::bigint + 100), value::bigint
			) ELSE 0 END AS acked
		FROM json_each_text(@reached)
	), moved AS (
		UPDATE members m SET returned_seq = greatest(returned_seq, r.returned), acked_seq = greatest(acked_seq, r.acked)
		FROM reached r
		WHERE (SELECT take_turn(@reader)) AND m.channel_id = r.channel_id AND m.participant_id = r.participant_id
			AND (returned_seq < r.returned OR acked_seq < r.acked)
		RETURNING 1
	), seen AS (
		-- Counting moved runs it first, so that rows are locked in the order in which a send locks them.
		UPDATE participants SET last_read = now() WHERE id = @reader AND (SELECT count(*) FROM moved) >= 0
			-- A read that finds nothing writes at most once a second.
			AND (EXISTS (SELECT FROM reached WHERE returned > 0) OR coalesce(last_read < now() - interval '1 second', true))
		RETURNING notify_account(account_id, 'activity', id),
			-- A listener that was at its capacity may now take more.
			CASE WHEN @ack AND capacity > 0 THEN notify_participant(id, 'message') END
	)
	SELECT coalesce(json_object_agg(channel_id, greatest(acked_seq, acked)), '{}')
	FROM reached CROSS JOIN LATERAL (
		SELECT acked_seq FROM members WHERE channel_id = reached.channel_id AND participant_id = @reader OFFSET 0
	) mine`
