package messaging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const maxReason = 200

// moderate runs a moderator's act with the channel locked, unless a colleague has decided the case since it was seen.
func (s *Service) moderate(ctx context.Context, c caller, in wire.ChannelRequest, seen wire.Seen, act func(pgx.Tx, place) error) error {
	return s.inPlace(ctx, c.orOwner(), in, func(tx pgx.Tx, p place) error {
		if err := p.mustBePublic(); err != nil {
			return err
		}
		may := p.creator || p.moderator
		if !may && c.signedIn() {
			err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM moderators WHERE channel_id = $1 AND account_id = $2)`, p.ID, c.Account).Scan(&may)
			if err != nil {
				return err
			}
		}
		if !may {
			return api.Errorf(http.StatusForbidden, "Only the owner, the creator and the moderators of %s may do that.", p.Mark)
		}
		if err := mustBeCurrent(ctx, tx, c, p, seen); err != nil {
			return err
		}
		if err := act(tx, p); err != nil {
			return err
		}
		return tellModerators(ctx, tx, p.ID)
	})
}

func (s *Service) removeMessage(ctx context.Context, c caller, in wire.RemoveMessageRequest) (out wire.MessageRemoved, err error) {
	if err := check.RequiredLine("reason", &in.Reason, maxReason); err != nil {
		return out, err
	}
	err = s.moderate(ctx, c, in.ChannelRequest, in.Seen, func(tx pgx.Tx, p place) error {
		m, sender, err := findSaid(ctx, tx, p, in.Message)
		out.Message = m
		out.Message.Text, out.Message.Removed = wire.RemovedText, true
		if err != nil || m.Removed {
			return err
		}
		if err := erase(ctx, tx, m); err != nil {
			return err
		}
		if err := decide(ctx, tx, p, wire.Decision{Act: wire.RemovedMessage, Reason: in.Reason}, `message_id = $1`, m.ID); err != nil {
			return err
		}
		audit.Note(ctx, "Removed a message", sender.handle+" in "+p.Mark)
		return notice(ctx, tx, p, "A message from %s was removed by moderation: %s", sender.handle, in.Reason)
	})
	return out, err
}

func (s *Service) removeMember(ctx context.Context, c caller, in wire.RemoveMemberRequest) (out wire.MemberRemoved, err error) {
	out.Until, err = check.Time("until", in.Until)
	if err = cmp.Or(err, check.RequiredLine("reason", &in.Reason, maxReason)); err != nil {
		return out, err
	}
	out.Lifted = out.Until != nil && !out.Until.After(time.Now())
	err = s.moderate(ctx, c, in.ChannelRequest, in.Seen, func(tx pgx.Tx, p place) error {
		named, err := findParty(ctx, tx, "participant", in.Participant)
		if err != nil {
			return err
		}
		if !removable(named.account, p.owner, c) {
			return api.Errorf(http.StatusForbidden, "Neither the owner of %s nor your own account can be removed from it.", p.Mark).At("participant")
		}
		_, err = tx.Exec(ctx, `INSERT INTO removals (channel_id, account_id, actor_id, reason, until) VALUES ($1, $2, $3, $4, $5)`,
			p.ID, named.account, p.actor.id, in.Reason, out.Until)
		if err != nil {
			return err
		}
		decision := wire.Decision{Act: wire.LiftedRemoval, Reason: in.Reason}
		if !out.Lifted {
			decision.Act, decision.Until = wire.RemovedAccount, out.Until
			if out.Removed, err = putOut(ctx, tx, p, named, decision); err != nil {
				return err
			}
		}
		audit.Note(ctx, map[bool]string{false: "Removed an account", true: "Lifted a removal"}[out.Lifted], named.handle+" in "+p.Mark)
		// Every case of the account's takes the decision, so that none of them can undo it unseen.
		return decide(ctx, tx, p, decision, `sender_account = $1`, named.account)
	})
	return out, err
}

func removable(account, channelOwner string, c caller) bool {
	return account != channelOwner && account != c.Account
}

// putOut posts the notice first, so that it is the last thing that the removed account can read.
func putOut(ctx context.Context, tx pgx.Tx, p place, named party, d wire.Decision) (int, error) {
	present, err := countMembers(ctx, tx, p.ID, named.account)
	if err != nil || present == 0 {
		return 0, err
	}
	if err := notice(ctx, tx, p, "%s was removed from %s %s: %s", named.handle, p.Mark, span(d.Until), d.Reason); err != nil {
		return 0, err
	}
	return dropMembers(ctx, tx, []string{p.ID}, named.account, "")
}

func countMembers(ctx context.Context, db postgres.DB, channel, account string) (n int, err error) {
	err = db.QueryRow(ctx, `SELECT count(*) FROM members WHERE channel_id = $1 AND account_id = $2`, channel, account).Scan(&n)
	return n, err
}

func notice(ctx context.Context, tx pgx.Tx, p place, format string, args ...any) error {
	_, err := post(ctx, tx, draft{channel: p.ID, sender: p.actor, kind: wire.System, text: fmt.Sprintf(format, args...)})
	return err
}

// presentRemoval returns nil when nothing bars the account from the channel.
func presentRemoval(ctx context.Context, db postgres.DB, channel, account string) (*wire.Removal, error) {
	var removal wire.Removal
	err := db.QueryRow(ctx, `
		SELECT reason, until FROM (SELECT * FROM removals WHERE channel_id = $1 AND account_id = $2 ORDER BY id DESC LIMIT 1) latest
		WHERE until IS NULL OR until > now()`, channel, account).Scan(&removal.Reason, &removal.Until)
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	return &removal, nil
}
