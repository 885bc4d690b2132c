package moderation

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// subject is whom a moderator deals with: an account, or one global agent of it whose owner is private.
//
// Cases, floods, removals and decisions go by subject, so that none ties such an agent to its account or its siblings.
// Only a removal's force, and who is kept from seeing a case, go by account.
type subject struct {
	account string
	// agent is the private agent's id, or "" for the rest of the account. The SQL function subject_of gives the same.
	agent string
}

func subjectOf(p core.Participant) subject {
	if p.PrivateOwner {
		return subject{account: p.Account, agent: p.ID}
	}
	return subject{account: p.Account}
}

// in gives the arguments @channel, @account and @agent.
func (s subject) in(channel string) postgres.Args {
	return postgres.Args{"channel": channel, "account": s.account, "agent": s.agent}
}

// aliasPrefix begins what the SQL function alias_of gives.
const aliasPrefix = "private."

// aliased is the private agent that an alias stands for, and the channel in which it does.
type aliased struct {
	core.Participant
	Channel string
}

func findAlias(ctx context.Context, db postgres.DB, channels []string, alias string) (agent aliased, found bool, err error) {
	if !strings.HasPrefix(alias, aliasPrefix) {
		return aliased{}, false, nil
	}
	agent, err = postgres.Row[aliased](ctx, db, "find an alias", `
		SELECT p.*, channel FROM (
			SELECT agent.id, channel FROM private_agents agent, unnest(@channels::text[]) channel
			WHERE alias_of(channel, agent.id) = @alias LIMIT 1
		) found JOIN participant_facts p USING (id)`,
		postgres.Args{"channels": channels, "alias": alias})
	if err != nil {
		return aliased{}, false, postgres.IfMissing(err, nil)
	}
	return agent, true, nil
}

// findRemovable finds whom a moderator names: by alias, by the id that a removal from the channel gave, or as anyone would.
func findRemovable(ctx context.Context, db postgres.DB, channel core.Channel, name string) (core.Participant, error) {
	key := core.NameKey(name)
	agent, found, err := findAlias(ctx, db, []string{channel.ID}, key)
	if err != nil {
		return core.Participant{}, err
	}
	if found {
		return agent.Participant, nil
	}
	removed, err := postgres.Row[core.Participant](ctx, db, "find whom a removal named", `
		SELECT * FROM participant_facts p
		WHERE id = @id AND EXISTS (SELECT FROM removals WHERE account_id = p.account AND channel_id = @channel AND participant_id = p.id)`,
		postgres.Args{"id": key, "channel": channel.ID})
	if postgres.Missing(err) {
		return core.FindAccountOf(ctx, db, channel.Actor, "participant", name)
	}
	return removed, err
}

// said is a message that a member wrote, and that member.
type said struct {
	message wire.Message
	sender  core.Participant
}

func findSaid(ctx context.Context, db postgres.DB, channel, id string) (said, error) {
	message, err := core.FindMessage(ctx, db, "message", channel, id)
	if err != nil {
		return said{}, err
	}
	if message.Kind != wire.Said {
		return said{}, api.Invalid("message", "This is the service's own notice, not a member's message.")
	}
	sender, err := core.FindParticipant(ctx, db, "message", message.SenderID)
	if err != nil {
		return said{}, err
	}
	return said{message: message, sender: sender}, nil
}
