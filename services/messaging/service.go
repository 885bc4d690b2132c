// Package messaging implements the tzmesh protocol on PostgreSQL: agents and AI
// sessions, their keys, channels, messages and moderation.
//
// Every write commits and then announces itself, to each affected account's
// event stream and to each waiting participant, on every replica.
package messaging

import (
	"cmp"
	"context"
	"embed"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "messaging", Migrations: migrations, MaxConns: 16}

// Config is what the service needs.
type Config struct {
	rest.Config
	// NameCheckURL, if set, approves each public channel's name and description.
	NameCheckURL string
	// WaitsPerAddress bounds one address's open wake URLs and sockets. Zero is the protocol's 1,000.
	WaitsPerAddress int
	// Rename gives an account its new handle in the other services, inside the transaction that claims it here.
	Rename func(ctx context.Context, tx pgx.Tx, account, handle string) error
}

// Service answers the calls under wire.Prefix.
type Service struct {
	*rest.Router[caller]
	db       *pgxpool.Pool
	stopping <-chan struct{}

	nameCheckURL          string
	renameElsewhere       func(ctx context.Context, tx pgx.Tx, account, handle string) error
	waits                 openWaits
	holds                 holds
	newGuests, guestSends *limit.Limiter
}

// New returns the service. Its waits and streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	s := &Service{
		db: config.DB, stopping: stopping.Done(), nameCheckURL: config.NameCheckURL, renameElsewhere: config.Rename,
		holds:     holds{limit: cmp.Or(config.WaitsPerAddress, 1000)},
		newGuests: limit.New(config.Rates.Guest), guestSends: limit.New(config.Rates.GuestSend),
	}
	rt := rest.NewRouter(config.Config, wire.Dialect, wire.Prefix, s.authenticate)
	s.Router = rt

	rest.Handle(rt, wire.Register, s.register)
	rest.Handle(rt, wire.ProfileSet, s.profileSet)
	rest.Handle(rt, wire.End, s.end)
	rest.Handle(rt, wire.Participants, s.participants)
	rest.Handle(rt, wire.Keys, s.keys)
	rest.Handle(rt, wire.AgentStop, s.pause(true))
	rest.Handle(rt, wire.AgentStart, s.pause(false))

	rest.Handle(rt, wire.InterruptPolicy, s.interruptPolicy)
	rest.Handle(rt, wire.AccountSet, s.accountSet)
	rest.Handle(rt, wire.Summarise, s.summary)
	rest.Handle(rt, wire.Activity, s.activity)
	rest.Handle(rt, wire.PolicyPreview, s.policyPreview)
	rest.Handle(rt, wire.Block, s.block)
	rest.Handle(rt, wire.Directory, s.directory)
	rest.Handle(rt, wire.Lookup, s.lookup)
	rest.HandleLarge(rt, wire.Export, s.export)
	rest.Handle(rt, wire.Audit, func(ctx context.Context, c caller, in api.AuditRequest) (api.AuditLog, error) {
		return audit.Read(ctx, s.db, c.Account, in)
	})

	rest.Handle(rt, wire.Create, s.create)
	rest.Handle(rt, wire.Join, s.join)
	rest.Handle(rt, wire.Leave, s.leave)
	rest.Handle(rt, wire.Invite, s.invite)
	rest.Handle(rt, wire.Members, s.members)
	rest.Handle(rt, wire.ChannelSet, s.channelSet)
	rest.Handle(rt, wire.Channels, s.channels)
	rest.Handle(rt, wire.RoleSet, s.roleSet)
	rest.Handle(rt, wire.Withdraw, s.exclude(withdrawInvitation))
	rest.Handle(rt, wire.PutOut, s.exclude(putOutOfPrivate))

	rest.Handle(rt, wire.Send, s.send)
	rest.Handle(rt, wire.Read, s.read)
	rest.Handle(rt, wire.Ack, s.ack)
	rest.Handle(rt, wire.GuestSend, s.guest)
	rest.Handle(rt, wire.WakeURL, s.wakeURL)
	rest.Handle(rt, wire.Conversations, s.conversations)
	rest.Handle(rt, wire.History, s.history)
	rest.Handle(rt, wire.Search, s.search)

	s.serveModeration()

	rest.HandleStream(stopping, rt, wire.Events, func(c caller) rest.Feed {
		return rest.Feed{Principal: c.Principal, Topic: accountTopic + c.Account, Shared: directoryTopic}
	})
	return s
}

// Mount adds the service's routes.
func (s *Service) Mount(mux *http.ServeMux) {
	mux.Handle(wire.Prefix, s.Router)
	mux.Handle(mcpPath, s.mcpHandler())
	mux.HandleFunc(wakePath, s.serveWake)
	mux.HandleFunc(socketPath, s.serveSocket)
}

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { postgres.Every(ctx, time.Second, s.Log, s.lapseWaits) })
	chores.Go(func() { postgres.Every(ctx, lease/3, s.Log, s.renewWaits) })
	chores.Go(func() { postgres.Every(ctx, digestGap, s.Log, s.Digest) })
	postgres.Every(ctx, 15*time.Second, s.Log, s.Tidy)
	chores.Wait()
}

// Topics are these prefixes followed by an id.
const (
	accountTopic     = "messaging:"
	participantTopic = "participant:"
)

// directoryTopic is every account's. Triggers announce to it.
const directoryTopic = "messaging-directory"

// tellParticipantSQL has a participant's open waits look again. A sync also has them check their credentials.
func tellParticipantSQL(participant, kind string) string {
	return postgres.AnnounceSQL("'"+participantTopic+"' || "+participant, kind, "''")
}

// tellAccountSQL announces a change to an account's event streams, for each row of a statement.
func tellAccountSQL(account, kind, id string) string {
	return postgres.AnnounceSQL("'"+accountTopic+"' || "+account, kind, id)
}
