// Package projects implements the Mesh protocol on PostgreSQL: briefs, tickets, sprints, and the agents that work on them.
//
// This file maps each call to its method. A call inside a project is a method of projectCall, which call.go sets up:
// it loads the caller's role, and for a write locks the project and checks the requirement of access.go.
// The views and SQL functions that statements share are in migrations/007_shared_rules.sql and those after it.
package projects

import (
	"context"
	"embed"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "projects", Migrations: migrations, MaxConns: 6}

// Config is what the service needs.
type Config struct {
	rest.Config
	Accounts  Accounts
	Sessions  Sessions
	SetRoster SetRoster
	// InviteNewcomers lets every invitation create an account, and not only an administrator's.
	InviteNewcomers bool
}

// Service answers the calls under wire.Prefix, and at wire.MCPPath.
type Service struct {
	*rest.Router[caller]
	accounts        Accounts
	sessions        Sessions
	setRoster       SetRoster
	inviteNewcomers bool
	projectTurns    share.Turns
}

// New returns the service. Its streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	s := &Service{
		accounts: config.Accounts, sessions: config.Sessions, setRoster: config.SetRoster, inviteNewcomers: config.InviteNewcomers,
	}
	s.Router = rest.NewRouter(config.Config, wire.Dialect, wire.Prefix, s.authenticate)
	s.Postscript = s.postscript
	s.serveWork()
	s.serveManagement()
	s.serveTransfers()

	rest.Handle(s.Router, wire.List, s.listProjects)
	rest.Handle(s.Router, wire.Create, s.createProject)
	rest.Handle(s.Router, wire.Find, s.searchAllProjects)
	rest.Handle(s.Router, wire.ReadInvite, s.readInvitation)
	rest.Handle(s.Router, wire.Join, s.join)
	rest.Handle(s.Router, wire.Connect, s.connect)
	rest.Handle(s.Router, wire.SessionWork, s.listSessionWork)
	rest.Handle(s.Router, wire.AllClaims, s.listAllClaims)
	rest.Handle(s.Router, wire.ReportSession, s.reportSession)
	rest.Handle(s.Router, wire.Audit, func(ctx context.Context, c caller, in api.AuditRequest) (api.AuditLog, error) {
		return audit.Read(ctx, s.DB, c.Account, in)
	})
	rest.HandleStream(stopping, s.Router, wire.Events, func(c caller) rest.Feed {
		if c.keyAgentID != "" {
			return rest.Feed{Principal: c.Principal, Topics: []string{agentTopic + c.keyAgentID}, NoAudit: true}
		}
		return rest.Feed{Principal: c.Principal, Topics: []string{accountTopic + c.Account}}
	})
	return s
}

// serveWork serves the calls that agents make too.
func (s *Service) serveWork() {
	read(s, wire.GetContext, (*projectCall).getContext)
	read(s, wire.GetBoard, (*projectCall).getBoard)
	read(s, wire.Search, (*projectCall).search)
	read(s, wire.GetTicket, (*projectCall).getTicket)
	read(s, wire.Sprints, (*projectCall).listSprints)

	tickets, sprints := requirement{scope: wire.WriteTicket}, requirement{scope: wire.WriteSprint}
	write(s, wire.PatchBrief, requirement{}, (*projectCall).patchBrief)
	write(s, wire.CreateTicket, tickets, (*projectCall).createTicket)
	write(s, wire.CreateBatch, tickets, (*projectCall).createBatch)
	write(s, wire.CompleteDraft, tickets, (*projectCall).completeDraft)
	write(s, wire.UpdateTicket, tickets, (*projectCall).updateTicket)
	write(s, wire.Acknowledge, tickets, (*projectCall).acknowledge)
	write(s, wire.CreateSprint, sprints, (*projectCall).createSprint)
	write(s, wire.AssignSprint, sprints, (*projectCall).assignSprint)
	write(s, wire.Begin, requirement{scope: wire.WriteTicket, asAgent: true, generator: true}, (*projectCall).begin)
	write(s, wire.AddEntry, requirement{scope: wire.WriteLedger, asAgent: true, event: wire.EventWork}, (*projectCall).addEntry)
	write(s, wire.HandOff, requirement{scope: wire.WriteHandoff, asAgent: true, generator: true}, (*projectCall).handOff)
	write(s, wire.AddComment, tickets, (*projectCall).addComment)
	write(s, wire.ConfirmNotes, requirement{asAgent: true, evenArchived: true, event: wire.EventWork}, (*projectCall).confirmNotes)
}

// serveManagement serves the calls that only people make.
func (s *Service) serveManagement() {
	read(s, wire.Show, (*projectCall).getProject)
	read(s, wire.GetOverview, (*projectCall).getOverview)
	read(s, wire.GetColumns, (*projectCall).getColumns)
	read(s, wire.Versions, (*projectCall).listBriefVersions)
	read(s, wire.GetVersion, (*projectCall).getBriefVersion)
	read(s, wire.GetBurndown, (*projectCall).getBurndown)
	read(s, wire.GetRecord, (*projectCall).getSprintRecord)
	read(s, wire.Ledger, (*projectCall).getLedger)
	read(s, wire.GetEntry, (*projectCall).getEntry)
	read(s, wire.Claims, (*projectCall).listClaims)
	read(s, wire.Agents, (*projectCall).listAgents)
	read(s, wire.Members, (*projectCall).listMembers)

	member, lead := requirement{scope: wire.WriteTicket}, requirement{lead: true}
	write(s, wire.EditTicket, member, (*projectCall).editTicket)
	write(s, wire.AddWait, member, (*projectCall).addWait)
	write(s, wire.RemoveWait, member, (*projectCall).removeWait)
	write(s, wire.ChangeMany, member, (*projectCall).changeMany)
	write(s, wire.Review, member, (*projectCall).review)
	write(s, wire.DecideConsent, member, (*projectCall).decideConsent)
	write(s, wire.AddNote, member, (*projectCall).addNote)
	write(s, wire.ReleaseClaim, member, (*projectCall).releaseClaim)
	write(s, wire.EditSprint, member, (*projectCall).editSprint)
	write(s, wire.StartSprint, member, (*projectCall).startSprint)
	write(s, wire.CloseSprint, member, (*projectCall).closeSprint)
	write(s, wire.DeleteSprint, member, (*projectCall).deleteSprint)

	write(s, wire.Configure, lead, changingRoster((*projectCall).editSettings))
	write(s, wire.ConfirmBrief, lead, (*projectCall).confirmBrief)
	write(s, wire.Pair, lead, (*projectCall).pair)
	write(s, wire.Reinstate, lead, (*projectCall).reinstateAgent)
	write(s, wire.Invite, lead, (*projectCall).invite)

	// Archiving never stands in the way of taking back access or words.
	always, leadAlways := requirement{evenArchived: true}, requirement{lead: true, evenArchived: true}
	write(s, wire.Archive, leadAlways, (*projectCall).archiveProject)
	write(s, wire.Restore, leadAlways, (*projectCall).restoreProject)
	write(s, wire.Delete, leadAlways, changingRoster((*projectCall).deleteProject))
	write(s, wire.EraseEntry, leadAlways, (*projectCall).eraseEntry)
	write(s, wire.SetRole, leadAlways, changingRoster((*projectCall).setRole))
	write(s, wire.EndInvitation, leadAlways, (*projectCall).endInvitation)

	// A lead does these to anyone, and anyone to themselves or their own agents.
	write(s, wire.Suspend, always, (*projectCall).suspendAgent)
	write(s, wire.StopAgent, always, (*projectCall).stopAgent)
	write(s, wire.StartAgent, always, (*projectCall).startAgent)
	write(s, wire.EndAgent, always, (*projectCall).endAgent)
	write(s, wire.RemoveMember, always, changingRoster((*projectCall).removeMember))
}

// Mount adds the service's routes.
func (s *Service) Mount(mux *http.ServeMux) {
	mux.Handle(wire.Prefix, s.Router)
	tools := s.mcpHandler()
	mux.Handle(wire.MCPPath, tools)
	mux.Handle(wire.MCPPathOf("{project}"), tools)
	mux.Handle("GET "+newcomerPath+"{code}", s.newcomerPage())
	mux.Handle("POST "+newcomerPath+"{code}", s.newcomerPage())
}

// accountTopic, with an account's id after it, is where changes to that account's projects are announced.
const accountTopic = "projects:"

// agentTopic, with an agent's id after it, is where its notes and the end of its key are announced.
const agentTopic = "project-agent:"

// announceToMembers tells a project's people of a change to it.
func announceToMembers(ctx context.Context, db postgres.DB, project, event string) error {
	return postgres.Exec(ctx, db, "announce a change to a project", `
		SELECT announce(@topic || account_id, @event, project_id::text) FROM members WHERE project_id = @project`,
		postgres.Args{"project": project, "topic": accountTopic, "event": event})
}
