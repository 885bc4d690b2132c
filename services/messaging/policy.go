package messaging

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
)

// wakeDepth is how far back in a channel a waking message is looked for.
const wakeDepth = "1000"

// wakeFacts are what the interrupt policy asks about a message, each as SQL.
type wakeFacts struct{ senderID, senderAccount, direct, began, addressed, mentions string }

// reasonSQL is the interrupt policy: why a message wakes the participant "me", or ” if it does not.
func (f wakeFacts) reasonSQL() string {
	return `CASE
		WHEN ` + f.blockedSQL() + ` THEN ''
		WHEN me.kind <> 'session' THEN 'agent'
		WHEN NOT (` + f.direct + `) THEN CASE WHEN ` + f.mentions + ` AND (` + f.addressed + `) THEN 'mention' ELSE '' END
		WHEN ` + f.senderAccount + ` = me.account_id THEN 'own_account'
		WHEN ` + sharesPrivateChannelSQL("me.id", f.senderAccount) + ` THEN 'shared_channel'
		WHEN ` + f.began + ` THEN 'began'
		ELSE '' END`
}

// blockedSQL is true when the account of "me" has blocked the sender.
func (f wakeFacts) blockedSQL() string {
	return `EXISTS (SELECT FROM blocks WHERE account_id = me.account_id AND blocked_id IN (` + f.senderAccount + `, ` + f.senderID + `))`
}

// storedFacts are those of a stored message m, from the sender s, in the channel c. A handle holds nothing that a pattern would misread.
func storedFacts(mentions string) wakeFacts {
	return wakeFacts{
		senderID: "s.id", senderAccount: "s.account_id", direct: "c.kind = 'direct'", began: "c.creator_id = me.id", mentions: mentions,
		addressed: `strpos(lower(m.text), lower(me.handle)) > 0 AND m.text ~* ('(^|[^a-z0-9_/-])' || me.handle || '($|[^a-z0-9_/-])')
			OR EXISTS (SELECT FROM messages WHERE id = m.reply_to AND sender_id = me.id)`,
	}
}

// unreadSQL is true when others have written past the cursor of the member "mine" in the channel c.
const unreadSQL = `(c.last_seq > mine.acked_seq
	AND EXISTS (SELECT FROM messages WHERE channel_id = c.id AND seq > mine.acked_seq AND sender_id <> mine.participant_id))`

// forListenerSQL joins participant $1, as "me", to the channels with news that its listener $2 could read now.
const forListenerSQL = `
	FROM participants me JOIN accounts a ON a.id = me.account_id
	JOIN members mine ON mine.participant_id = me.id JOIN channels c ON c.id = mine.channel_id
	WHERE me.id = $1 AND c.last_seq > mine.acked_seq AND ($2 = 0 OR ` + mayServeSQL + ` AND (
		me.capacity = 0 OR ` + inHandSQL + ` OR me.capacity > (
			SELECT count(*) FROM members mine JOIN channels c ON c.id = mine.channel_id WHERE mine.participant_id = $1 AND ` + inHandSQL + ` AND ` + unreadSQL + `)))`

var wakingSQL = `SELECT EXISTS (SELECT ` + forListenerSQL + ` AND (me.kind <> 'session' OR c.kind = 'direct' OR a.mentions) AND EXISTS (
	SELECT FROM messages m` + withSender + `WHERE m.channel_id = c.id AND m.seq > greatest(mine.acked_seq, c.last_seq - ` + wakeDepth + `)
		AND m.sender_id <> me.id AND ` + storedFacts("a.mentions").reasonSQL() + ` <> ''))`

// waking reports whether a message waits that the policy lets wake p's listener.
func (s *Service) waking(ctx context.Context, p party) (waits bool, err error) {
	err = s.db.QueryRow(ctx, wakingSQL, p.id, p.server()).Scan(&waits)
	return waits, err
}

// unread counts every message that waits for p's listener, waking or not.
func (s *Service) unread(ctx context.Context, p party) (n int, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT coalesce(sum((SELECT count(*) FROM messages WHERE channel_id = c.id AND seq > mine.acked_seq AND sender_id <> me.id)), 0)`+forListenerSQL,
		p.id, p.server()).Scan(&n)
	return n, err
}

func (s *Service) interruptPolicy(ctx context.Context, c caller, in wire.PolicyRequest) (out wire.Policy, err error) {
	if in.Mentions == nil {
		err = s.db.QueryRow(ctx, `SELECT mentions FROM accounts WHERE id = $1`, c.Account).Scan(&out.Mentions)
		out.Rules = policyRules(out.Mentions)
		return out, err
	}
	// Sessions that are waiting look again under the new policy.
	changed, err := s.db.Exec(ctx, `
		UPDATE accounts SET mentions = $2 WHERE id = $1 AND mentions <> $2 RETURNING `+tellAccountSQL("id", wire.EventAccount, "id")+`,
			(SELECT count(`+tellParticipantSQL("participant_id", wire.EventMessage)+`) FROM waits WHERE account_id = $1)`, c.Account, *in.Mentions)
	out = wire.Policy{Mentions: *in.Mentions, Rules: policyRules(*in.Mentions)}
	if out.Unchanged = changed.RowsAffected() == 0; !out.Unchanged {
		audit.Note(ctx, "Set the interrupt policy", map[bool]string{true: "Mentions on", false: "Mentions off"}[out.Mentions])
	}
	return out, err
}

func policyRules(mentions bool) []string {
	rules := []string{
		"A direct message from your own account",
		"A direct message from an account with which it shares a private channel",
		"A direct message in a conversation that it began",
	}
	if mentions {
		rules = append(rules, "A mention of it, or a reply to it, in a channel that it is in")
	}
	return rules
}
