package browse

import (
	"context"
	"slices"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// These calls are all that a team sees of an agent. They describe a conversation as the caller's account stands in it, never the owner's.

var (
	errNotShared             = wire.ErrParticipantNotFound.New("No agent with that handle is shared with you.").At("participant")
	errConversationNotShared = wire.ErrChannelNotFound.New("No agent that is shared with you has such a conversation.").At("channel")
)

// sharedAgent is one, with its owner's account.
type sharedAgent struct {
	wire.SharedAgent
	AccountID string
}

// sharedAgentsSQL describes the agents that @account sees. A condition on s may follow.
const sharedAgentsSQL = `
	SELECT s.account_id, split_part(s.path, '/', 1) AS owner, s.team_id, d.*
	FROM shared_agents s, LATERAL (
		SELECT id, handle, kind, presence, title, description, website, social, image, tags, visibility, owner_visibility,
			admits, one_way, capacity, queue, global, team, created_at, last_send
		FROM participant_details WHERE id = s.id OFFSET 0
	) d
	WHERE s.viewer_id = @account`

// sharedAgentMatches is such a condition.
const sharedAgentMatches = ` AND has_words(lower(s.path) || ' ' || s.folded, @words)`

func findShared(ctx context.Context, db postgres.DB, account, name string) (sharedAgent, error) {
	agent, err := postgres.Row[sharedAgent](ctx, db, "find a shared agent",
		sharedAgentsSQL+` AND s.id = (SELECT id FROM participant_named(@name))`,
		postgres.Args{"account": account, "name": core.NameKey(name)})
	return agent, postgres.IfMissing(err, errNotShared)
}

func (s *service) sharedAgents(ctx context.Context, c core.Caller, in wire.SharedAgentsRequest) (wire.SharedAgentList, error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	if err != nil {
		return wire.SharedAgentList{}, err
	}
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil {
		return wire.SharedAgentList{}, err
	}
	out := wire.SharedAgentList{Agents: []wire.SharedAgent{}}
	if in.Participant != "" {
		agent, err := findShared(ctx, s.db, c.Account, in.Participant)
		if err != nil {
			return wire.SharedAgentList{}, err
		}
		out.Agents, out.Total = append(out.Agents, agent.SharedAgent), 1
		return out, nil
	}
	filter := postgres.Args{"account": c.Account, "words": fold.Patterns(check.Bare(in.Query))}
	rows, err := postgres.Rows[sharedAgent](ctx, s.db, "list shared agents",
		sharedAgentsSQL+sharedAgentMatches+` AND lower(s.handle) > lower(@after) ORDER BY lower(s.handle) LIMIT @limit`,
		postgres.With(filter, postgres.Args{"after": page.After.ID, "limit": page.Fetch()}))
	if err != nil {
		return wire.SharedAgentList{}, err
	}
	out.Total, err = page.Total(ctx, s.db, len(rows), "count shared agents",
		`SELECT count(*) FROM shared_agents s WHERE viewer_id = @account`+sharedAgentMatches, filter)
	if err != nil {
		return wire.SharedAgentList{}, err
	}
	rows, out.NextCursor = postgres.Cut(page, rows, func(agent sharedAgent) (time.Time, string) { return endOfTime, agent.Handle })
	for _, agent := range rows {
		out.Agents = append(out.Agents, agent.SharedAgent)
	}
	return out, nil
}

// sharedConversations lists only those that the owner still has.
func (s *service) sharedConversations(
	ctx context.Context, c core.Caller, in wire.SharedConversationsRequest,
) (wire.SharedConversationList, error) {
	agent, err := findShared(ctx, s.db, c.Account, in.Participant)
	if err != nil {
		return wire.SharedConversationList{}, err
	}
	owners := conversationsOf(agent.AccountID, []string{agent.ID})
	list, err := owners.read(ctx, s.db, c.Account, wire.ConversationsRequest{Paging: in.Paging})
	if err != nil {
		return wire.SharedConversationList{}, err
	}
	for _, conversation := range list.Conversations {
		putFirst(conversation.Parties, agent.ID)
	}
	return wire.SharedConversationList{Agent: agent.SharedAgent, ConversationList: list}, nil
}

func (s *service) sharedHistory(ctx context.Context, c core.Caller, in wire.HistoryRequest) (wire.SharedHistoryPage, error) {
	if err := checkHistory(&in); err != nil {
		return wire.SharedHistoryPage{}, err
	}
	agent, err := postgres.Row[sharedAgent](ctx, s.db, "find a conversation's shared agent", sharedAgentsSQL+`
		AND s.id = ANY (ARRAY(
			SELECT m.participant_id FROM readers r JOIN members m USING (channel_id, account_id)
			WHERE r.channel_id = @channel AND r.kind = 'direct'))
		ORDER BY s.handle LIMIT 1`,
		postgres.Args{"account": c.Account, "channel": core.NameKey(in.Channel)})
	if err != nil {
		return wire.SharedHistoryPage{}, postgres.IfMissing(err, errConversationNotShared)
	}
	channel, err := core.FindChannel(ctx, s.db, core.Participant{Account: agent.AccountID}, in.Channel)
	if err != nil {
		return wire.SharedHistoryPage{}, err
	}
	page, err := readHistory(ctx, s.db, c.Account, channel, in)
	if err != nil {
		return wire.SharedHistoryPage{}, err
	}
	putFirst(page.Parties, agent.ID)
	return wire.SharedHistoryPage{
		Agent:       agent.SharedAgent,
		HistoryPage: wire.HistoryPage{Channel: page.Channel, Parties: page.Parties, Messages: page.Messages, Total: page.Total},
	}, nil
}

func putFirst(sides []wire.Party, id string) {
	if i := slices.IndexFunc(sides, func(side wire.Party) bool { return side.ID == id }); i > 0 {
		sides[0], sides[i] = sides[i], sides[0]
	}
}
