package messaging

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// endOfTime starts a list that runs newest first.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *Service) conversations(ctx context.Context, c caller, in wire.ConversationsRequest) (out wire.ConversationList, err error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	if err != nil {
		return out, err
	}
	matching, participant := ` FROM readers r WHERE r.account_id = $1 AND r.last_at IS NOT NULL AND $2 = ''`, party{}
	if query := parseAddress(in.Query).key; query != "" && in.Participant == "" {
		participant.id = query
		matching = ` FROM readers r WHERE r.account_id = $1 AND r.last_at IS NOT NULL AND r.channel_id IN (
			SELECT m.channel_id FROM participants p JOIN members m ON m.participant_id = p.id WHERE strpos(lower(p.handle), $2) > 0)`
	} else if in.Participant != "" {
		if participant, err = s.own(ctx, c, "participant", in.Participant); err != nil {
			return out, err
		}
		matching = ` FROM members mine JOIN readers r USING (channel_id) WHERE mine.participant_id = $2 AND r.account_id = $1 AND r.last_at IS NOT NULL`
	}
	if err := s.db.QueryRow(ctx, `SELECT count(*)`+matching, c.Account, participant.id).Scan(&out.Total); err != nil {
		return out, err
	}
	all, err := postgres.Collect(ctx, s.db, func(v *wire.Conversation) []any { return append(messageTargets(&v.Last), &v.Channel) }, `
		SELECT `+excerptColumns+`, m.channel_id FROM (
			SELECT r.channel_id, r.last_at`+matching+` AND (r.last_at, r.channel_id) < ($3, $4) ORDER BY 2 DESC, 1 DESC LIMIT $5
		) page CROSS JOIN LATERAL (SELECT * FROM messages WHERE channel_id = page.channel_id ORDER BY seq DESC LIMIT 1) m`+withSender+`
		ORDER BY page.last_at DESC, page.channel_id DESC`, c.Account, participant.id, page.After.Key, page.After.ID, page.Fetch())
	if err != nil {
		return out, err
	}
	out.Conversations, out.NextCursor = postgres.Cut(page, all, func(v wire.Conversation) (time.Time, string) { return v.Last.At, v.Channel })
	channels := make([]string, len(out.Conversations))
	for i, v := range out.Conversations {
		channels[i] = v.Channel
	}
	parties, err := s.parties(ctx, c, channels...)
	for i, channel := range channels {
		out.Conversations[i].Parties = parties[channel]
	}
	return out, err
}

// parties returns the two sides of each direct conversation, the caller's own agents first.
func (s *Service) parties(ctx context.Context, c caller, channels ...string) (map[string][]wire.Party, error) {
	type row struct {
		wire.Party
		channel string
	}
	rows, err := postgres.Collect(ctx, s.db, func(r *row) []any {
		return []any{&r.channel, &r.ID, &r.Handle, &r.Kind, &r.Own, &r.Ended, &r.Blocked, &r.ReadTo}
	}, `
		SELECT m.channel_id, p.id, p.handle, p.kind, p.account_id = $2, p.ended_at IS NOT NULL,
			p.account_id <> $2 AND EXISTS (SELECT FROM blocks WHERE account_id = $2 AND blocked_id IN (p.account_id, p.id)),
			CASE WHEN p.account_id = $2 THEN greatest(m.returned_seq, m.acked_seq) ELSE 0 END
		FROM members m JOIN participants p ON p.id = m.participant_id WHERE m.channel_id = ANY ($1)
		ORDER BY p.account_id <> $2, p.kind = 'human', p.kind = 'session', p.handle`, channels, c.Account)
	parties := make(map[string][]wire.Party, len(channels))
	for _, r := range rows {
		parties[r.channel] = append(parties[r.channel], r.Party)
	}
	return parties, err
}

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
	out.ChannelStanding = wire.ChannelStanding{Invited: p.readable == nil || p.left && p.welcome, Left: p.left, Owns: p.owner == c.Account}
	if err := s.locate(ctx, p.ID, out.Total, &in); err != nil {
		return out, err
	}
	first, last := window(in, out.Total)
	if out.Messages, err = messagesBetween(ctx, s.db, p.ID, first, last); err != nil {
		return out, err
	}
	if p.Kind != wire.DirectChannel {
		err = s.db.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM members WHERE channel_id = $1 AND participant_id = (SELECT id FROM participants WHERE account_id = $2 AND kind = 'human')),
				EXISTS (SELECT FROM moderators WHERE channel_id = $1 AND account_id = $2),
				ARRAY(SELECT id FROM participants WHERE id IN (SELECT sender_id FROM messages WHERE channel_id = $1 AND seq BETWEEN $3 AND $4) AND account_id = $2)`,
			p.ID, c.Account, first, last).Scan(&out.Joined, &out.Moderates, &out.OwnSenders)
		return out, err
	}
	parties, err := s.parties(ctx, c, p.ID)
	out.Parties = parties[p.ID]
	out.Joined = slices.ContainsFunc(out.Parties, func(side wire.Party) bool { return side.Own && side.Kind == wire.Human })
	return out, err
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
