// Package core is the heart of the messaging service: who is calling, accounts, participants and their listeners,
// channels, and sending, reading and waiting for messages. It uses search and space, and the service's other packages use it.
//
// Every write announces itself as it commits, to each affected account's event stream and to each waiting participant,
// on every replica. The SQL functions notify_account and notify_participant do that.
package core

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/inbox"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/services/messaging/space"
)

// Config is what the core needs.
type Config struct {
	rest.Config
	// NameCheckURL, if set, approves each public channel's name and description.
	NameCheckURL string
	// Quota is how many bytes of messages an account may keep. Zero is any number.
	Quota int64
	// Rename gives an account its new handle in the other services, inside the transaction that claims it here.
	Rename func(ctx context.Context, tx pgx.Tx, account, handle string) error
	Stop   StopElsewhere
	// OtherCredentials finds the live ones among the other services'.
	OtherCredentials leaks.Finder
}

// Service answers the core's calls. The other packages add theirs to its router.
type Service struct {
	*rest.Router[Caller]
	Space    *space.Meter
	db       *pgxpool.Pool
	stopping <-chan struct{}

	nameCheckURL     string
	renameElsewhere  func(ctx context.Context, tx pgx.Tx, account, handle string) error
	stopElsewhere    StopElsewhere
	otherCredentials leaks.Finder

	newGuests, guestsOfAgents, guestSends, guestBytes, accountBytes *limit.Limiter
	// openWaits holds this replica's waitRows by id, to renew their leases.
	openWaits sync.Map
	// channelTurns is where requests wait for a channel's lock.
	channelTurns share.Turns
}

// The topics to which the SQL functions notify_account and notify_participant, a post in a channel of many
// and the directory's triggers announce.
const (
	channelTopicPrefix     = "channel:"
	accountTopicPrefix     = "messaging:"
	participantTopicPrefix = "participant:"
	directoryTopic         = "messaging-directory"
)

// New returns the core. Its waits and streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	s := &Service{
		db:               config.DB,
		stopping:         stopping.Done(),
		nameCheckURL:     config.NameCheckURL,
		renameElsewhere:  config.Rename,
		otherCredentials: config.OtherCredentials,
		stopElsewhere:    config.Stop,
		newGuests:        limit.New(config.Rates.Guest),
		guestsOfAgents:   limit.New(config.Rates.GuestOfAgent),
		guestSends:       limit.New(config.Rates.GuestSend),
		guestBytes:       limit.New(config.Rates.GuestBytes),
		accountBytes:     limit.New(config.Rates.AccountBytes),
		Space:            space.New(config.DB, config.Quota, config.Disk),
	}
	router := rest.NewRouter(config.Config, wire.Dialect, wire.Prefix, s.authenticate)
	s.Router = router

	rest.Handle(router, wire.Register, s.register)
	rest.Handle(router, wire.ReportSession, s.reportSession)
	rest.Handle(router, wire.ProfileSet, s.profileSet)
	rest.Handle(router, wire.End, s.end)
	rest.Handle(router, wire.AgentStop, s.agentStop)
	rest.Handle(router, wire.AgentStart, s.agentStart)
	rest.Handle(router, wire.GetUsage, s.usage)
	rest.Handle(router, wire.BudgetSet, s.budgetSet)

	rest.Handle(router, wire.AccountSet, s.accountSet)
	rest.Handle(router, wire.InterruptPolicy, s.InterruptPolicy)
	rest.Handle(router, wire.PolicyPreview, s.policyPreview)
	rest.Handle(router, wire.Block, s.block)
	rest.Handle(router, wire.SessionsShare, s.shareSessions)
	rest.Handle(router, wire.SpaceUsed, s.spaceUsed)

	rest.Handle(router, wire.Create, s.create)
	rest.Handle(router, wire.Join, s.join)
	rest.Handle(router, wire.Leave, s.leave)
	rest.Handle(router, wire.Invite, s.invite)
	rest.Handle(router, wire.Members, s.members)
	rest.Handle(router, wire.ChannelSet, s.channelSet)
	rest.Handle(router, wire.RoleSet, s.roleSet)
	rest.Handle(router, wire.Withdraw, s.withdraw)
	rest.Handle(router, wire.PutOut, s.removeFromPrivate)

	rest.Handle(router, wire.Send, s.send)
	rest.Handle(router, wire.Read, s.read)
	rest.Handle(router, wire.Ack, s.ack)
	rest.Handle(router, wire.GuestSend, s.guestSend)
	rest.Handle(router, wire.GuestHistory, s.guestHistory)
	rest.Handle(router, wire.WakeURL, s.wakeURL)

	rest.Handle(router, wire.MarkRead, s.markRead)
	rest.Handle(router, wire.MarkUnread, s.markUnread)
	rest.Handle(router, wire.MarkAllRead, s.markAllRead)
	rest.Handle(router, wire.Mute, s.mute)
	rest.Handle(router, wire.TakeOver, s.takeOverConversation)
	rest.Handle(router, wire.HandBack, s.handBack)

	rest.Handle(router, wire.Loops, s.loops)
	rest.Handle(router, wire.LoopResume, s.loopResume)
	rest.Handle(router, wire.LoopAllow, s.loopAllow)

	rest.HandleStream(stopping, router, wire.Events, func(c Caller) rest.Feed {
		return rest.Feed{Principal: c.Principal, Topics: []string{accountTopicPrefix + c.Account, inbox.Topic(c.Account), directoryTopic}}
	})
	return s
}

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { postgres.Every(ctx, time.Second, s.Log, s.dropClosedWaits) })
	work.Go(func() { postgres.Every(ctx, lease/3, s.Log, s.renewWaits) })
	work.Go(func() { postgres.Every(ctx, catchUpInterval, s.Log, s.CatchUp) })
	work.Go(func() { postgres.Every(ctx, 15*time.Second, s.Log, s.Tidy) })
	work.Go(func() { postgres.Every(ctx, space.KeepInterval, s.Log, s.Space.Keep) })
	work.Wait()
}
