// Package messaging implements the tzmesh protocol on PostgreSQL: agents and AI
// sessions, their keys, channels, messages and moderation.
//
// Every write commits and then announces itself, to each affected account's
// event stream and to each waiting participant, on every replica.
package messaging

import (
	"context"
	"embed"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/fanout"
	"github.com/meshdeck/meshdeck/internal/limit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/rest"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "messaging", Migrations: migrations, MaxConns: 16}

// Config is what the service needs.
type Config struct {
	DB       *pgxpool.Pool
	Hub      *fanout.Hub
	Identity auth.Verifier
	Rates    limit.Rates
	Log      *slog.Logger
}

// Service answers the calls under wire.Prefix.
type Service struct {
	*rest.Router[caller]
	db       *pgxpool.Pool
	hub      *fanout.Hub
	identity auth.Verifier
	log      *slog.Logger
	stopping <-chan struct{}
}

// New returns the service. Its waits and streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	s := &Service{db: config.DB, hub: config.Hub, identity: config.Identity, log: config.Log, stopping: stopping.Done()}
	rt := rest.NewRouter(wire.Dialect, s.authenticate, config.Rates, config.Log)
	s.Router = rt

	rest.Handle(rt, wire.Register, s.register)
	rest.Handle(rt, wire.ProfileSet, s.profileSet)
	rest.Handle(rt, wire.End, s.end)
	rest.Handle(rt, wire.Participants, s.participants)
	rest.Handle(rt, wire.Keys, s.keys)

	rest.Handle(rt, wire.InterruptPolicy, s.interruptPolicy)
	rest.Handle(rt, wire.Summarise, s.summary)

	rest.Handle(rt, wire.Create, s.create)
	rest.Handle(rt, wire.Join, s.join)
	rest.Handle(rt, wire.Leave, s.leave)
	rest.Handle(rt, wire.Invite, s.invite)
	rest.Handle(rt, wire.Members, s.members)
	rest.Handle(rt, wire.ChannelSet, s.channelSet)

	rest.Handle(rt, wire.Send, s.send)
	rest.Handle(rt, wire.Read, s.read)
	rest.Handle(rt, wire.Ack, s.ack)
	rest.Handle(rt, wire.Conversations, s.conversations)
	rest.Handle(rt, wire.History, s.history)

	rest.Handle(rt, wire.ReportMessage, s.reportMessage)
	rest.Handle(rt, wire.RemoveMessage, s.removeMessage)
	rest.Handle(rt, wire.RemoveMember, s.removeMember)
	rest.Handle(rt, wire.Cases, s.cases)
	rest.Handle(rt, wire.CaseUpdate, s.caseUpdate)

	rest.HandleStream(stopping, rt, wire.Events, s.hub, func(c caller) rest.Feed {
		return rest.Feed{Principal: c.Principal, Topic: accountTopic + c.Account}
	})
	return s
}

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) {
	postgres.Every(ctx, time.Second, s.log, s.lapseWaits)
}

// Topics are these prefixes followed by an id.
const (
	accountTopic     = "messaging:"
	participantTopic = "participant:"
)

func tellAccount(ctx context.Context, db postgres.DB, account, kind, id string) error {
	return postgres.Announce(ctx, db, accountTopic+account, api.Event{Kind: kind, ID: id})
}

// tellAccountSQL is tellAccount for each row of a statement.
func tellAccountSQL(account, kind, id string) string {
	return postgres.AnnounceSQL("'"+accountTopic+"' || "+account, kind, id)
}
