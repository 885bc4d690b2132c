package messaging

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// waiting is a message on its way to a reader.
type waiting struct {
	wire.Message
	// fresh says that no earlier read returned it.
	fresh, stranger bool
}

func (s *Service) read(ctx context.Context, c caller, in wire.ReadRequest) (wire.Inbox, error) {
	reader, err := s.actor(ctx, c, in.Acting)
	if err != nil {
		return wire.Inbox{}, err
	}
	return s.readAs(ctx, c, reader, in, func(advice *wire.Advice) error { return s.advise(ctx, reader, afterRead, advice) })
}

// readAs reads for reader. Advise, if given, runs while the messages are still unacknowledged.
func (s *Service) readAs(ctx context.Context, c caller, reader party, in wire.ReadRequest, advise func(*wire.Advice) error) (out wire.Inbox, err error) {
	limit, err := s.checkRead(ctx, reader, &in)
	if err != nil {
		return out, err
	}
	var messages []waiting
	look := func() (done bool, err error) {
		err = postgres.Retry(func() (err error) {
			messages, err = s.fetch(ctx, reader, in, limit)
			return err
		})
		return len(messages) == limit || slices.ContainsFunc(messages, func(m waiting) bool { return m.fresh }), err
	}
	if in.Wait == 0 {
		_, err = look()
	} else {
		_, err = s.await(ctx, wait{party: reader, patience: time.Duration(in.Wait) * time.Second, look: look, recheck: func() error { return s.stillActs(ctx, c, reader) }})
	}
	if err != nil {
		return out, err
	}
	reached := hand(messages, in.Channel, &out)
	if len(messages) == 0 && in.Channel == "" && reader.server() != 0 {
		out.Note, err = s.servedElsewhere(ctx, reader)
	}
	if err == nil && advise != nil {
		err = advise(&out.Advice)
	}
	if err != nil {
		return out, err
	}
	out.Cursors, err = s.advance(ctx, reader, reached, in.Ack)
	for channel := range reached {
		if _, moved := out.Cursors[channel]; in.Ack && !moved {
			out.AckRefused = append(out.AckRefused, channel)
		}
	}
	return out, err
}

// stillActs fails once the caller's credential has ended, or no longer acts as p.
func (s *Service) stillActs(ctx context.Context, c caller, p party) error {
	_, err := s.identify(ctx, c.bearer)
	if err == nil && c.self == nil && p.kind != wire.Human {
		_, err = s.actAs(ctx, c, p.id)
	}
	return err
}

// checkRead turns the request's channel into an id, and returns how many messages to fetch.
func (s *Service) checkRead(ctx context.Context, reader party, in *wire.ReadRequest) (limit int, err error) {
	limit = *cmp.Or(in.Limit, new(postgres.DefaultLimit))
	err = cmp.Or(
		check.Between("limit", limit, 1, postgres.MaxLimit),
		check.Between("last", in.Last, 0, postgres.MaxLimit),
		check.Between("wait", in.Wait, 0, wire.MaxWait))
	if err == nil && in.Channel != "" {
		var p place
		p, err = findPlace(ctx, s.db, reader, in.Channel)
		in.Channel, err = p.ID, cmp.Or(err, p.mustBeMember())
	}
	if err != nil || in.Last == 0 {
		return limit, err
	}
	if in.Wait, in.Ack = 0, false; in.Channel == "" {
		err = api.Invalid("last", "`last` reads one channel's newest messages. Name it in `channel`.")
	}
	return in.Last, err
}

// fetch returns what others sent past the reader's cursors, oldest first, or a channel's last messages.
func (s *Service) fetch(ctx context.Context, reader party, in wire.ReadRequest, limit int) (_ []waiting, err error) {
	wanted := `seq > mine.acked_seq AND sender_id <> $1`
	if in.Last > 0 {
		wanted = `seq > c.last_seq - $3`
	}
	among, channels := `mine.channel_id = ANY ($2)`, []string{in.Channel}
	if in.Channel == "" && reader.server() == 0 {
		among, channels = `$2::text[] IS NULL AND c.last_seq > mine.acked_seq`, nil
	} else if in.Channel == "" {
		if channels, err = s.claim(ctx, reader, limit); len(channels) == 0 {
			return nil, err
		}
	}
	return postgres.Collect(ctx, s.db, func(m *waiting) []any { return append(messageTargets(&m.Message), &m.fresh, &m.stranger) }, `
		SELECT `+messageColumns+`, m.seq > mine.returned_seq, (c.kind = 'public' OR s.kind = 'guest') AND s.account_id <> mine.account_id
		FROM members mine JOIN channels c ON c.id = mine.channel_id
		CROSS JOIN LATERAL (SELECT * FROM messages WHERE channel_id = c.id AND `+wanted+` ORDER BY seq LIMIT $3::bigint) m`+withSender+`
		WHERE mine.participant_id = $1 AND `+among+` ORDER BY m.at LIMIT $3::bigint`, reader.id, channels, limit)
}

// hand puts messages and their note in an answer, and returns how far they reach in each channel.
func hand(messages []waiting, asked string, out *wire.Inbox) (reached wire.Cursors) {
	out.Messages, reached = make([]wire.Message, len(messages)), wire.Cursors{}
	if asked != "" {
		reached[asked] = 0
	}
	for i, m := range messages {
		out.Messages[i], out.Note = m.Message, cmp.Or(out.Note, noteData)
		if m.stranger {
			out.Note = noteData + " " + noteStranger
		}
		reached[m.Channel] = m.Seq
	}
	return reached
}

func (s *Service) ack(ctx context.Context, c caller, in wire.AckRequest) (out wire.Acked, err error) {
	p, err := s.place(ctx, c, in.ChannelRequest)
	if err = cmp.Or(err, p.mustBeMember(), check.Between("seq", in.Seq, 1, max(p.lastSeq, 1))); err != nil {
		return out, err
	}
	if out.Cursors, err = s.advance(ctx, p.actor, wire.Cursors{p.ID: min(in.Seq, p.lastSeq)}, true); err == nil {
		err = s.advise(ctx, p.actor, afterAck, &out.Advice)
	}
	return out, err
}

// advance records how far the reader has been shown each channel, and with ack how far it has handled it. Cursors never move back.
func (s *Service) advance(ctx context.Context, reader party, reached wire.Cursors, ack bool) (cursors wire.Cursors, err error) {
	err = postgres.Retry(func() error { return s.db.QueryRow(ctx, advanceSQL, reader.id, reached, ack).Scan(&cursors) })
	return cursors, err
}

// inTurnSQL has the statements that lock several of participant $1's memberships take turns, since each locks in an order of its own.
const inTurnSQL = `(SELECT pg_advisory_xact_lock(hashtextextended($1, 0)) IS NOT NULL)`

// A read that finds nothing writes at most once a second.
var advanceSQL = `
		WITH reached AS (SELECT key AS channel_id, value::bigint AS returned, CASE WHEN $3 THEN value::bigint ELSE 0 END AS acked FROM json_each_text($2)),
		moved AS (
			UPDATE members m SET returned_seq = greatest(returned_seq, r.returned), acked_seq = greatest(acked_seq, r.acked) FROM reached r
			WHERE ` + inTurnSQL + ` AND m.participant_id = $1 AND m.channel_id = r.channel_id AND (returned_seq < r.returned OR acked_seq < r.acked) RETURNING 1
		), seen AS (
			-- The cursors move first so that rows are locked in the order that a send locks them.
			UPDATE participants SET last_read = now() WHERE id = $1 AND (SELECT count(*) FROM moved) >= 0
				AND (EXISTS (SELECT FROM reached WHERE returned > 0) OR coalesce(last_read < now() - interval '1 second', true))
			RETURNING ` + tellAccountSQL("account_id", wire.EventActivity, "id") + `,
				-- A listener that was at its capacity may now have room.
				CASE WHEN $3 AND capacity > 0 THEN ` + tellParticipantSQL("id", wire.EventMessage) + ` END
		)
		SELECT coalesce(json_object_agg(channel_id, greatest(acked_seq, acked)), '{}') FROM reached JOIN members USING (channel_id) WHERE participant_id = $1`
