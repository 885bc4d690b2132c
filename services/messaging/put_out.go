package messaging

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
)

// exclusion keeps an account out of a locked private channel. It reports whether there was anything to do.
type exclusion func(context.Context, pgx.Tx, place, invitee) (changed bool, err error)

// exclude returns the call by which a private channel's owner keeps an account out.
func (s *Service) exclude(act exclusion) func(context.Context, caller, wire.InviteRequest) (wire.MemberAnswer, error) {
	return func(ctx context.Context, c caller, in wire.InviteRequest) (out wire.MemberAnswer, err error) {
		out.ChannelAnswer, err = s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) (bool, error) {
			if p.Kind != wire.PrivateChannel {
				return false, api.Invalid("channel", "%s is public. Use remove_member.", p.Mark)
			}
			if !p.ownedBy(c) {
				return false, api.Errorf(http.StatusForbidden, "Only the owner of %s withdraws an invitation or removes an account.", p.Mark)
			}
			who, err := findInvitee(ctx, tx, p, in.Participant)
			if err != nil {
				return false, err
			}
			if who.account == p.owner {
				return false, api.Invalid("participant", "A channel's owner cannot be removed from it.")
			}
			out.Handle = who.name
			return act(ctx, tx, p, who)
		})
		return out, err
	}
}

func withdrawInvitation(ctx context.Context, tx pgx.Tx, p place, who invitee) (bool, error) {
	const theirs = `channel_id = $1 AND account_id = $2 AND named_id = $3`
	var accepted bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM invitations WHERE `+theirs+` AND accepted)`, p.ID, who.account, who.id).Scan(&accepted)
	if err != nil {
		return false, fmt.Errorf("reading the invitation: %w", err)
	}
	if accepted {
		return false, wire.ErrStale.New("%s has accepted the invitation already. Remove it instead.", who.name)
	}
	dropped, err := dropInvitations(ctx, tx, theirs, p.ID, who.account, who.id)
	if dropped {
		audit.Note(ctx, "Withdrew an invitation to "+p.Mark, who.name)
	}
	return dropped, err
}

// putOutOfPrivate also ends the unanswered invitations that the account made. Of one that was never in, it withdraws the invitation.
func putOutOfPrivate(ctx context.Context, tx pgx.Tx, p place, who invitee) (bool, error) {
	var wasIn, wasOut bool
	err := tx.QueryRow(ctx, `SELECT count(*) > 0, coalesce(bool_or(put_out), false) FROM readers WHERE channel_id = $1 AND account_id = $2`,
		p.ID, who.account).Scan(&wasIn, &wasOut)
	if err != nil {
		return false, fmt.Errorf("reading how the account stands: %w", err)
	}
	if !wasIn {
		return withdrawInvitation(ctx, tx, p, who)
	}
	dropped, err := dropInvitations(ctx, tx, `channel_id = $1 AND (account_id = $2 OR inviter_id = $2 AND NOT accepted)`, p.ID, who.account)
	if err != nil || wasOut && !dropped {
		return false, err
	}
	if _, err := dropMembers(ctx, tx, []string{p.ID}, who.account, ""); err != nil {
		return false, err
	}
	audit.Note(ctx, "Removed from "+p.Mark, who.name)
	// An account that had left by itself is kept out too.
	_, err = tx.Exec(ctx, `UPDATE readers SET put_out = true WHERE channel_id = $1 AND account_id = $2`, p.ID, who.account)
	return true, err
}
