package messaging

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// outsideSQL is true of an invitation i whose account is not in the channel.
	outsideSQL = `NOT EXISTS (SELECT FROM readers r WHERE r.channel_id = i.channel_id AND r.account_id = i.account_id AND r.until_seq IS NULL)`
	// pendingSQL is true of an invitation i that waits for its account's answer.
	pendingSQL = `NOT i.accepted AND ` + outsideSQL
)

// invitee is an account under the name by which a channel's members know it: its own handle, or that of a global agent whose
// owner is a secret. Each name has an invitation of its own, so that the answer to one tells nothing of who owns the other.
type invitee struct {
	id, account, name string
	secret            bool
}

// findInvitee finds whom a name stands for in a channel. One that is invited there is found even if it has since been deleted.
func findInvitee(ctx context.Context, tx pgx.Tx, p place, name string) (invitee, error) {
	var who invitee
	err := tx.QueryRow(ctx, `
		SELECT n.id, n.account_id, n.name, n.kind <> 'human' FROM invitations i JOIN participants n ON n.id = i.named_id
		WHERE i.channel_id = $1 AND $2 IN (n.id, lower(n.name)) ORDER BY n.id = $2 DESC LIMIT 1`,
		p.ID, parseAddress(name).key).Scan(&who.id, &who.account, &who.name, &who.secret)
	if !errors.Is(err, pgx.ErrNoRows) {
		return who, err
	}
	return findNewInvitee(ctx, tx, p, name)
}

// findNewInvitee finds whom a name stands for now.
func findNewInvitee(ctx context.Context, tx pgx.Tx, p place, name string) (invitee, error) {
	named, err := findAccountOf(ctx, tx, p.actor, "participant", name)
	switch {
	case err != nil:
		return invitee{}, err
	case named.kind == wire.Guest:
		return invitee{}, api.Invalid("participant", "A guest has only its one conversation.")
	case !named.namesOwner && named.account != p.actor.account:
		return invitee{id: named.id, account: named.account, name: named.handle, secret: true}, nil
	}
	who := invitee{account: named.account}
	err = tx.QueryRow(ctx, `SELECT id, name FROM participants WHERE account_id = $1 AND kind = 'human'`, who.account).Scan(&who.id, &who.name)
	return who, err
}

func (s *Service) invite(ctx context.Context, c caller, in wire.InviteRequest) (out wire.InviteAnswer, err error) {
	out.ChannelAnswer, err = s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) (bool, error) {
		if err := mayInvite(ctx, tx, c, p); err != nil {
			return false, err
		}
		who, err := findNewInvitee(ctx, tx, p, in.Participant)
		if err != nil {
			return false, err
		}
		out.Handle = who.name
		out.Because, err = addInvitation(ctx, tx, c, p, who)
		return out.Because == "", err
	})
	return out, err
}

// addInvitation invites an account, or says why there is no need or no use.
func addInvitation(ctx context.Context, tx pgx.Tx, c caller, p place, who invitee) (wire.NotInvited, error) {
	var member, invited, blocked, putOut bool
	err := tx.QueryRow(ctx, `
		SELECT CASE WHEN $4 THEN EXISTS (SELECT FROM members WHERE channel_id = $1 AND participant_id = $3)
				ELSE EXISTS (SELECT FROM readers WHERE channel_id = $1 AND account_id = $2 AND until_seq IS NULL) END,
			EXISTS (SELECT FROM invitations WHERE channel_id = $1 AND account_id = $2 AND named_id = $3 AND NOT accepted),
			EXISTS (SELECT FROM blocks WHERE account_id = $2 AND blocked_id = $5),
			EXISTS (SELECT FROM readers WHERE channel_id = $1 AND account_id = $2 AND put_out)`,
		p.ID, who.account, who.id, who.secret, p.actor.account).Scan(&member, &invited, &blocked, &putOut)
	switch {
	case err != nil:
		return "", fmt.Errorf("reading how the invited account stands: %w", err)
	case who.account == p.actor.account:
		return wire.IsOwnAccount, nil
	case member:
		return wire.IsMember, nil
	case invited:
		return wire.IsInvited, nil
	case putOut && !p.ownedBy(c):
		return "", api.Errorf(http.StatusForbidden,
			"The owner of %s removed %s, and only the owner can invite it back.", p.Mark, who.name).At("participant")
	case blocked:
		return wire.HasBlocked, nil
	case putOut:
		audit.Note(ctx, "Invited back to "+p.Mark, who.name)
	default:
		audit.Note(ctx, "Invited to "+p.Mark, who.name)
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO invitations (channel_id, account_id, named_id, inviter_id) VALUES ($1, $2, $3, $4)
		ON CONFLICT (channel_id, account_id, named_id) DO UPDATE SET accepted = false, inviter_id = $4`,
		p.ID, who.account, who.id, p.actor.account)
	return "", err
}

// isTeamSQL is true when the channel $1 is an agent's team.
const isTeamSQL = `EXISTS (SELECT FROM participants WHERE team_id = $1 AND ended_at IS NULL)`

func mayInvite(ctx context.Context, tx pgx.Tx, c caller, p place) error {
	switch {
	case p.Kind != wire.PrivateChannel:
		return api.Invalid("channel", "%s is public, so anyone can join it with no invitation.", p.Mark)
	case p.isAll():
		return errAll
	case p.ownedBy(c):
		return nil
	}
	var isTeam bool
	if err := tx.QueryRow(ctx, `SELECT `+isTeamSQL, p.ID).Scan(&isTeam); err != nil {
		return fmt.Errorf("asking whether the channel is a team: %w", err)
	}
	// Whoever is let in could act as the team's agents.
	if isTeam && (c.Account != p.owner || p.actor.account != p.owner) {
		return api.Errorf(http.StatusForbidden, "%s is an agent's team, so only its owner's account invites to it.", p.Mark)
	}
	return p.mustTakePart(c)
}

func acceptInvitations(ctx context.Context, tx pgx.Tx, channel, account string) error {
	_, err := tx.Exec(ctx, `
		UPDATE invitations SET accepted = true WHERE channel_id = $1 AND account_id = $2 AND NOT accepted`, channel, account)
	return err
}

// dropInvitations ends those that match a condition, tells their accounts, and reports whether there were any.
func dropInvitations(ctx context.Context, db postgres.DB, condition string, args ...any) (bool, error) {
	dropped, err := db.Exec(ctx, `
		DELETE FROM invitations WHERE `+condition+` RETURNING `+tellAccountSQL("account_id", wire.EventChannel, "channel_id")+`, (
			SELECT count(`+tellAccountSQL("r.account_id", wire.EventChannel, "r.channel_id")+`)
			FROM readers r WHERE r.channel_id = invitations.channel_id AND r.until_seq IS NULL)`, args...)
	if err != nil {
		return false, fmt.Errorf("ending invitations: %w", err)
	}
	return dropped.RowsAffected() > 0, nil
}
