// Package browse answers the calls that only look: an account's lists and counts, history, search, the directory and export.
package browse

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// endOfTime starts a list that runs newest first.
var endOfTime = check.Latest

type service struct {
	core     *core.Service
	db       *pgxpool.Pool
	searches share.Turns
}

// Serve adds the calls to the core's router.
func Serve(base *core.Service) {
	s, router := &service{core: base, db: base.DB}, base.Router
	rest.Handle(router, wire.Summarise, s.summary)
	rest.Handle(router, wire.Activity, s.activity)
	rest.Handle(router, wire.Traffic, s.traffic)
	rest.Handle(router, wire.Participants, s.participants)
	rest.Handle(router, wire.Keys, s.keys)
	rest.Handle(router, wire.Channels, s.channels)
	rest.Handle(router, wire.Conversations, s.conversations)
	rest.Handle(router, wire.History, s.history)
	rest.Handle(router, wire.Search, s.search)
	rest.Handle(router, wire.Names, s.names)
	rest.Handle(router, wire.Teammates, s.teammates)
	rest.Handle(router, wire.Reach, s.reach)
	rest.Handle(router, wire.SharedAgents, s.sharedAgents)
	rest.Handle(router, wire.SharedConversations, s.sharedConversations)
	rest.Handle(router, wire.SharedHistory, s.sharedHistory)
	rest.Handle(router, wire.Directory, s.directory)
	rest.Handle(router, wire.Lookup, s.lookup)
	rest.Handle(router, wire.Audit, s.audit)
	rest.HandleLarge(router, wire.Export, s.export)
}

func (s *service) audit(ctx context.Context, c core.Caller, in api.AuditRequest) (api.AuditLog, error) {
	return audit.Read(ctx, s.db, c.Account, in)
}
