package messaging

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) history(ctx context.Context, c caller, in wire.HistoryRequest) (out wire.HistoryPage, err error) {
	in.Limit = cmp.Or(in.Limit, postgres.DefaultLimit)
	if err := check.Between("limit", in.Limit, 1, postgres.MaxLimit); err != nil {
		return out, err
	}
	if (in.Around != nil || in.Message != "" || in.From != "") && (in.Before != nil || in.After != nil) {
		return out, api.Invalid("around", "Send `around`, `message` or `from` without `before` and `after`.")
	}
	p, err := findPlace(ctx, s.db, party{account: c.Account}, in.Channel)
	if err != nil {
		return out, err
	}
	if p.readable == nil && !p.welcome {
		return out, wire.ErrNotAMember.New("None of your agents or sessions is in %s. Join it first.", p.Mark).At("channel")
	}
	out.Channel, out.Total = p.Channel, *cmp.Or(p.readable, new(int64))
	if err := s.locate(ctx, p.ID, out.Total, &in); err != nil {
		return out, err
	}
	first, last := window(in, out.Total)
	if p.Kind == wire.DirectChannel {
		err = s.directHistory(ctx, c, first, last, &out)
		return out, err
	}
	if out.Messages, err = messagesBetween(ctx, s.db, p.ID, first, last); err != nil {
		return out, err
	}
	err = s.db.QueryRow(ctx, `
		SELECT standing.*, `+joinedSQL+`, EXISTS (SELECT FROM moderators WHERE channel_id = $2 AND account_id = $1),
			ARRAY(SELECT id FROM participants
				WHERE id IN (SELECT sender_id FROM messages WHERE channel_id = $2 AND seq BETWEEN $3 AND $4) AND account_id = $1)
		FROM channels c`+standingSQL+`WHERE c.id = $2`,
		c.Account, p.ID, first, last).Scan(append(standingTargets(&out.ChannelStanding), &out.Joined, &out.Moderates, &out.OwnSenders)...)
	return out, err
}

// directHistory reads the two sides once, in place of each message's sender.
func (s *Service) directHistory(ctx context.Context, c caller, first, last int64, out *wire.HistoryPage) error {
	reads, channel := &pgx.Batch{}, out.Channel.ID
	parties := queueParties(reads, c, channel)
	out.Messages = make([]wire.Message, 0, max(last-first+1, 0))
	postgres.OldQueue(reads, unsignedTargets, func(m wire.Message) {
		sign(&m, parties[channel])
		out.Messages = append(out.Messages, m)
	}, `SELECT `+unsignedColumns+` FROM messages m`+betweenSQL, channel, first, last)
	err := s.db.SendBatch(ctx, reads).Close()
	out.Parties = parties[channel]
	out.Joined = slices.ContainsFunc(out.Parties, func(side wire.Party) bool { return side.Own && side.Kind == wire.Human })
	return err
}

// locate turns a request's message or time into a number.
func (s *Service) locate(ctx context.Context, channel string, total int64, in *wire.HistoryRequest) error {
	if in.Message != "" {
		m, err := findMessage(ctx, s.db, "message", channel, in.Message)
		if in.Around = &m.Seq; err == nil && m.Seq > total {
			err = wire.ErrMessageNotFound.New("That message was written after your account left.").At("message")
		}
		return err
	}
	from, err := check.Time("from", in.From)
	if from == nil {
		return err
	}
	var before int64
	if err = s.db.QueryRow(ctx, `SELECT first_seq_at($1, $2) - 1`, channel, from).Scan(&before); before < total {
		in.After = &before
	}
	return err
}

// window picks the numbers that a request asks for, out of total. Numbers have no gaps, so no query is needed.
func window(in wire.HistoryRequest, total int64) (first, last int64) {
	limit := int64(in.Limit)
	clamp := func(n int64) int64 { return min(max(n, 0), total+1) }
	first, last = 1, total
	if in.After != nil {
		first = clamp(*in.After) + 1
	}
	switch {
	case in.Around != nil:
		last = min(total, max(clamp(*in.Around)+(limit-1)/2, limit))
	case in.Before != nil:
		last = clamp(*in.Before) - 1
	case in.After != nil:
		last = min(total, first+limit-1)
	}
	return max(first, last-limit+1), last
}
