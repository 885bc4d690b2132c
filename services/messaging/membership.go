package messaging

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (s *Service) join(ctx context.Context, c caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, p place) error {
		if p.Kind == wire.PrivateChannel && !p.welcome {
			return wire.ErrNotAdmitted.New("Your account has left %s. Ask a member to invite it again.", p.Mark)
		}
		removal, err := presentRemoval(ctx, tx, p.ID, p.actor.account)
		if err != nil {
			return err
		}
		if removal != nil {
			return wire.ErrRemovedFromChannel.New("Your account was removed from %s %s: %s", p.Mark, span(removal.Until), removal.Reason)
		}
		return addMember(ctx, tx, p.ID, p.actor)
	})
}

// span says how long a removal lasts.
func span(until *time.Time) string {
	if until == nil {
		return "for good"
	}
	return "until " + until.UTC().Format(time.RFC3339)
}

func (s *Service) leave(ctx context.Context, c caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, p place) error {
		_, err := dropMembers(ctx, tx, []string{p.ID}, p.actor.account, p.actor.id)
		return cmp.Or(p.mustBeMember(), err)
	})
}

func (s *Service) invite(ctx context.Context, c caller, in wire.InviteRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		if p.Kind != wire.PrivateChannel {
			return api.Invalid("channel", "%s is public, so anyone can join it with no invitation.", p.Mark)
		}
		if err := p.mustBeMember(); err != nil {
			return err
		}
		invited, err := findParty(ctx, tx, "participant", in.Participant)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO invitations (channel_id, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, p.ID, invited.account)
		return err
	})
}

func (s *Service) members(ctx context.Context, c caller, in wire.ChannelRequest) (wire.MemberList, error) {
	p, err := s.place(ctx, c, in)
	if err == nil && (c.Who() == api.Agent || p.owner != c.Account) {
		err = p.mustBeMember()
	}
	if err != nil {
		return wire.MemberList{}, err
	}
	type row struct {
		wire.Participant
		poster, moderator bool
	}
	rows, err := postgres.Collect(ctx, s.db, func(r *row) []any { return append(participantTargets(&r.Participant), &r.poster, &r.moderator) }, `
		SELECT `+participantColumns+`, m.poster, m.moderator FROM members m JOIN participants p ON p.id = m.participant_id
		WHERE m.channel_id = $1 ORDER BY lower(p.handle)`, p.ID)
	out := wire.MemberList{Channel: p.Channel, Members: []wire.Participant{}, Posters: []string{}, Moderators: []string{}}
	for _, r := range rows {
		out.Members = append(out.Members, r.Participant)
		if r.poster {
			out.Posters = append(out.Posters, r.Handle)
		}
		if r.moderator {
			out.Moderators = append(out.Moderators, r.Handle)
		}
	}
	return out, err
}

// addMember lets p in, with nothing unread, and lets its account read the channel.
func addMember(ctx context.Context, tx pgx.Tx, channel string, p party) error {
	_, err := tx.Exec(ctx, `
		WITH joined AS (
			INSERT INTO members (channel_id, participant_id, account_id, acked_seq, creator)
			SELECT id, $2, $3, last_seq, creator_id = $2 AND kind <> 'direct' FROM channels WHERE id = $1 ON CONFLICT DO NOTHING
		)
		INSERT INTO readers (channel_id, account_id, kind) SELECT id, $3, kind FROM channels WHERE id = $1
		ON CONFLICT (channel_id, account_id) DO UPDATE SET until_seq = NULL`, channel, p.id, p.account)
	return err
}

// dropMembers takes one participant, or with "" all of an account's, out of channels that the caller has locked.
// An account with nobody left in a channel reads nothing further there, unless it owns it.
func dropMembers(ctx context.Context, tx pgx.Tx, channels []string, account, participant string) (int, error) {
	dropped, err := tx.Exec(ctx, `
		DELETE FROM members WHERE channel_id = ANY ($1) AND account_id = $2 AND $3 IN ('', participant_id)
		RETURNING `+tellAccountSQL("account_id", wire.EventCase, "channel_id"), channels, account, participant)
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(ctx, `
		UPDATE readers r SET until_seq = c.last_seq FROM channels c
		WHERE c.id = ANY ($1) AND r.channel_id = c.id AND r.account_id = $2 AND r.until_seq IS NULL AND c.owner_id <> $2
			AND NOT EXISTS (SELECT FROM members WHERE channel_id = c.id AND account_id = $2)`, channels, account)
	return int(dropped.RowsAffected()), err
}
