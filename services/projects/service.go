// Package projects implements the Mesh protocol on PostgreSQL: briefs, tickets, sprints, and the agents that work on them.
package projects

import (
	"context"
	"embed"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "projects", Migrations: migrations, MaxConns: 6}

const sweepGap = 15 * time.Second

// Config is what the service needs.
type Config struct {
	rest.Config
	Accounts Accounts
	// InviteNewcomers lets an invitation make an account.
	InviteNewcomers bool
}

// Service answers the calls under wire.Prefix, and at wire.MCPPath.
type Service struct {
	*rest.Router[caller]
	accounts  Accounts
	newcomers bool
}

// New returns the service. Its streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	s := &Service{accounts: config.Accounts, newcomers: config.InviteNewcomers}
	s.Router = rest.NewRouter(config.Config, wire.Dialect, wire.Prefix, s.authenticate)
	s.serveWork()
	s.serveManagement()

	rest.Handle(s.Router, wire.List, s.list)
	rest.Handle(s.Router, wire.Create, s.create)
	rest.Handle(s.Router, wire.Find, s.find)
	rest.Handle(s.Router, wire.ReadInvite, s.readInvitation)
	rest.Handle(s.Router, wire.Join, s.join)
	rest.Handle(s.Router, wire.Connect, s.connect)
	rest.Handle(s.Router, wire.Audit, func(ctx context.Context, c caller, in api.AuditRequest) (api.AuditLog, error) {
		return audit.Read(ctx, s.DB, c.Account, in)
	})
	rest.HandleStream(stopping, s.Router, wire.Events, func(c caller) rest.Feed {
		return rest.Feed{Principal: c.Principal, Topic: accountTopic + c.Account}
	})
	return s
}

// serveWork serves the protocol's own calls.
func (s *Service) serveWork() {
	read(s, wire.GetContext, (*visit).context)
	read(s, wire.GetBoard, (*visit).board)
	read(s, wire.Search, (*visit).search)
	read(s, wire.GetTicket, (*visit).getTicket)
	read(s, wire.Sprints, (*visit).sprints)

	tickets, sprints := need{scope: wire.WriteTicket}, need{scope: wire.WriteSprint}
	write(s, wire.PatchBrief, need{}, (*visit).patchBrief)
	write(s, wire.CreateTicket, tickets, (*visit).createTicket)
	write(s, wire.CreateBatch, tickets, (*visit).createBatch)
	write(s, wire.UpdateTicket, tickets, (*visit).updateTicket)
	write(s, wire.Acknowledge, tickets, (*visit).acknowledge)
	write(s, wire.CreateSprint, sprints, (*visit).createSprint)
	write(s, wire.AssignSprint, sprints, (*visit).assignSprint)
	write(s, wire.Begin, need{scope: wire.WriteTicket, agent: true, generator: true}, (*visit).begin)
	write(s, wire.AddEntry, need{scope: wire.WriteLedger, agent: true, quiet: true}, (*visit).addEntry)
	write(s, wire.HandOff, need{scope: wire.WriteHandoff, agent: true, generator: true}, (*visit).handOff)
}

// serveManagement serves the calls that only people make.
func (s *Service) serveManagement() {
	read(s, wire.Show, (*visit).show)
	read(s, wire.GetOverview, (*visit).overview)
	read(s, wire.GetColumns, (*visit).columns)
	read(s, wire.Versions, (*visit).versions)
	read(s, wire.GetVersion, (*visit).version)
	read(s, wire.GetBurndown, (*visit).burndown)
	read(s, wire.GetRecord, (*visit).record)
	read(s, wire.Ledger, (*visit).ledger)
	read(s, wire.Claims, (*visit).claims)
	read(s, wire.Agents, (*visit).agents)
	read(s, wire.Members, (*visit).members)

	member, lead := need{scope: wire.WriteTicket}, need{lead: true}
	write(s, wire.EditTicket, member, (*visit).editTicket)
	write(s, wire.Review, member, (*visit).review)
	write(s, wire.AddComment, member, (*visit).addComment)
	write(s, wire.AddNote, member, (*visit).addNote)
	write(s, wire.ReleaseClaim, member, (*visit).releaseClaim)
	write(s, wire.EditSprint, member, (*visit).editSprint)
	write(s, wire.StartSprint, member, (*visit).startSprint)
	write(s, wire.CloseSprint, member, (*visit).closeSprint)

	write(s, wire.Configure, lead, (*visit).configure)
	write(s, wire.ConfirmBrief, lead, (*visit).confirmBrief)
	write(s, wire.Pair, lead, (*visit).pair)
	write(s, wire.Reinstate, lead, (*visit).reinstate)
	write(s, wire.SetRole, lead, (*visit).setRole)
	write(s, wire.Invite, lead, (*visit).invite)
	write(s, wire.EndInvitation, lead, (*visit).endInvitation)

	// A lead does these to anyone, and anyone to themselves or their own agents.
	write(s, wire.Suspend, need{}, (*visit).suspendAgent)
	write(s, wire.EndAgent, need{}, (*visit).endAgent)
	write(s, wire.RemoveMember, need{}, (*visit).removeMember)
}

// Mount adds the service's routes.
func (s *Service) Mount(mux *http.ServeMux) {
	mux.Handle(wire.Prefix, s.Router)
	mux.Handle(wire.MCPPath, s.mcpHandler())
	mux.Handle("GET "+newcomerPath+"{code}", s.newcomerPage())
	mux.Handle("POST "+newcomerPath+"{code}", s.newcomerPage())
}

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) { postgres.Every(ctx, sweepGap, s.Log, s.sweep) }

// sweep deletes what has run out. No rule waits for it, since each checks the time itself.
func (s *Service) sweep(ctx context.Context) error {
	_, err := s.DB.Exec(ctx, `
		DELETE FROM replays WHERE expires_at < now();
		DELETE FROM invitations WHERE expires_at < now();
		DELETE FROM notes WHERE NOT (`+noteStandsSQL+`);
		WITH unpaired AS (DELETE FROM agents WHERE pair_by < now() RETURNING project_id),
		lapsed AS (DELETE FROM claims c USING agents a, projects p WHERE a.id = c.agent_id AND p.id = c.project_id AND `+lapsesSQL+` <= now() RETURNING c.project_id)
		`+tellSQL(wire.EventWork)+` IN (TABLE lapsed UNION TABLE unpaired)`)
	return err
}

// accountTopic is followed by an account's id.
const accountTopic = "projects:"

// tellSQL announces a change to the people of some projects. A condition on their id completes it.
func tellSQL(kind string) string {
	return `SELECT ` + postgres.AnnounceSQL("'"+accountTopic+"' || account_id", kind, "project_id") + ` FROM members WHERE project_id`
}

func tellMembers(ctx context.Context, db postgres.DB, project, kind string) error {
	_, err := db.Exec(ctx, tellSQL(kind)+` = $1`, project)
	return err
}
