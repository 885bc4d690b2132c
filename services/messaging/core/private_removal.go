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

func (s *Service) withdraw(ctx context.Context, c Caller, in wire.InviteRequest) (wire.MemberAnswer, error) {
	return s.exclude(ctx, c, in, withdrawInvitation)
}

func (s *Service) removeFromPrivate(ctx context.Context, c Caller, in wire.InviteRequest) (wire.MemberAnswer, error) {
	return s.exclude(ctx, c, in, removeInvitee)
}

// exclusion keeps an account out of a locked private channel. It reports whether there was anything to do.
type exclusion func(context.Context, pgx.Tx, Channel, invitee) (changed bool, err error)

// exclude does either of the acts by which a private channel's owner keeps an account out.
func (s *Service) exclude(ctx context.Context, c Caller, in wire.InviteRequest, act exclusion) (out wire.MemberAnswer, err error) {
	out.ChannelAnswer, err = s.changeChannel(ctx, c, in.ChannelRequest, func(tx pgx.Tx, channel Channel) (bool, error) {
		if channel.Kind != wire.PrivateChannel {
			return false, api.Invalid("channel", "%s is public. Use remove_member.", channel.Mark)
		}
		if !channel.ownedBy(c) {
			return false, api.Errorf(http.StatusForbidden,
				"Only the owner of %s withdraws an invitation or removes an account.", channel.Mark)
		}
		who, err := findInvitee(ctx, tx, channel, in.Participant)
		if err != nil {
			return false, err
		}
		if who.Account == channel.Owner {
			return false, api.Invalid("participant", "A channel's owner cannot be removed from it.")
		}
		out.Handle = who.Name
		return act(ctx, tx, channel, who)
	})
	return out, err
}

func withdrawInvitation(ctx context.Context, tx pgx.Tx, channel Channel, who invitee) (bool, error) {
	invitation := postgres.Args{"channel": channel.ID, "account": who.Account, "named": who.ID}
	accepted, err := postgres.Value[bool](ctx, tx, "read an invitation", `
		SELECT accepted FROM invitations WHERE channel_id = @channel AND account_id = @account AND named_id = @named`, invitation)
	if err != nil {
		return false, postgres.IfMissing(err, nil)
	}
	if accepted {
		return false, wire.ErrStale.New("%s has accepted the invitation already. Remove it instead.", who.Name)
	}
	dropped, err := dropInvitations(ctx, tx, `
		DELETE FROM invitations WHERE channel_id = @channel AND account_id = @account AND named_id = @named
		RETURNING channel_id, account_id`, invitation)
	if err != nil {
		return false, err
	}
	if dropped {
		audit.Note(ctx, "Withdrew an invitation to "+channel.Mark, who.Name)
	}
	return dropped, nil
}

// removeInvitee also ends the unanswered invitations that the account sent. Of one that was never in, it withdraws the invitation.
func removeInvitee(ctx context.Context, tx pgx.Tx, channel Channel, who invitee) (bool, error) {
	reader := postgres.Args{"channel": channel.ID, "account": who.Account}
	removedAlready, err := postgres.Value[bool](ctx, tx, "read how an account stands", `
		SELECT removed FROM readers WHERE channel_id = @channel AND account_id = @account`, reader)
	if postgres.Missing(err) {
		return withdrawInvitation(ctx, tx, channel, who)
	}
	if err != nil {
		return false, err
	}
	dropped, err := dropInvitations(ctx, tx, `
		DELETE FROM invitations WHERE channel_id = @channel AND (account_id = @account OR inviter_id = @account AND NOT accepted)
		RETURNING channel_id, account_id`, reader)
	if err != nil {
		return false, err
	}
	if removedAlready && !dropped {
		return false, nil
	}
	if _, err := RemoveAccount(ctx, tx, channel.ID, who.Account); err != nil {
		return false, err
	}
	audit.Note(ctx, "Removed from "+channel.Mark, who.Name)
	// An account that had left by itself is kept out too.
	return true, postgres.Exec(ctx, tx, "keep an account out", `
		UPDATE readers SET removed = true WHERE channel_id = @channel AND account_id = @account`, reader)
}
