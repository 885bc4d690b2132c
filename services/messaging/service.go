// Package messaging implements the tzmesh protocol on PostgreSQL. It holds the schema and the MCP server,
// and puts the service together from packages that depend on each other in one direction:
//
//	moderation   reports, cases, removals and appeals
//	alerts       Web Push and webhooks
//	inbox        what needs a person
//	approvals    permission prompts that a person answers from the inbox
//	browse       lists, history, search and export, which change nothing
//	wake         the wake URL and the listening socket
//	  ↓
//	forget       erasing, deleting and retention, with quotation
//	  ↓
//	core         callers, participants, channels, and sending and reading
//	  ↓
//	search       the index of messages' words
//	space        quotas, and the disk's reserve
package messaging

import (
	"context"
	"embed"
	"net/http"
	"sync"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	shared "github.com/meshdeck/meshdeck/internal/plumbing/inbox"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/alerts"
	"github.com/meshdeck/meshdeck/services/messaging/approvals"
	"github.com/meshdeck/meshdeck/services/messaging/browse"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/forget"
	"github.com/meshdeck/meshdeck/services/messaging/inbox"
	"github.com/meshdeck/meshdeck/services/messaging/moderation"
	"github.com/meshdeck/meshdeck/services/messaging/wake"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "messaging", Migrations: migrations, MaxConns: 16, Library: alerts.JobTables{}}

// Config is what the service needs.
type Config struct {
	core.Config
	// WaitsPerAddress bounds one address's open wake URLs and sockets. Zero is the protocol's 1,000.
	WaitsPerAddress int
	// DescribeWork describes the inbox's items that come from projects.
	DescribeWork shared.Describer
	Alerts       alerts.Config
}

// Service answers the calls under wire.Prefix.
type Service struct {
	*core.Service
	Inbox     *inbox.Service
	Approvals *approvals.Service
	// Alerts needs Prepare before the service is mounted or run.
	Alerts *alerts.Service
	Forget *forget.Service
	wake   *wake.Server
}

// New returns the service. Its waits and streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	base := core.New(stopping, config.Config)
	browse.Serve(base)
	forgetting := forget.Serve(base)
	moderation.Serve(base, forgetting)
	items := inbox.Serve(base, config.DescribeWork)
	return &Service{
		Service:   base,
		Inbox:     items,
		Forget:    forgetting,
		Alerts:    alerts.Serve(base, items.Describe, config.Alerts),
		Approvals: approvals.Serve(stopping, base),
		wake:      wake.New(base, config.WaitsPerAddress),
	}
}

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { s.Service.Run(ctx) })
	work.Go(func() { s.Inbox.Run(ctx) })
	work.Go(func() { s.Approvals.Run(ctx) })
	work.Go(func() { s.Alerts.Run(ctx) })
	work.Go(func() { s.Forget.Run(ctx) })
	work.Wait()
}

// Mount adds the service's routes.
func (s *Service) Mount(mux *http.ServeMux) {
	mux.Handle(wire.Prefix, s.Router)
	mux.Handle(mcpPath, s.mcpHandler())
	mux.HandleFunc(core.WakePath, s.wake.ServeWakeURL)
	mux.HandleFunc(core.SocketPath, s.wake.ServeSocket)
}
