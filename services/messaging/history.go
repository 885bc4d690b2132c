package messaging

import (
	"cmp"
	"context"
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
	if in.Participant != "" {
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
	rows, err := postgres.Collect(ctx, s.db, func(r *row) []any { return []any{&r.channel, &r.ID, &r.Handle, &r.Kind, &r.Own, &r.Ended} }, `
		SELECT m.channel_id, p.id, p.handle, p.kind, p.account_id = $2, p.ended_at IS NOT NULL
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
	if in.Around != nil && (in.Before != nil || in.After != nil) {
		return out, api.Invalid("around", "Send `around` without `before` or `after`.")
	}
	p, err := findPlace(ctx, s.db, party{account: c.Account}, in.Channel)
	if err != nil {
		return out, err
	}
	if p.readable == nil {
		return out, wire.ErrNotAMember.New("None of your agents or sessions is in %s. Join it first.", p.Mark).At("channel")
	}
	out.Channel, out.Total = p.Channel, *p.readable
	first, last := window(in, out.Total)
	if out.Messages, err = messagesBetween(ctx, s.db, p.ID, first, last); err != nil || p.Kind != wire.DirectChannel {
		return out, err
	}
	parties, err := s.parties(ctx, c, p.ID)
	out.Parties = parties[p.ID]
	return out, err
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
