package messaging

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// endOfTime starts a list that runs newest first.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *Service) conversations(ctx context.Context, c caller, in wire.ConversationsRequest) (out wire.ConversationList, err error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	if err != nil {
		return out, err
	}
	matching, filter, err := s.pickConversations(ctx, c, in)
	if err != nil {
		return out, err
	}
	// The sender is one of the two sides, which are read anyway.
	all, err := postgres.Collect(ctx, s.db, func(v *wire.Conversation) []any { return unsignedTargets(&v.Last) }, `
		SELECT `+excerpt(unsignedColumns)+` FROM (
			SELECT r.channel_id, r.last_at`+matching+` AND (r.last_at, r.channel_id) < ($3, $4) ORDER BY 2 DESC, 1 DESC LIMIT $5
		) page CROSS JOIN LATERAL (SELECT * FROM messages WHERE channel_id = page.channel_id ORDER BY seq DESC LIMIT 1) m
		ORDER BY page.last_at DESC, page.channel_id DESC`, c.Account, filter, page.After.Key, page.After.ID, page.Fetch())
	count := `SELECT count(*)` + matching
	if filter == "" {
		count = `SELECT coalesce(sum(conversations), 0) FROM conversation_counts WHERE account_id = $1 AND $2 = ''`
	}
	if err == nil && !in.Uncounted {
		out.Total, err = page.OldTotal(ctx, s.db, len(all), count, c.Account, filter)
	}
	if err != nil {
		return out, err
	}
	out.Conversations, out.NextCursor = postgres.Cut(page, all, func(v wire.Conversation) (time.Time, string) { return v.Last.At, v.Last.Channel })
	channels := make([]string, len(out.Conversations))
	for i, v := range out.Conversations {
		channels[i] = v.Last.Channel
	}
	parties, err := s.parties(ctx, c, channels...)
	for i, channel := range channels {
		v := &out.Conversations[i]
		v.Channel, v.Parties = channel, parties[channel]
		sign(&v.Last, v.Parties)
	}
	return out, err
}

// fewNamed is the most participants, of any account, that a search starts from. With more it walks the account's own conversations.
const fewNamed = 300

const (
	everyConversationSQL = ` FROM readers r WHERE r.account_id = $1 AND r.last_at IS NOT NULL`
	// theirConversationsSQL starts from the participants whose ids are the words of $2, since the account may have far more conversations than they do.
	theirConversationsSQL = ` FROM (SELECT DISTINCT channel_id FROM members WHERE participant_id = ANY (string_to_array($2, ' '))) theirs
		CROSS JOIN LATERAL (SELECT * FROM readers WHERE channel_id = theirs.channel_id AND account_id = $1 OFFSET 0) r WHERE r.last_at IS NOT NULL`
)

// pickConversations returns the SQL for those that a request asks for, and its $2, which is "" for all of them.
func (s *Service) pickConversations(ctx context.Context, c caller, in wire.ConversationsRequest) (matching, filter string, err error) {
	if own, err := s.ownEverNamed(ctx, c, in.Participant); own != nil || err != nil {
		return theirConversationsSQL, strings.Join(own, " "), err
	}
	query := parseAddress(in.Query).key
	if query == "" {
		return everyConversationSQL + ` AND $2 = ''`, "", nil
	}
	named, err := postgres.Collect(ctx, s.db, postgres.Column[string], `SELECT id FROM participants WHERE strpos(lower(handle), $1) > 0 LIMIT $2`, query, fewNamed+1)
	if len(named) <= fewNamed {
		return theirConversationsSQL, cmp.Or(strings.Join(named, " "), "nobody"), err
	}
	return everyConversationSQL + ` AND EXISTS (
		SELECT FROM members m WHERE channel_id = r.channel_id AND (SELECT strpos(lower(handle), $2) > 0 FROM participants WHERE id = m.participant_id) OFFSET 0)`, query, err
}

// sign names a direct message's sender.
func sign(m *wire.Message, sides []wire.Party) {
	for _, side := range sides {
		if side.ID == m.SenderID {
			m.Sender, m.InPerson = side.Handle, side.Kind == wire.Human
		}
	}
}

// parties returns the two sides of each direct conversation.
func (s *Service) parties(ctx context.Context, c caller, channels ...string) (map[string][]wire.Party, error) {
	reads := &pgx.Batch{}
	parties := queueParties(reads, c, channels...)
	if len(channels) == 0 {
		return parties, nil
	}
	return parties, s.db.SendBatch(ctx, reads).Close()
}

// queueParties returns a map that the batch fills.
func queueParties(reads *pgx.Batch, c caller, channels ...string) map[string][]wire.Party {
	type row struct {
		wire.Party
		channel string
	}
	parties := make(map[string][]wire.Party, len(channels))
	postgres.OldQueue(reads, func(r *row) []any {
		return []any{&r.channel, &r.ID, &r.Handle, &r.Kind, &r.Own, &r.Ended, &r.Stopped, &r.OneWay, &r.Blocked, &r.ReadTo}
	}, func(r row) {
		parties[r.channel] = append(parties[r.channel], r.Party)
		slices.SortFunc(parties[r.channel], ownAgentsFirst)
	}, `
		SELECT m.channel_id, p.id, p.handle, p.kind, p.account_id = $2, p.ended_at IS NOT NULL, p.stopped, p.one_way <> '',
			p.account_id <> $2 AND EXISTS (SELECT FROM blocks WHERE account_id = $2 AND blocked_id IN (p.account_id, p.id)),
			CASE WHEN p.account_id = $2 THEN greatest(m.returned_seq, m.acked_seq) ELSE 0 END
		FROM members m, LATERAL (SELECT * FROM participants WHERE id = m.participant_id OFFSET 0) p WHERE m.channel_id = ANY ($1)`, channels, c.Account)
	return parties
}

var kindRanks = map[wire.Kind]int{wire.Session: 1, wire.Human: 2}

func ownAgentsFirst(a, b wire.Party) int {
	switch {
	case a.Own == b.Own:
		return cmp.Or(kindRanks[a.Kind]-kindRanks[b.Kind], cmp.Compare(a.Handle, b.Handle))
	case a.Own:
		return -1
	}
	return 1
}
