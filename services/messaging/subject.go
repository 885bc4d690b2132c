package messaging

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// subject is whom a moderator deals with: an account, or one global agent of it whose owner is private.
//
// Cases, floods, removals and decisions go by subject, so that none ties such an agent to its account or its siblings.
// Only a removal's force, and who is kept from seeing a case, go by account.
type subject struct {
	account string
	// agent is the private agent's id, or "" for the rest of the account.
	agent string
}

func (p party) subject() subject {
	if p.namesOwner {
		return subject{account: p.account}
	}
	return subject{account: p.account, agent: p.id}
}

// ofSubjectSQL is true when a participant of the account belongs to the subject whose agent is given.
func ofSubjectSQL(participant, account, agent string) string {
	return fmt.Sprintf(`CASE WHEN %[1]s IN (SELECT id FROM private_agents WHERE account_id = %[2]s) THEN %[1]s ELSE '' END = %[3]s`,
		participant, account, agent)
}

// aliasPrefix has a character that no handle can have.
const aliasPrefix = "private."

// aliasSQL stands for a private agent's account in one channel. It is made of nothing that depends on the account.
func aliasSQL(channel, agent string) string {
	return `'` + aliasPrefix + `' || left(encode(sha256(convert_to(` + channel + ` || ' ' || ` + agent + `, 'UTF8')), 'hex'), 10)`
}

// accountNameSQL is what a channel's moderators call a participant's account.
func accountNameSQL(channel, participant string) string {
	return `coalesce((SELECT ` + aliasSQL(channel, "a.id") + ` FROM private_agents a WHERE a.id = ` + participant + `),
		(SELECT split_part(path, '/', 1) FROM participants WHERE id = ` + participant + `))`
}

// findAlias finds the agent that an alias stands for in one of some channels, and that channel. It returns pgx.ErrNoRows for none.
func findAlias(ctx context.Context, db postgres.DB, channels []string, alias string) (agent party, channel string, err error) {
	if !strings.HasPrefix(alias, aliasPrefix) {
		return agent, "", pgx.ErrNoRows
	}
	err = db.QueryRow(ctx, `
		SELECT `+partyColumns+`, channel FROM (
			SELECT a.id, channel FROM private_agents a, unnest($1::text[]) channel WHERE `+aliasSQL("channel", "a.id")+` = $2 LIMIT 1
		) found JOIN participants p USING (id)`, channels, alias).Scan(append(agent.targets(), &channel)...)
	return agent, channel, err
}

// findRemovable finds whom a moderator names: by alias, by the id that a removal from the channel gave, or as anyone would.
func findRemovable(ctx context.Context, db postgres.DB, p place, name string) (party, error) {
	key := parseAddress(name).key
	named, _, err := findAlias(ctx, db, []string{p.ID}, key)
	if !errors.Is(err, pgx.ErrNoRows) {
		return named, err
	}
	err = db.QueryRow(ctx, `
		SELECT `+partyColumns+` FROM participants p
		WHERE id = $1 AND EXISTS (SELECT FROM removals WHERE account_id = p.account_id AND channel_id = $2 AND participant_id = p.id)`,
		key, p.ID).Scan(named.targets()...)
	if !errors.Is(err, pgx.ErrNoRows) {
		return named, err
	}
	return findAccountOf(ctx, db, p.actor, "participant", name)
}
