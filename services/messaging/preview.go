package messaging

import (
	"context"
	"errors"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
)

// policyPreview puts made-up and past messages to the same SQL that decides a real wake.
func (s *Service) policyPreview(ctx context.Context, c caller, in wire.PreviewRequest) (out wire.Preview, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT count(*) FROM participants me JOIN members mine ON mine.participant_id = me.id JOIN channels c ON c.id = mine.channel_id AND c.kind <> 'direct'
		CROSS JOIN LATERAL (
			SELECT * FROM messages WHERE channel_id = c.id AND seq >= greatest(mine.joined_seq + 1, first_seq_at(c.id, now() - interval '7 days')) OFFSET 0
		) m`+withSender+`
		WHERE me.account_id = $1 AND me.kind = 'session' AND me.ended_at IS NULL AND m.sender_id <> me.id
			AND `+storedFacts("true").reasonSQL()+` <> `+storedFacts("false").reasonSQL(), c.Account).Scan(&out.MentionsLastWeek)
	if err != nil || in == (wire.PreviewRequest{}) {
		return out, err
	}
	session, err := s.ownLive(ctx, c, "session", in.Session)
	if err == nil && session.kind != wire.Session {
		err = api.Invalid("session", "%s is not an AI session. An agent is woken by every message that it takes.", session.handle)
	}
	if err != nil {
		return out, err
	}
	sender, err := s.knownSender(ctx, c, session, in.Sender)
	if err != nil {
		return out, err
	}
	channel, err := admit(ctx, s.db, sender, session)
	if _, out.Refused = errors.AsType[*api.Error](err); err != nil && !out.Refused {
		return out, err
	}
	facts := wakeFacts{
		senderAccount: "$2", senderID: "$4", mentions: "a.mentions",
		began: "EXISTS (SELECT FROM channels WHERE id = $3 AND creator_id = me.id)",
	}
	reason := func(direct, addressed string) string {
		facts.direct, facts.addressed = direct, addressed
		return facts.reasonSQL()
	}
	err = s.db.QueryRow(ctx, `
		SELECT `+reason("true", "false")+`, `+reason("false", "true")+`, `+reason("false", "false")+`, `+facts.blockedSQL()+`
		FROM participants me JOIN accounts a ON a.id = me.account_id WHERE me.id = $1`,
		session.id, sender.account, channel, sender.id).Scan(&out.Direct, &out.Mention, &out.Chatter, &out.Blocked)
	return out, err
}

// knownSender finds a sender that the session has a conversation with, and otherwise only its account, which is all that the policy then asks.
func (s *Service) knownSender(ctx context.Context, c caller, session party, name string) (party, error) {
	if own, err := s.own(ctx, c, "sender", name); !wire.ErrParticipantNotFound.Is(err) {
		return own, err
	}
	if sender, err := findParty(ctx, s.db, "sender", name); err == nil {
		if channel, _ := admit(ctx, s.db, sender, session); channel != "" {
			return sender, nil
		}
	}
	return findAccountOf(ctx, s.db, session, "sender", name)
}
