package browse

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// conversationList is one way to list an account's conversations. Each has statements of its own, to suit its indexes.
type conversationList struct {
	pageSQL, countSQL string
	args              postgres.Args
}

// conversationPosition is a conversation's place in a list, which runs from the newest.
type conversationPosition struct {
	ChannelID string
	LastAt    time.Time
}

func (s *service) conversations(ctx context.Context, c core.Caller, in wire.ConversationsRequest) (wire.ConversationList, error) {
	list, err := chooseConversations(ctx, s.db, c.Account, in)
	if err != nil {
		return wire.ConversationList{}, err
	}
	return list.read(ctx, s.db, c.Account, in)
}

// read describes one page of the list to an account.
func (list conversationList) read(
	ctx context.Context, db postgres.DB, account string, in wire.ConversationsRequest,
) (wire.ConversationList, error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	if err != nil {
		return wire.ConversationList{}, err
	}
	positions, err := postgres.Rows[conversationPosition](ctx, db, "list conversations", list.pageSQL,
		postgres.With(list.args, postgres.Args{"before_at": page.After.Key, "before_id": page.After.ID, "limit": page.Fetch()}))
	if err != nil {
		return wire.ConversationList{}, err
	}
	var out wire.ConversationList
	if !in.Uncounted {
		out.Total, err = page.Total(ctx, db, len(positions), "count conversations", list.countSQL, list.args)
		if err != nil {
			return wire.ConversationList{}, err
		}
	}
	positions, out.NextCursor = postgres.Cut(page, positions, func(p conversationPosition) (time.Time, string) {
		return p.LastAt, p.ChannelID
	})
	out.Conversations, err = describeConversations(ctx, db, account, positions)
	if err != nil {
		return wire.ConversationList{}, err
	}
	return out, nil
}

// fewNamed is the most participants, of any account, that a search starts from. With more it walks the account's own conversations.
const fewNamed = 300

func chooseConversations(ctx context.Context, db postgres.DB, account string, in wire.ConversationsRequest) (conversationList, error) {
	if in.ForYou && in.Participant != "" {
		return conversationList{}, api.Invalid("for_you", "Send `for_you` without `participant`.")
	}
	if in.ForYou {
		return conversationsForYou(account, core.NameKey(in.Query)), nil
	}
	own, err := participantFilter(ctx, db, account, in.Participant)
	if err != nil {
		return conversationList{}, err
	}
	if own != nil {
		return conversationsOf(account, own), nil
	}
	part := core.NameKey(in.Query)
	if part == "" {
		return allConversations(account), nil
	}
	named, err := postgres.Values[string](ctx, db, "find handles by a part", `
		SELECT id FROM participants WHERE strpos(lower(handle), @part) > 0 LIMIT @limit`,
		postgres.Args{"part": part, "limit": fewNamed + 1})
	if err != nil {
		return conversationList{}, err
	}
	if len(named) <= fewNamed {
		return conversationsOf(account, named), nil
	}
	return conversationsByHandle(account, part), nil
}

func allConversations(account string) conversationList {
	return conversationList{
		pageSQL: `
			SELECT channel_id, last_at FROM readers
			WHERE account_id = @account AND last_at IS NOT NULL AND (last_at, channel_id) < (@before_at, @before_id)
			ORDER BY last_at DESC, channel_id DESC LIMIT @limit`,
		countSQL: `SELECT coalesce(sum(conversations), 0) FROM conversation_counts WHERE account_id = @account`,
		args:     postgres.Args{"account": account},
	}
}

// conversationsForYou starts from the unread ones, also under a filter by part of a handle.
func conversationsForYou(account, part string) conversationList {
	const unread = `
		SELECT p.channel_id FROM read_positions p
		WHERE p.account_id = @account AND p.direct AND p.counted AND (@part = '' OR EXISTS (
			SELECT FROM members m
			WHERE m.channel_id = p.channel_id AND (SELECT strpos(lower(handle), @part) > 0 FROM participants WHERE id = m.participant_id)
			OFFSET 0))`
	return conversationList{
		pageSQL: `
			SELECT u.channel_id, r.last_at FROM (` + unread + `) u
			CROSS JOIN LATERAL (SELECT last_at FROM readers WHERE channel_id = u.channel_id AND account_id = @account OFFSET 0) r
			WHERE (r.last_at, u.channel_id) < (@before_at, @before_id)
			ORDER BY r.last_at DESC, u.channel_id DESC LIMIT @limit`,
		countSQL: `SELECT count(*) FROM (` + unread + `) u`,
		args:     postgres.Args{"account": account, "part": part},
	}
}

// conversationsOf starts from some participants, since the account may have far more conversations than they do.
func conversationsOf(account string, participants []string) conversationList {
	return conversationList{
		pageSQL: `
			SELECT channel_id, last_at FROM conversations_of(@account, @participants)
			WHERE (last_at, channel_id) < (@before_at, @before_id)
			ORDER BY last_at DESC, channel_id DESC LIMIT @limit`,
		countSQL: `SELECT count(*) FROM conversations_of(@account, @participants)`,
		args:     postgres.Args{"account": account, "participants": participants},
	}
}

func conversationsByHandle(account, part string) conversationList {
	return conversationList{
		pageSQL: `
			SELECT channel_id, last_at FROM conversations_by_handle(@account, @part)
			WHERE (last_at, channel_id) < (@before_at, @before_id)
			ORDER BY last_at DESC, channel_id DESC LIMIT @limit`,
		countSQL: `SELECT count(*) FROM conversations_by_handle(@account, @part)`,
		args:     postgres.Args{"account": account, "part": part},
	}
}

// describeConversations gives each its two sides, the start of its newest message and the person's read position.
func describeConversations(ctx context.Context, db postgres.DB, account string, page []conversationPosition) ([]wire.Conversation, error) {
	channels := make([]string, len(page))
	for i, position := range page {
		channels[i] = position.ChannelID
	}
	var newest []struct {
		wire.Message
		wire.ReadPosition
	}
	batch := &pgx.Batch{}
	postgres.Queue(batch, &newest, "read conversations' newest messages", `
		SELECT m.*, reading.* FROM unnest(@channels::text[]) WITH ORDINALITY page (channel, position)
		CROSS JOIN LATERAL (
			SELECT id, channel, seq, at, sender_id, kind, substr(text, 1, 200) AS text, reply_to, removed, reported, in_person
			FROM unsigned_messages WHERE channel = page.channel ORDER BY seq DESC LIMIT 1
		) m
		CROSS JOIN read_position(@account, page.channel, m.seq) reading
		ORDER BY page.position`,
		postgres.Args{"account": account, "channels": channels})
	queued := queueSides(batch, account, channels)
	if err := postgres.Send(ctx, db, "describe conversations", batch); err != nil {
		return nil, err
	}
	sides := queued.byChannel()
	conversations := make([]wire.Conversation, len(newest))
	for i, row := range newest {
		setSender(&row.Message, sides[row.Channel])
		conversations[i] = wire.Conversation{
			Channel: row.Channel, Parties: sides[row.Channel], Last: row.Message, ReadPosition: row.ReadPosition,
		}
	}
	return conversations, nil
}
