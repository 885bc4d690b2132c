package projects

import (
	"context"
	_ "embed"
	"net/http"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/mcpserve"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

//go:embed instructions.md
var instructions string

func (s *Service) mcpHandler() http.Handler {
	endpoint := &mcpserve.Endpoint[caller]{Router: s.Router, Path: wire.MCPPath, Failure: toolFailure}
	server := endpoint.NewServer("mesh", instructions)
	endpoint.Pick = func(c caller, _ string) (*mcpserve.Server[caller], caller, error) {
		// Whatever speaks MCP is an AI tool, so even a personal token gets no more than one.
		if c.Who == api.Owner {
			c.Who = api.Tool
		}
		return server, c, nil
	}
	s.addTools(server)
	return endpoint.Handler()
}

// newTool describes a tool. One that wraps a call may leave its description empty, to have the call's summary.
func newTool(name string, effect mcpserve.Effect, description string) mcpserve.Tool {
	return mcpserve.Tool{Name: name, Effect: effect, Description: description}
}

func (s *Service) addTools(server *mcpserve.Server[caller]) {
	mcpserve.Add(server, newTool("mesh_status", mcpserve.Reads,
		"Call this first. Says which project and agent you are, your active ticket, "+
			"the board's counts, and any notes or warnings for you."), s.toolStatus)
	mcpserve.Add(server, newTool("mesh_board", mcpserve.Reads,
		"Shows the board: each column's true count and up to 10 of its tickets, and the sprints."), s.toolBoard)
	mcpserve.Add(server, newTool("mesh_tickets", mcpserve.Reads,
		"Lists tickets, the most urgent first, or with q searches them."), s.toolTickets)
	mcpserve.Add(server, newTool("mesh_brief_get", mcpserve.Reads,
		"Reads the project's brief and its version."), s.toolBrief)
	mcpserve.Add(server, newTool("mesh_ledger_add", mcpserve.Writes,
		"Adds an entry to the ledger, which cannot be edited afterwards."), s.toolLedger)
	mcpserve.Wrap(server, newTool("mesh_ticket_get", mcpserve.Reads, ""), wire.GetTicket)
	mcpserve.Wrap(server, newTool("mesh_ticket_create", mcpserve.Writes, ""), wire.CreateTicket)
	mcpserve.Wrap(server, newTool("mesh_ticket_batch", mcpserve.Writes, ""), wire.CreateBatch)
	mcpserve.Wrap(server, newTool("mesh_ticket_begin", mcpserve.Writes, ""), wire.Begin)
	mcpserve.Wrap(server, newTool("mesh_ticket_update", mcpserve.Writes, ""), wire.UpdateTicket)
	mcpserve.Wrap(server, newTool("mesh_ticket_acknowledge", mcpserve.Idempotent, ""), wire.Acknowledge)
	mcpserve.Wrap(server, newTool("mesh_sprint_create", mcpserve.Writes, ""), wire.CreateSprint)
	mcpserve.Wrap(server, newTool("mesh_sprint_assign", mcpserve.Idempotent, ""), wire.AssignSprint)
	mcpserve.Wrap(server, newTool("mesh_brief_update", mcpserve.Destroys,
		"Fills in a blank brief. Send every field at once, with expectedVersion: afterwards only a lead can change it."), wire.PatchBrief)
	mcpserve.Wrap(server, newTool("mesh_handoff", mcpserve.Writes, ""), wire.HandOff)
}

// failedToolResult is a refusal as a tool's result.
type failedToolResult struct {
	Error              wire.Problem     `json:"error"`
	Status             int              `json:"status"`
	Reauth             string           `json:"reauth,omitempty"`
	NextStep           string           `json:"nextStep,omitempty"`
	AcceptanceCriteria []wire.Criterion `json:"acceptanceCriteria,omitempty"`
}

func toolFailure(refusal *api.Error) any {
	var details wire.Details
	// A refusal with no details, or with details of another shape, has none to repeat.
	_ = json.Unmarshal(refusal.Details, &details)
	out := failedToolResult{
		Error: wire.ProblemOf(refusal), Status: refusal.Status,
		NextStep: details.NextStep, AcceptanceCriteria: details.AcceptanceCriteria,
	}
	if refusal.Status == http.StatusUnauthorized {
		out.Reauth = "Sign in to this MCP server again in your client, then retry."
	}
	return out
}

func (s *Service) toolStatus(ctx context.Context, c caller, _ api.None) (wire.Context, error) {
	return rest.Invoke(ctx, s.Router, c, wire.GetContext, wire.ContextRequest{Compact: true})
}

func (s *Service) toolBrief(ctx context.Context, c caller, _ api.None) (wire.AgentBrief, error) {
	current, err := rest.Invoke(ctx, s.Router, c, wire.GetContext, wire.ContextRequest{})
	if err != nil {
		return wire.AgentBrief{}, err
	}
	return current.ForAgent(), nil
}

// ledgerArguments has no severity, so that nothing said to a tool can get its agent suspended.
type ledgerArguments struct {
	wire.EntryText
	Rationale string `json:"rationale,omitempty" jsonschema:"Why. Required for a DECISION."`
}

func (s *Service) toolLedger(ctx context.Context, c caller, in ledgerArguments) (wire.Logged, error) {
	entry := wire.EntryRequest{EntryText: in.EntryText, Payload: wire.Payload{Rationale: in.Rationale}}
	return rest.Invoke(ctx, s.Router, c, wire.AddEntry, entry)
}
