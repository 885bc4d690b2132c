// Package moderation keeps order in public channels: reports and the cases that they open, moderators' decisions,
// removals of messages and accounts, and appeals.
//
// Two rules run through it, each written once. The SQL function hidden_from keeps a case from the account that it is about.
// The type subject keeps a private agent from being tied to its account.
package moderation

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/forget"
)

const (
	casePrefix    = "case_"
	removalPrefix = "rm_"
)

// endOfTime starts a list that runs newest first.
var endOfTime = check.Latest

type service struct {
	core   *core.Service
	db     *pgxpool.Pool
	forget *forget.Service
}

// Serve adds the calls to the core's router.
func Serve(base *core.Service, forgetting *forget.Service) {
	s, router := &service{core: base, db: base.DB, forget: forgetting}, base.Router
	rest.Handle(router, wire.ReportMessage, s.reportMessage)
	rest.Handle(router, wire.RemoveMessage, s.removeMessage)
	rest.Handle(router, wire.RemoveFlood, s.removeFlood)
	rest.Handle(router, wire.RemoveMember, s.removeMember)
	rest.Handle(router, wire.Removals, s.removals)
	rest.Handle(router, wire.AppealRemoval, s.appeal)
	rest.Handle(router, wire.Cases, s.cases)
	rest.Handle(router, wire.CaseUpdate, s.caseUpdate)
	rest.Handle(router, wire.GetDossier, s.dossier)
	rest.Handle(router, wire.Decisions, s.decisions)
	rest.Handle(router, wire.Workload, s.workload)
	rest.Handle(router, wire.SavedReasons, s.savedReasons)
}

// moderating is a moderator at work in one channel, whose lock puts all acts on its cases in one order.
type moderating struct {
	tx pgx.Tx
	// viewer is the moderator's account.
	viewer  string
	channel core.Channel
}

// moderate runs a moderator's act with the channel locked.
func moderate[Out any](
	ctx context.Context, s *service, c core.Caller, in wire.ChannelRequest, act func(moderating) (Out, error),
) (Out, error) {
	return core.WithChannelLocked(ctx, s.core, c.OrOwner(), in, func(tx pgx.Tx, channel core.Channel) (Out, error) {
		if err := mustModerate(ctx, tx, c, channel); err != nil {
			var none Out
			return none, err
		}
		return act(moderating{tx: tx, viewer: c.Account, channel: channel})
	})
}

// mustModerate admits a member with the role, and the sign-in of an account that owns the channel or has such a member.
func mustModerate(ctx context.Context, db postgres.DB, c core.Caller, channel core.Channel) error {
	if err := mustBePublic(channel); err != nil {
		return err
	}
	if channel.Creator || channel.Moderator {
		return nil
	}
	refusal := api.Errorf(http.StatusForbidden, "Only the owner, the creator and the moderators of %s may do that.", channel.Mark)
	if !c.SignedIn() {
		return refusal
	}
	moderates, err := postgres.Value[bool](ctx, db, "ask whether an account moderates", `
		SELECT EXISTS (SELECT FROM moderators WHERE account_id = @account AND channel_id = @channel)`,
		postgres.Args{"account": c.Account, "channel": channel.ID})
	if err != nil {
		return err
	}
	if !moderates {
		return refusal
	}
	return nil
}

func mustBePublic(channel core.Channel) error {
	if channel.Kind != wire.PublicChannel {
		return api.Invalid("channel", "Only a public channel is moderated, and %s is not one.", channel.Label())
	}
	return nil
}

// moderatedChannels is the channels that an account moderates.
type moderatedChannels struct {
	// Chosen are the ids of those that a filter chose, and Marks are of them all.
	Chosen, Marks []string
}

// findModerated chooses all of the account's channels, or the one named. A name that is not among them chooses none.
func findModerated(ctx context.Context, db postgres.DB, account, channel string) (moderatedChannels, error) {
	return postgres.Row[moderatedChannels](ctx, db, "list moderated channels", `
		SELECT coalesce(array_agg(id) FILTER (WHERE @name IN ('', id, lower(mark), lower(name))), '{}') AS chosen,
			array_agg(mark ORDER BY lower(mark)) AS marks
		FROM channels WHERE id = ANY (ARRAY(SELECT channel_id FROM moderators WHERE account_id = @account))`,
		postgres.Args{"account": account, "name": core.NameKey(channel)})
}

// notifyOfCase announces a change to a case's moderators. Even the moment of a report would hint at its reporter,
// so the account that the case is hidden from hears nothing.
func notifyOfCase(ctx context.Context, tx pgx.Tx, channel, id string) error {
	return postgres.Exec(ctx, tx, "announce a case", `
		SELECT notify_account(m.account_id, 'case', @channel) FROM cases k, moderators m
		WHERE k.id = @id AND m.channel_id = @channel AND NOT hidden_from(k, m.account_id)`,
		postgres.Args{"channel": channel, "id": id})
}

// notifyOfAct announces what an account is meant to know of, to that account and to the channel's moderators.
func notifyOfAct(ctx context.Context, tx pgx.Tx, channel, account string) error {
	return postgres.Exec(ctx, tx, "announce a moderator's act", `
		SELECT notify_account(account_id, 'case', @channel)
		FROM (SELECT account_id FROM moderators WHERE channel_id = @channel UNION SELECT @account) concerned`,
		postgres.Args{"channel": channel, "account": account})
}
