package core

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

var errAll = api.Invalid("channel", "#all always holds an account's own agents and sessions, and nobody else.")

func (s *Service) join(ctx context.Context, c Caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, channel Channel) (bool, error) {
		if channel.Member {
			return false, nil
		}
		if err := mayJoin(ctx, tx, channel); err != nil {
			return false, err
		}
		audit.Note(ctx, "Joined "+channel.Mark, channel.Actor.Handle)
		if err := acceptInvitations(ctx, tx, channel.ID, channel.Actor.Account); err != nil {
			return false, err
		}
		return true, addMember(ctx, tx, channel.ID, channel.Actor)
	})
}

func mayJoin(ctx context.Context, tx pgx.Tx, channel Channel) error {
	if channel.Kind == wire.PrivateChannel {
		return mayJoinPrivate(channel)
	}
	if err := mayBeInPublic(ctx, tx, channel.Actor); err != nil {
		return err
	}
	removal, removed, err := CurrentRemoval(ctx, tx, channel)
	if err != nil {
		return err
	}
	if removed {
		// A program gets the exact time.
		return wire.ErrRemovedFromChannel.New("Your account was removed from %s %s: %s",
			channel.Mark, RemovalLength(removal.Until, time.RFC3339), removal.Reason)
	}
	return nil
}

func mayJoinPrivate(channel Channel) error {
	switch {
	case channel.Welcome():
		return nil
	case channel.Removed:
		return wire.ErrNotAdmitted.New("The owner of %s removed your account, and only the owner can invite it back.", channel.Mark)
	}
	return wire.ErrNotAdmitted.New("Your account has left %s. Ask a member to invite it again.", channel.Mark)
}

// mayBeInPublic holds an account's agents and sessions to its choice. The owner in person is free.
func mayBeInPublic(ctx context.Context, db postgres.DB, p Participant) error {
	if p.Kind == wire.Human {
		return nil
	}
	account, err := ReadAccount(ctx, db, p.Account)
	if err != nil {
		return err
	}
	if !account.Public {
		return api.Errorf(http.StatusForbidden, "This account's owner chose that its agents stay out of public channels. "+
			"Ask them before changing `public` with account_set.")
	}
	return nil
}

// CurrentRemoval returns the reason and the end of the longest removal that keeps the actor's account out of a channel.
func CurrentRemoval(ctx context.Context, db postgres.DB, channel Channel) (removal wire.Removal, removed bool, err error) {
	removal, err = postgres.Row[wire.Removal](ctx, db, "look for a removal", `
		SELECT reason, until FROM removals r WHERE channel_id = @channel AND account_id = @account AND in_force(r)
		ORDER BY until DESC NULLS FIRST, at DESC LIMIT 1`,
		postgres.Args{"channel": channel.ID, "account": channel.Actor.Account})
	if err != nil {
		return wire.Removal{}, false, postgres.IfMissing(err, nil)
	}
	return removal, true, nil
}

// RemovalLength says how long a removal lasts.
func RemovalLength(until *time.Time, layout string) string {
	if until == nil {
		return "permanently"
	}
	return "until " + until.UTC().Format(layout)
}

// leave also declines an invitation, which only the owner in person may do.
func (s *Service) leave(ctx context.Context, c Caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, channel Channel) (bool, error) {
		switch {
		case channel.isAll():
			return false, errAll
		case channel.invited() && channel.Actor.Kind == wire.Human:
			audit.Note(ctx, "Declined an invitation", channel.Mark)
			return dropInvitations(ctx, tx, `
				DELETE FROM invitations WHERE channel_id = @channel AND account_id = @account RETURNING channel_id, account_id`,
				postgres.Args{"channel": channel.ID, "account": channel.Actor.Account})
		case !channel.Member:
			return false, nil
		}
		audit.Note(ctx, "Left "+channel.Mark, channel.Actor.Handle)
		_, err := dropMembers(ctx, tx, []string{channel.ID}, channel.Actor.Account, channel.Actor.ID)
		return true, err
	})
}

// addMember lets p in, with nothing unread, and lets its account read the channel.
func addMember(ctx context.Context, tx pgx.Tx, channel string, p Participant) error {
	return postgres.Exec(ctx, tx, "add a member", `
		WITH joined AS (
			INSERT INTO members (channel_id, participant_id, account_id, joined_seq, acked_seq, creator)
			SELECT id, @participant, @account, last_seq, last_seq, creator_id = @participant AND kind <> 'direct'
			FROM channels WHERE id = @channel
			ON CONFLICT DO NOTHING
		)
		INSERT INTO readers (channel_id, account_id, kind) SELECT id, @account, kind FROM channels WHERE id = @channel
		ON CONFLICT (channel_id, account_id) DO UPDATE SET until_seq = NULL, removed = false`,
		postgres.Args{"channel": channel, "participant": p.ID, "account": p.Account})
}

// RemoveAccount takes all of an account's participants out of a locked channel, against its will, and counts them.
func RemoveAccount(ctx context.Context, tx pgx.Tx, channel, account string) (int, error) {
	return dropMembers(ctx, tx, []string{channel}, account, "")
}

// dropMembers takes one participant out of channels that the caller has locked, or with "" removes a whole account.
// An account with nobody left in a channel reads nothing further there, unless it owns it.
func dropMembers(ctx context.Context, tx pgx.Tx, channels []string, account, participant string) (int, error) {
	// A member that leaves may have been a moderator, so its account's cases change.
	dropped, err := postgres.Affected(ctx, tx, "drop members", `
		WITH dropped AS (
			DELETE FROM members WHERE channel_id = ANY (@channels) AND account_id = @account AND @participant IN ('', participant_id)
			RETURNING *
		), remembered AS (
			INSERT INTO past_members (participant_id, channel_id, joined_seq, left_seq)
			SELECT participant_id, c.id, joined_seq, c.last_seq FROM dropped JOIN channels c ON c.id = channel_id
			WHERE c.last_seq > joined_seq
		)
		SELECT notify_account(account_id, 'case', channel_id) FROM dropped`,
		postgres.Args{"channels": channels, "account": account, "participant": participant})
	if err != nil {
		return 0, err
	}
	err = postgres.Exec(ctx, tx, "end an account's reading", `
		WITH closed AS (
			UPDATE readers r SET until_seq = c.last_seq, removed = @removed FROM channels c
			WHERE c.id = ANY (@channels) AND r.channel_id = c.id AND r.account_id = @account AND r.until_seq IS NULL
				AND c.owner_id <> @account AND NOT EXISTS (SELECT FROM members WHERE channel_id = c.id AND account_id = @account)
			RETURNING c.id
		)
		-- An invitation that came while the account was inside must not now read as new.
		UPDATE invitations i SET accepted = true FROM closed WHERE i.channel_id = closed.id AND i.account_id = @account AND NOT accepted`,
		postgres.Args{"channels": channels, "account": account, "removed": participant == ""})
	if err != nil {
		return 0, err
	}
	if err := detachOutsiders(ctx, tx, channels, ""); err != nil {
		return 0, err
	}
	return dropped, nil
}
