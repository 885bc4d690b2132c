package main

import (
	"cmp"
	"context"
	_ "embed"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

//go:embed projects.sql
var projectsSQL string

func (st *stage) projectTargets(ctx context.Context) ([]target, error) {
	made, err := projects.Create.Do(ctx, st.owner, projects.CreateRequest{Name: "Payments"})
	if err != nil {
		return nil, err
	}
	lead := projects.In(st.owner, made.ID)
	text := api.Set(projects.Text(strings.Repeat("A line of the brief that is about as long as real ones.\n", 30)))
	_, err = projects.PatchBrief.Do(ctx, lead, projects.BriefPatch{Scope: text, Goals: text, Stack: text, Constraints: text, Context: text})
	pairing, pairErr := projects.Pair.Do(ctx, lead, projects.PairRequest{Name: "builder"})
	key, keyErr := projects.Connect.Do(ctx, lead, projects.CodeRequest{Code: pairing.Code})
	if err := cmp.Or(err, pairErr, keyErr, st.load(ctx, st.db.Projects, projectsSQL)); err != nil {
		return nil, err
	}
	agent := st.owner
	agent.Credential = api.Token(key.Token)
	begun, err := projects.Begin.Do(ctx, agent, projects.BeginRequest{TicketID: "PAY-10", Files: []string{"main.go"}, AcknowledgeCriteria: true})
	ticket := projects.TicketRequest{Key: "PAY-10"}
	all := []target{
		st.page("/projects"),
		rest(projects.GetContext, agent, projects.ContextRequest{}),
		rest(projects.GetBoard, agent, projects.BoardRequest{}),
		rest(projects.Search, agent, projects.SearchRequest{BoardRequest: projects.BoardRequest{Filter: projects.Filter{Query: "module 17"}}}),
		meshTool("status", projects.GetContext.Spec, agent, key.Token, api.None{}),
		meshTool("board", projects.GetBoard.Spec, agent, key.Token, api.None{}),
		rest(projects.GetTicket, agent, ticket),
		meshTool("ticket_get", projects.GetTicket.Spec, agent, key.Token, ticket),
	}
	for _, page := range []string{"", "/brief", "/board", "/tickets/PAY-10", "/sprints", "/ledger", "/agents"} {
		all = append(all, st.page("/projects/{project}"+page, "{project}", made.ID))
	}
	entry := projects.EntryText{Type: projects.Progress, Content: "Wrote the first test.", SessionID: begun.SessionID}
	return append(all, rest(projects.AddEntry, agent, projects.EntryRequest{EntryText: entry}),
		meshTool("ledger_add", projects.AddEntry.Spec, agent, key.Token, entry)), err
}

// meshTool times a tool against the REST call behind it.
func meshTool[In any](name string, behind api.Spec, client api.Client, key string, in In) target {
	return target{name: "MCP mesh_" + name, floor: "REST " + behind.Name, workers: readers, call: func(ctx context.Context, _ int) error {
		return callTool(ctx, client, key, projects.MCPPath, "mesh_"+name, in)
	}}
}
