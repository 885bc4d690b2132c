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

func (st *stage) addProject(s *script) {
	made := do(s, projects.Create, st.owner, projects.CreateRequest{Name: "Payments", ReviewMode: projects.Medium})
	st.lead = projects.In(st.owner, made.ID)
	do(s, projects.PatchBrief, st.lead, wholeBrief("A first draft."))
	do(s, projects.PatchBrief, st.lead, wholeBrief(briefText))
	s.try(func() error { return st.load(s.ctx, st.db.Projects, projectsSQL) })
	builder := st.pair(s, projects.Generator)
	st.builder, st.planner = holding(st.owner, builder.Token), holding(st.owner, st.pair(s, projects.Orchestrator).Token)
	st.ids["project"], st.ids["revision"], st.ids["ticket"], st.ids["project agent"] = made.ID, "1", busyTicket, builder.Agent.ID
	st.ids["sprint"], st.ids["planned"] = first(s, st.sprints(s, projects.Active)).ID, first(s, st.sprints(s, projects.Planning)).ID
	st.ids["closed"] = first(s, st.sprints(s, projects.Closed)).ID
	st.ids["spare"] = do(s, projects.CreateTicket, st.lead, projects.CreateTicketRequest{NewTicket: newTicket}).Key
	st.begin(s)
	st.ids["person"], st.ids["invitation"] = st.admit(s).ID, st.invite(s).Code
}

func (st *stage) pair(s *script, role projects.AgentRole) projects.Connected {
	pairing := do(s, projects.Pair, st.lead, projects.PairRequest{Name: newName(), Role: role})
	return do(s, projects.Connect, st.lead, projects.CodeRequest{Code: pairing.Code})
}

func (st *stage) sprints(s *script, status string) []projects.Sprint {
	return slices.DeleteFunc(do(s, projects.Sprints, st.lead, api.None{}).Sprints, func(sprint projects.Sprint) bool { return sprint.Status != status })
}

func (st *stage) projectReads(*script) []target {
	lead, agent, none, ticket := st.lead, st.builder, api.None{}, projects.TicketRequest{Key: busyTicket}
	context, status := read(projects.GetContext, agent, projects.ContextRequest{}), read(projects.GetContext, agent, projects.ContextRequest{Compact: true}).with("compact")
	board, detail := read(projects.GetBoard, agent, projects.BoardRequest{}), read(projects.GetTicket, agent, ticket)
	all := []target{
		context, tool("mesh_brief_get", context, agent, always(none)),
		status, tool("mesh_status", status, agent, always(none)),
		board, tool("mesh_board", board, agent, always(none)), tool("mesh_tickets", board, agent, always(api.Paging{Limit: 50})),
		detail, tool("mesh_ticket_get", detail, agent, always(ticket)),
		read(projects.Sprints, agent, none),
		read(projects.List, st.owner, none),
		read(projects.Audit, st.owner, api.AuditRequest{}),
		read(projects.ReadInvite, st.neighbour.owner, projects.CodeRequest{Code: st.ids["invitation"]}),
		read(projects.Show, lead, none),
		read(projects.GetOverview, lead, none),
		read(projects.GetColumns, lead, projects.BoardRequest{}),
		read(projects.Versions, lead, api.Paging{}),
		read(projects.GetVersion, lead, projects.VersionRequest{Version: 2}),
		read(projects.GetBurndown, lead, projects.BurndownRequest{ID: st.ids["sprint"]}),
		read(projects.GetRecord, lead, projects.RecordRequest{ID: st.ids["closed"]}),
		read(projects.Ledger, lead, projects.LedgerRequest{}),
		read(projects.Claims, lead, api.Paging{}),
		read(projects.Agents, lead, none),
		read(projects.Members, lead, none),
		opening(projects.Events, st.owner),
	}
	for _, name := range ticketWords {
		filter := projects.BoardRequest{Filter: projects.Filter{Query: words[name]}}
		all = append(all,
			read(projects.Search, agent, projects.SearchRequest{BoardRequest: filter}).with(name),
			read(projects.Search, agent, projects.SearchRequest{BoardRequest: filter, Scope: "ledger"}).with("the ledger, "+name),
			read(projects.Find, st.owner, projects.FindRequest{Query: words[name]}).with(name))
	}
	return all
}
