package core

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// invitee is an account under the name by which a channel's members know it: its own handle, or that of a global agent whose
// owner is private. Each name has an invitation of its own, so that the answer to one tells nothing of who owns the other.
type invitee struct {
	ID, Account, Name string
	PrivateOwner      bool
}

// findInvitee finds whom a name stands for in a channel. One that is invited there is found even if it has since been deleted.
func findInvitee(ctx context.Context, tx pgx.Tx, channel Channel, name string) (invitee, error) {
	who, err := postgres.Row[invitee](ctx, tx, "find an invitation", `
		SELECT p.id, p.account_id AS account, p.name, p.kind <> 'human' AS private_owner
		FROM invitations i JOIN participants p ON p.id = i.named_id
		WHERE i.channel_id = @channel AND @name IN (p.id, lower(p.name)) ORDER BY p.id = @name DESC LIMIT 1`,
		postgres.Args{"channel": channel.ID, "name": NameKey(name)})
	if postgres.Missing(err) {
		return findNewInvitee(ctx, tx, channel, name)
	}
	return who, err
}

// findNewInvitee finds whom a name stands for now.
func findNewInvitee(ctx context.Context, tx pgx.Tx, channel Channel, name string) (invitee, error) {
	named, err := FindAccountOf(ctx, tx, channel.Actor, "participant", name)
	if err != nil {
		return invitee{}, err
	}
	if named.Kind == wire.Guest {
		return invitee{}, api.Invalid("participant", "A guest has only its one conversation.")
	}
	if named.PrivateOwner && named.Account != channel.Actor.Account {
		return invitee{ID: named.ID, Account: named.Account, Name: named.Handle, PrivateOwner: true}, nil
	}
	owner, err := findOwner(ctx, tx, named.Account)
	if err != nil {
		return invitee{}, err
	}
	return invitee{ID: owner.ID, Account: owner.Account, Name: owner.Handle}, nil
}

func (s *Service) invite(ctx context.Context, c Caller, in wire.InviteRequest) (out wire.InviteAnswer, err error) {
	out.ChannelAnswer, err = s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, channel Channel) (bool, error) {
		if err := mayInvite(ctx, tx, c, channel); err != nil {
			return false, err
		}
		who, err := findNewInvitee(ctx, tx, channel, in.Participant)
		if err != nil {
			return false, err
		}
		because, err := addInvitation(ctx, tx, c, channel, who)
		if err != nil {
			return false, err
		}
		out.Handle, out.Because = who.Name, because
		return because == "", nil
	})
	return out, err
}

// addInvitation invites an account, or says why there is no need or no use.
func addInvitation(ctx context.Context, tx pgx.Tx, c Caller, channel Channel, who invitee) (wire.NotInvited, error) {
	type standing struct{ Member, Invited, Blocked, Removed bool }
	now, err := postgres.Row[standing](ctx, tx, "read how an invited account stands", `
		SELECT CASE WHEN @private_owner THEN EXISTS (SELECT FROM members WHERE channel_id = @channel AND participant_id = @named)
				ELSE EXISTS (SELECT FROM readers WHERE channel_id = @channel AND account_id = @account AND until_seq IS NULL)
			END AS member,
			EXISTS (
				SELECT FROM invitations WHERE channel_id = @channel AND account_id = @account AND named_id = @named AND NOT accepted
			) AS invited,
			EXISTS (SELECT FROM blocks WHERE account_id = @account AND blocked_id = @inviter) AS blocked,
			EXISTS (SELECT FROM readers WHERE channel_id = @channel AND account_id = @account AND removed) AS removed`,
		postgres.Args{
			"channel": channel.ID, "account": who.Account, "named": who.ID, "private_owner": who.PrivateOwner,
			"inviter": channel.Actor.Account,
		})
	if err != nil {
		return "", err
	}
	switch {
	case who.Account == channel.Actor.Account:
		return wire.IsOwnAccount, nil
	case now.Member:
		return wire.IsMember, nil
	case now.Invited:
		return wire.IsInvited, nil
	case now.Removed && !channel.ownedBy(c):
		return "", api.Errorf(http.StatusForbidden,
			"The owner of %s removed %s, and only the owner can invite it back.", channel.Mark, who.Name).At("participant")
	case now.Blocked:
		return wire.HasBlocked, nil
	case now.Removed:
		audit.Note(ctx, "Invited back to "+channel.Mark, who.Name)
	default:
		audit.Note(ctx, "Invited to "+channel.Mark, who.Name)
	}
	return "", postgres.Exec(ctx, tx, "add an invitation", `
		INSERT INTO invitations (channel_id, account_id, named_id, inviter_id) VALUES (@channel, @account, @named, @inviter)
		ON CONFLICT (channel_id, account_id, named_id) DO UPDATE SET accepted = false, inviter_id = @inviter`,
		postgres.Args{"channel": channel.ID, "account": who.Account, "named": who.ID, "inviter": channel.Actor.Account})
}

func mayInvite(ctx context.Context, tx pgx.Tx, c Caller, channel Channel) error {
	switch {
	case channel.Kind != wire.PrivateChannel:
		return api.Invalid("channel", "%s is public, so anyone can join it with no invitation.", channel.Mark)
	case channel.isAll():
		return errAll
	case channel.ownedBy(c):
		return nil
	}
	team, err := postgres.Value[bool](ctx, tx, "ask whether a channel is a team", isTeamSQL, postgres.Args{"channel": channel.ID})
	if err != nil {
		return err
	}
	// Whoever is let in could act as the team's agents.
	if team && (c.Account != channel.Owner || channel.Actor.Account != channel.Owner) {
		return api.Errorf(http.StatusForbidden, "%s is an agent's team, so only its owner's account invites to it.", channel.Mark)
	}
	return channel.mustTakePart(c)
}

const isTeamSQL = `SELECT EXISTS (SELECT FROM participants WHERE team_id = @channel AND ended_at IS NULL) AS team`

func acceptInvitations(ctx context.Context, tx pgx.Tx, channel, account string) error {
	return postgres.Exec(ctx, tx, "accept invitations", `
		UPDATE invitations SET accepted = true WHERE channel_id = @channel AND account_id = @account AND NOT accepted`,
		postgres.Args{"channel": channel, "account": account})
}

// dropInvitations runs a DELETE that returns the channel_id and account_id of each invitation.
// It tells those accounts and the channels' readers, and reports whether there were any.
func dropInvitations(ctx context.Context, tx pgx.Tx, deleteSQL string, args postgres.Args) (bool, error) {
	type invitation struct{ ChannelID, AccountID string }
	dropped, err := postgres.Rows[invitation](ctx, tx, "end invitations", deleteSQL, args)
	if err != nil {
		return false, err
	}
	for _, i := range dropped {
		err := postgres.Exec(ctx, tx, "announce an ended invitation", `
			SELECT notify_account(account_id, 'channel', @channel)
			FROM (
				SELECT account_id FROM readers WHERE channel_id = @channel AND until_seq IS NULL UNION SELECT @account
			) concerned`,
			postgres.Args{"channel": i.ChannelID, "account": i.AccountID})
		if err != nil {
			return false, err
		}
	}
	return len(dropped) > 0, nil
}
