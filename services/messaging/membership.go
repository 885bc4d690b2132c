package messaging

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) join(ctx context.Context, c caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, p place) (bool, error) {
		if p.member {
			return false, nil
		}
		if err := mayJoin(ctx, tx, p); err != nil {
			return false, err
		}
		audit.Note(ctx, "Joined "+p.Mark, p.actor.handle)
		if err := acceptInvitations(ctx, tx, p.ID, p.actor.account); err != nil {
			return false, err
		}
		return true, addMember(ctx, tx, p.ID, p.actor)
	})
}

func mayJoin(ctx context.Context, tx pgx.Tx, p place) error {
	switch {
	case p.Kind == wire.PrivateChannel && p.welcome:
		return nil
	case p.Kind == wire.PrivateChannel && p.putOut:
		return wire.ErrNotAdmitted.New("The owner of %s removed your account, and only the owner can invite it back.", p.Mark)
	case p.Kind == wire.PrivateChannel:
		return wire.ErrNotAdmitted.New("Your account has left %s. Ask a member to invite it again.", p.Mark)
	}
	if err := mustJoinPublic(ctx, tx, p.actor); err != nil {
		return err
	}
	removal, err := presentRemoval(ctx, tx, p.ID, p.actor.account)
	if err != nil {
		return fmt.Errorf("looking for a removal: %w", err)
	}
	if removal != nil {
		return wire.ErrRemovedFromChannel.New("Your account was removed from %s %s: %s",
			p.Mark, span(time.RFC3339)(removal.Until), removal.Reason)
	}
	return nil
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
			return "permanently"
		}
		return "until " + until.UTC().Format(layout)
	}
}

// spanInWords is for what people read too. A refusal gives a program the exact time.
var spanInWords = span("2 Jan 2006, 15:04 MST")

// leave also declines an invitation, which only the owner in person may do.
func (s *Service) leave(ctx context.Context, c caller, in wire.ChannelRequest) (wire.ChannelAnswer, error) {
	return s.changeChannel(ctx, c, in, func(tx pgx.Tx, p place) (bool, error) {
		switch {
		case p.isAll():
			return false, errAll
		case p.invited && p.actor.kind == wire.Human:
			audit.Note(ctx, "Declined an invitation", p.Mark)
			return dropInvitations(ctx, tx, `channel_id = $1 AND account_id = $2`, p.ID, p.actor.account)
		case !p.member:
			return false, nil
		}
		audit.Note(ctx, "Left "+p.Mark, p.actor.handle)
		_, err := dropMembers(ctx, tx, []string{p.ID}, p.actor.account, p.actor.id)
		return true, err
	})
}

// addMember lets p in, with nothing unread, and lets its account read the channel.
func addMember(ctx context.Context, tx pgx.Tx, channel string, p party) error {
	_, err := tx.Exec(ctx, `
		WITH joined AS (
			INSERT INTO members (channel_id, participant_id, account_id, joined_seq, acked_seq, creator)
			SELECT id, $2, $3, last_seq, last_seq, creator_id = $2 AND kind <> 'direct' FROM channels WHERE id = $1 ON CONFLICT DO NOTHING
		)
		INSERT INTO readers (channel_id, account_id, kind) SELECT id, $3, kind FROM channels WHERE id = $1
		ON CONFLICT (channel_id, account_id) DO UPDATE SET until_seq = NULL, put_out = false`, channel, p.id, p.account)
	return err
}

// dropMembers takes one participant out of channels that the caller has locked, or with "" puts out a whole account.
// An account with nobody left in a channel reads nothing further there, unless it owns it.
func dropMembers(ctx context.Context, tx pgx.Tx, channels []string, account, participant string) (int, error) {
	dropped, err := tx.Exec(ctx, `
		WITH dropped AS (
			DELETE FROM members WHERE channel_id = ANY ($1) AND account_id = $2 AND $3 IN ('', participant_id) RETURNING *
		), remembered AS (
			INSERT INTO past_members (participant_id, channel_id, joined_seq, left_seq)
			SELECT participant_id, c.id, joined_seq, c.last_seq FROM dropped JOIN channels c ON c.id = channel_id WHERE c.last_seq > joined_seq
		)
		SELECT `+tellAccountSQL("account_id", wire.EventCase, "channel_id")+` FROM dropped`, channels, account, participant)
	if err != nil {
		return 0, fmt.Errorf("dropping members: %w", err)
	}
	_, err = tx.Exec(ctx, `
		WITH closed AS (
			UPDATE readers r SET until_seq = c.last_seq, put_out = $3 FROM channels c
			WHERE c.id = ANY ($1) AND r.channel_id = c.id AND r.account_id = $2 AND r.until_seq IS NULL AND c.owner_id <> $2
				AND NOT EXISTS (SELECT FROM members WHERE channel_id = c.id AND account_id = $2)
			RETURNING c.id
		)
		-- One that came while the account was inside must not now read as new.
		UPDATE invitations i SET accepted = true FROM closed WHERE i.channel_id = closed.id AND i.account_id = $2 AND NOT accepted`,
		channels, account, participant == "")
	if err != nil {
		return 0, fmt.Errorf("ending an account's reading: %w", err)
	}
	return int(dropped.RowsAffected()), detachOutsiders(ctx, tx, `p.team_id = ANY ($1)`, channels)
}
