package main

import (
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// busyTicket is of projects.sql.
const busyTicket = "PAY-10"

var briefText = strings.Repeat("A line of the brief that is about as long as real ones.\n", 30)

// wholeBrief sets every field to one text.
func wholeBrief(text string) (patch projects.BriefPatch) {
	for _, field := range patch.Fields() {
		*field = api.Set(projects.Text(text))
	}
	return patch
}

func (f *fixture) addProject(s *script) {
	created := do(s, projects.Create, f.owner, projects.CreateRequest{Name: "Payments", ReviewMode: projects.Medium})
	f.lead = projects.In(f.owner, created.ID)
	do(s, projects.PatchBrief, f.lead, wholeBrief("A first draft."))
	do(s, projects.PatchBrief, f.lead, wholeBrief(briefText))
	s.try(func() error { return f.load(s.ctx, f.db.Projects, projectsSQL) })
	builder := f.pair(s, projects.Generator)
	f.builder, f.planner = withToken(f.owner, builder.Token), withToken(f.owner, f.pair(s, projects.Orchestrator).Token)
	f.ids["project"], f.ids["revision"], f.ids["ticket"], f.ids["project agent"] = created.ID, "1", busyTicket, builder.Agent.ID
	f.ids["sprint"], f.ids["planned"] = first(s, f.sprints(s, projects.Active)).ID, first(s, f.sprints(s, projects.Planning)).ID
	f.ids["closed"] = first(s, f.sprints(s, projects.Closed)).ID
	f.ids["reused ticket"] = do(s, projects.CreateTicket, f.lead, projects.CreateTicketRequest{NewTicket: newTicket}).Key
	f.begin(s)
	f.ids["person"], f.ids["invitation"] = f.admit(s).ID, f.invite(s).Code
}

func (f *fixture) pair(s *script, role projects.AgentRole) projects.Connected {
	pairing := do(s, projects.Pair, f.lead, projects.PairRequest{Name: newName(), Role: role})
	return do(s, projects.Connect, f.lead, projects.CodeRequest{Code: pairing.Code})
}

func (f *fixture) sprints(s *script, status string) []projects.Sprint {
	return slices.DeleteFunc(do(s, projects.Sprints, f.lead, api.None{}).Sprints, func(sprint projects.Sprint) bool {
		return sprint.Status != status
	})
}

func (f *fixture) projectReads(*script) []target {
	lead, agent, none, ticket := f.lead, f.builder, api.None{}, projects.TicketRequest{Key: busyTicket}
	context := read(projects.GetContext, agent, projects.ContextRequest{})
	status := read(projects.GetContext, agent, projects.ContextRequest{Compact: true}).with("compact")
	board, detail := read(projects.GetBoard, agent, projects.BoardRequest{}), read(projects.GetTicket, agent, ticket)
	all := []target{
		context, tool("mesh_brief_get", context, agent, always(none)),
		status, tool("mesh_status", status, agent, always(none)),
		board, tool("mesh_board", board, agent, always(none)), tool("mesh_tickets", board, agent, always(api.Paging{Limit: 50})),
		detail, tool("mesh_ticket_get", detail, agent, always(ticket)),
		read(projects.Sprints, agent, none),
		read(projects.List, f.owner, none),
		read(projects.SessionWork, f.owner, projects.SessionWorkRequest{ID: "none"}),
		read(projects.Audit, f.owner, api.AuditRequest{}),
		read(projects.ReadInvite, f.neighbour.owner, projects.CodeRequest{Code: f.ids["invitation"]}),
		read(projects.Show, lead, none),
		read(projects.GetOverview, lead, none),
		read(projects.GetColumns, lead, projects.BoardRequest{}),
		read(projects.Versions, lead, api.Paging{}),
		read(projects.GetVersion, lead, projects.VersionRequest{Version: 2}),
		read(projects.GetBurndown, lead, projects.BurndownRequest{ID: f.ids["sprint"]}),
		read(projects.GetRecord, lead, projects.RecordRequest{ID: f.ids["closed"]}),
		read(projects.Ledger, lead, projects.LedgerRequest{}),
		read(projects.Claims, lead, api.Paging{}),
		read(projects.Agents, lead, none),
		read(projects.Members, lead, none),
		opening(projects.Events, f.owner),
	}
	for _, name := range ticketWords {
		filter := projects.BoardRequest{Filter: projects.Filter{Query: words[name]}}
		all = append(all,
			read(projects.Search, agent, projects.SearchRequest{BoardRequest: filter}).with(name),
			read(projects.Search, agent, projects.SearchRequest{BoardRequest: filter, Scope: "ledger"}).with("the ledger, "+name),
			read(projects.Find, f.owner, projects.FindRequest{Query: words[name]}).with(name))
	}
	return all
}

// putAwayWrites has projects of its own, since the other targets need theirs open.
func (f *fixture) putAwayWrites() []target {
	// Each new project is put in this client's header, which the targets share.
	spare, none := projects.In(f.owner, ""), api.None{}
	const name = "Spare"
	replace := func(s *script) {
		spare.Header.Set(projects.ProjectHeader, do(s, projects.Create, f.owner, projects.CreateRequest{Name: name}).ID)
	}
	open := func(s *script) {
		if spare.Header.Get(projects.ProjectHeader) == "" {
			replace(s)
		}
		do(s, projects.Restore, spare, none)
	}
	archived := func(s *script) {
		open(s)
		do(s, projects.Archive, spare, none)
	}
	return []target{
		write(projects.DeleteSprint, f.lead, func(s *script) projects.Ref {
			sprint := do(s, projects.CreateSprint, f.lead, projects.SprintRequest{}).ID
			do(s, projects.AssignSprint, f.lead, projects.AssignRequest{TicketID: f.ids["reused ticket"], SprintID: api.Set(sprint)})
			return projects.Ref{ID: sprint}
		}),
		write(projects.Archive, spare, after(open, none)),
		write(projects.Restore, spare, after(archived, none)),
		write(projects.Delete, spare, after(replace, projects.DeleteRequest{Name: name})),
	}
}
