package messaging

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

func (s *Service) join(ctx context.Context, c caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, p place) error {
		if p.Kind == wire.PrivateChannel && !p.welcome {
			return wire.ErrNotAdmitted.New("Your account has left %s. Ask a member to invite it again.", p.Mark)
		}
		if p.Kind == wire.PublicChannel {
			if err := mustJoinPublic(ctx, tx, p.actor); err != nil {
				return err
			}
		}
		audit.Note(ctx, "Joined "+p.Mark, p.actor.handle)
		removal, err := presentRemoval(ctx, tx, p.ID, p.actor.account)
		if err != nil {
			return err
		}
		if removal != nil {
			return wire.ErrRemovedFromChannel.New("Your account was removed from %s %s: %s", p.Mark, span(time.RFC3339)(removal.Until), removal.Reason)
		}
		return addMember(ctx, tx, p.ID, p.actor)
	})
}

// mustJoinPublic holds an account's agents and sessions to its choice. The owner in person is free.
func mustJoinPublic(ctx context.Context, db postgres.DB, p party) error {
	var may bool
	err := db.QueryRow(ctx, `SELECT public FROM accounts WHERE id = $1`, p.account).Scan(&may)
	if err == nil && !may && p.kind != wire.Human {
		err = api.Errorf(http.StatusForbidden, "This account's owner chose that its agents stay out of public channels. Ask them before changing `public` with account_set.")
	}
	return err
}

var errAll = api.Invalid("channel", "#all always holds an account's own agents and sessions, and nobody else.")

// span says how long a removal lasts.
func span(layout string) func(until *time.Time) string {
	return func(until *time.Time) string {
		if until == nil {
			return "for good"
		}
		return "until " + until.UTC().Format(layout)
	}
}

// spanInWords is for what people read too. A refusal gives a program the exact time.
var spanInWords = span("2 Jan 2006, 15:04 MST")

func (s *Service) leave(ctx context.Context, c caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, p place) error {
		if p.isAll() {
			return errAll
		}
		if p.actor.kind == wire.Human && p.welcome && (p.readable == nil || p.left) {
			audit.Note(ctx, "Declined an invitation", p.Mark)
			return withdraw(ctx, tx, p.ID, p.actor.account)
		}
		audit.Note(ctx, "Left "+p.Mark, p.actor.handle)
		_, err := dropMembers(ctx, tx, []string{p.ID}, p.actor.account, p.actor.id)
		return cmp.Or(p.mustBeMember(), err)
	})
}

func (s *Service) invite(ctx context.Context, c caller, in wire.InviteRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		if p.Kind != wire.PrivateChannel {
			return api.Invalid("channel", "%s is public, so anyone can join it with no invitation.", p.Mark)
		}
		invited, err := findAccountOf(ctx, tx, p.actor, "participant", in.Participant)
		if err = cmp.Or(mayInvite(ctx, tx, c, p), err); err != nil {
			return err
		}
		if invited.kind == wire.Guest {
			return api.Invalid("participant", "A guest has only its one conversation.")
		}
		audit.Note(ctx, "Invited to "+p.Mark, invited.handle)
		_, err = tx.Exec(ctx, `
			INSERT INTO invitations (channel_id, account_id, named) SELECT $1, $2, $3
			WHERE NOT EXISTS (SELECT FROM blocks WHERE account_id = $2 AND blocked_id = $4) ON CONFLICT DO NOTHING`, p.ID, invited.account, invited.handle, p.actor.account)
		return err
	})
}

func mayInvite(ctx context.Context, tx pgx.Tx, c caller, p place) error {
	if p.isAll() {
		return errAll
	}
	if p.ownedBy(c) {
		return nil
	}
	var isTeam bool
	if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM participants WHERE team_id = $1 AND ended_at IS NULL)`, p.ID).Scan(&isTeam); err != nil {
		return err
	}
	// Whoever is let in could act as the team's agents.
	if isTeam && (c.Account != p.owner || p.actor.account != p.owner) {
		return api.Errorf(http.StatusForbidden, "%s is an agent's team, so only its owner's account invites to it.", p.Mark)
	}
	return p.mustBeMember()
}

func (s *Service) putOutOfPrivate(ctx context.Context, c caller, in wire.InviteRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		named, err := findAccountOf(ctx, tx, p.actor, "participant", in.Participant)
		switch {
		case p.Kind != wire.PrivateChannel:
			return api.Invalid("channel", "%s is public. Use remove_member.", p.Mark)
		case !p.ownedBy(c):
			return api.Errorf(http.StatusForbidden, "Only the owner of %s puts an account out of it.", p.Mark)
		case err != nil:
			return err
		case named.account == p.owner:
			return api.Invalid("participant", "A channel's owner cannot be put out of it.")
		}
		audit.Note(ctx, "Put out of "+p.Mark, named.handle)
		if err := withdraw(ctx, tx, p.ID, named.account); err != nil {
			return err
		}
		_, err = dropMembers(ctx, tx, []string{p.ID}, named.account, "")
		return err
	})
}

func withdraw(ctx context.Context, tx pgx.Tx, channel, account string) error {
	_, err := tx.Exec(ctx, `DELETE FROM invitations WHERE channel_id = $1 AND account_id = $2 RETURNING `+tellAccountSQL("account_id", wire.EventChannel, "channel_id"), channel, account)
	return err
}

// addMember lets p in, with nothing unread, and lets its account read the channel.
func addMember(ctx context.Context, tx pgx.Tx, channel string, p party) error {
	_, err := tx.Exec(ctx, `
		WITH joined AS (
			INSERT INTO members (channel_id, participant_id, account_id, joined_seq, acked_seq, creator)
			SELECT id, $2, $3, last_seq, last_seq, creator_id = $2 AND kind <> 'direct' FROM channels WHERE id = $1 ON CONFLICT DO NOTHING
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
	if err != nil {
		return 0, err
	}
	return int(dropped.RowsAffected()), detachOutsiders(ctx, tx, `p.team_id = ANY ($1)`, channels)
}
