package browse

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *service) history(ctx context.Context, c core.Caller, in wire.HistoryRequest) (wire.HistoryPage, error) {
	if err := checkHistory(&in); err != nil {
		return wire.HistoryPage{}, err
	}
	channel, err := core.FindChannel(ctx, s.db, core.Participant{Account: c.Account}, in.Channel)
	if err != nil {
		return wire.HistoryPage{}, err
	}
	if channel.ReadableTo == nil && !channel.Welcome() {
		return wire.HistoryPage{}, channel.NobodyInside()
	}
	out, err := readHistory(ctx, s.db, c.Account, channel, in)
	if err != nil {
		return wire.HistoryPage{}, err
	}
	out.OutOfReach, err = isOutOfReach(ctx, s.db, c.Account, out)
	if err != nil {
		return wire.HistoryPage{}, err
	}
	return out, nil
}

// isOutOfReach reports whether a page is of the person's own conversation with someone that they can no longer write to.
func isOutOfReach(ctx context.Context, db postgres.DB, account string, page wire.HistoryPage) (bool, error) {
	if !page.Joined || len(page.Parties) < 2 {
		return false, nil
	}
	person, other := page.Parties[0], page.Parties[1]
	if other.Own || other.Teammate {
		return false, nil
	}
	inReach, err := core.InReach(ctx, db, core.Participant{ID: person.ID, Kind: wire.Human, Account: account}, other.ID)
	if err != nil {
		return false, err
	}
	return !inReach, nil
}

func checkHistory(in *wire.HistoryRequest) error {
	in.Limit = cmp.Or(in.Limit, postgres.DefaultLimit)
	if err := check.Between("limit", in.Limit, 1, postgres.MaxLimit); err != nil {
		return err
	}
	if (in.Around != nil || in.Message != "" || in.From != "") && (in.Before != nil || in.After != nil) {
		return api.Invalid("around", "Send `around`, `message` or `from` without `before` and `after`.")
	}
	return nil
}

// readHistory describes a run of a channel to an account that has been found to read it.
func readHistory(
	ctx context.Context, db postgres.DB, account string, channel core.Channel, in wire.HistoryRequest,
) (wire.HistoryPage, error) {
	var total int64
	if channel.ReadableTo != nil {
		total = *channel.ReadableTo
	}
	if err := resolveStart(ctx, db, channel.ID, total, &in); err != nil {
		return wire.HistoryPage{}, err
	}
	read := channelHistory
	if channel.Kind == wire.DirectChannel {
		read = directHistory
	}
	out, err := read(ctx, db, account, runOf(in, channel.ID, total), total)
	if err != nil {
		return wire.HistoryPage{}, err
	}
	out.Channel, out.Total = channel.Channel, total
	return out, nil
}

// run is the numbers that a page is to hold. If their texts do not fit, it holds those nearest to the anchor.
type run struct {
	channel             string
	first, last, anchor int64
}

func runOf(in wire.HistoryRequest, channel string, total int64) run {
	first, last := window(in, total)
	r := run{channel: channel, first: first, last: last, anchor: last}
	if in.Around != nil {
		r.anchor = min(max(*in.Around, first), last)
	} else if in.After != nil && in.Before == nil {
		r.anchor = first
	}
	return r
}

func (r run) args() postgres.Args {
	return postgres.Args{"channel": r.channel, "first": r.first, "last": r.last, "anchor": r.anchor, "bytes": wire.MaxPageText}
}

func channelHistory(ctx context.Context, db postgres.DB, account string, r run, total int64) (wire.HistoryPage, error) {
	out, err := postgres.Row[wire.HistoryPage](ctx, db, "read how an account stands in a channel", `
		SELECT standing.*, reading.*, loop.*,
			EXISTS (SELECT FROM moderators WHERE channel_id = @channel AND account_id = @account) AS moderates,
			ARRAY(
				SELECT sender_id
				FROM (SELECT DISTINCT sender_id FROM messages WHERE channel_id = @channel AND seq BETWEEN @first AND @last OFFSET 0) page
				WHERE (SELECT account_id FROM participants WHERE id = page.sender_id) = @account
			) AS own_senders
		FROM account_in_channel(@account, @channel) standing, read_position(@account, @channel, @total) reading,
			loop_standing(@account, @channel) loop`,
		postgres.Args{"account": account, "channel": r.channel, "first": r.first, "last": r.last, "total": total})
	if err != nil {
		return wire.HistoryPage{}, err
	}
	out.Messages, err = postgres.Rows[wire.Message](ctx, db, "read a page of a channel's messages", `
		SELECT m.* FROM page_within(@channel, @first, @last, @anchor, @bytes),
			LATERAL (SELECT * FROM signed_messages WHERE channel = @channel AND seq BETWEEN low AND high OFFSET 0) m
		ORDER BY seq`, r.args())
	return out, err
}

// directHistory reads the two sides once, in place of each message's sender.
func directHistory(ctx context.Context, db postgres.DB, account string, r run, total int64) (wire.HistoryPage, error) {
	out := wire.HistoryPage{Messages: make([]wire.Message, 0, max(0, r.last-r.first+1))}
	channel := r.channel
	batch := &pgx.Batch{}
	sides := queueSides(batch, account, []string{channel})
	position := core.QueuePosition(batch, account, channel, total)
	core.QueueLoopStanding(batch, &out.LoopStanding, account, channel)
	postgres.Queue(batch, &out.Messages, "read a conversation's messages", `
		SELECT m.* FROM page_within(@channel, @first, @last, @anchor, @bytes),
			LATERAL (SELECT * FROM unsigned_messages WHERE channel = @channel AND seq BETWEEN low AND high OFFSET 0) m
		ORDER BY seq`, r.args())
	if err := postgres.Send(ctx, db, "read a conversation", batch); err != nil {
		return wire.HistoryPage{}, err
	}
	out.Parties, out.ReadPosition = sides.byChannel()[channel], position()
	for i := range out.Messages {
		setSender(&out.Messages[i], out.Parties)
	}
	out.Joined = slices.ContainsFunc(out.Parties, func(side wire.Party) bool { return side.Own && side.Kind == wire.Human })
	return out, nil
}

// resolveStart turns a request's message or time into a number.
func resolveStart(ctx context.Context, db postgres.DB, channel string, total int64, in *wire.HistoryRequest) error {
	if in.Message != "" {
		message, err := core.FindMessage(ctx, db, "message", channel, in.Message)
		if err != nil {
			return err
		}
		if message.Seq > total {
			return wire.ErrMessageNotFound.New("That message was written after your account left.").At("message")
		}
		in.Around = &message.Seq
		return nil
	}
	from, err := check.Time("from", in.From)
	if err != nil {
		return err
	}
	if from == nil {
		return nil
	}
	first, err := postgres.Value[int64](ctx, db, "find the first message at a time", `
		SELECT first_seq_at(@channel, @from)`,
		postgres.Args{"channel": channel, "from": from})
	if err != nil {
		return err
	}
	if first <= total {
		in.After = new(first - 1)
	}
	return nil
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
