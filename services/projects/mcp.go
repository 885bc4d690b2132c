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
	endpoint := &mcpserve.Endpoint[caller]{Router: s.Router, Failure: toolFailure}
	plain, plugin := endpoint.NewServer("mesh", instructions), endpoint.NewServer("mesh", pluginInstructions)
	endpoint.Pick = func(c caller, session string) (*mcpserve.Server[caller], caller, error) {
		// Whatever speaks MCP is an AI tool, so even a personal token gets no more than one.
		if c.Who == api.Owner {
			c.Who = api.Tool
		}
		c.connection, c.needsSession = "", c.Machine
		if session != "" {
			c.connection = "mcp " + session
		}
		if c.Machine {
			return plugin, c, nil
		}
		return plain, c, nil
	}
	s.addWorkTools(plain)
	s.addPlanningTools(plain)
	s.addEverydayTools(plugin)
	s.addPlanningTools(plugin, "sessionId")
	return endpoint.Handler()
}

// newTool describes a tool. One that wraps a call may leave its description empty, to have the call's summary.
func newTool(name string, effect mcpserve.Effect, description string) mcpserve.Tool {
	return mcpserve.Tool{Name: name, Effect: effect, Description: description}
}

// addWorkTools adds those that take a ticket from status to handoff. A machine has the everyday tools in their place.
func (s *Service) addWorkTools(server *mcpserve.Server[caller]) {
	mcpserve.Add(server, newTool("mesh_status", mcpserve.Reads,
		"Call this first. Says which project and agent you are, your active ticket, "+
			"the board's counts, and any notes or warnings for you."), s.toolStatus)
	mcpserve.Add(server, newTool("mesh_tickets", mcpserve.Reads,
		"Lists tickets, the most urgent first and without those that cannot be begun yet, or with q searches them all. "+
			"If sprint_backlog is empty, the backlog stands in."), s.toolTickets)
	mcpserve.Add(server, newTool("mesh_brief_get", mcpserve.Reads,
		"Reads the project's brief and its version."), s.toolBrief)
	mcpserve.Add(server, newTool("mesh_ledger_add", mcpserve.Writes,
		"Adds an entry to the ledger, which cannot be edited afterwards."), s.toolLedger)
	getTicket := newTool("mesh_ticket_get", mcpserve.Reads, wire.GetTicket.Summary)
	getTicket.Less = "`includeLedger: false`"
	mcpserve.Add(server, getTicket, s.toolTicket)
	mcpserve.Wrap(server, newTool("mesh_ticket_begin", mcpserve.Writes, ""), wire.Begin)
	mcpserve.Wrap(server, newTool("mesh_handoff", mcpserve.Writes, ""), wire.HandOff)
	mcpserve.Wrap(server, newTool("mesh_comment", mcpserve.Writes,
		"Comments on a ticket, to answer a person or to ask them something. It goes to their inbox, and wakes no agent."), wire.AddComment)
}

// addPlanningTools adds the rest. Those that change a ticket take the unlisted arguments without offering them.
func (s *Service) addPlanningTools(server *mcpserve.Server[caller], unlisted ...string) {
	mcpserve.Add(server, newTool("mesh_board", mcpserve.Reads,
		"Shows the board: each column's true count and up to 10 of its tickets, and the sprints."), s.toolBoard)
	mcpserve.Wrap(server, mcpserve.Tool{Name: "mesh_ticket_create", Effect: mcpserve.Writes}, wire.CreateTicket)
	mcpserve.Add(server, newTool("mesh_ticket_batch", mcpserve.Writes, wire.CreateBatch.Summary), s.toolBatch)
	addTicketWrite(s, server, mcpserve.Tool{Name: "mesh_ticket_complete", Effect: mcpserve.Idempotent}, wire.CompleteDraft)
	addTicketWrite(s, server, mcpserve.Tool{Name: "mesh_ticket_update", Effect: mcpserve.Writes, Unlisted: unlisted}, wire.UpdateTicket)
	addTicketWrite(s, server,
		mcpserve.Tool{Name: "mesh_ticket_acknowledge", Effect: mcpserve.Idempotent, Unlisted: unlisted}, wire.Acknowledge)
	mcpserve.Wrap(server, newTool("mesh_sprint_create", mcpserve.Writes, ""), wire.CreateSprint)
	mcpserve.Wrap(server, newTool("mesh_sprint_assign", mcpserve.Idempotent, ""), wire.AssignSprint)
	mcpserve.Wrap(server, newTool("mesh_brief_update", mcpserve.Destroys,
		"Fills in a blank brief. Send every field at once, with expectedVersion: afterwards only a lead can change it."), wire.PatchBrief)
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

type statusArguments struct {
	Seen      []int64 `json:"seen,omitempty" jsonschema:"The ids of the notes that you have read."`
	SessionID string  `json:"sessionId,omitempty" jsonschema:"Yours, if you have begun a ticket."`
}

func (statusArguments) Limits() api.Limits {
	return api.Limits{"seen": {Max: wire.MaxSeen}, "sessionId": {Max: wire.MaxID}}
}

func (s *Service) toolStatus(ctx context.Context, c caller, in statusArguments) (wire.Context, error) {
	if len(in.Seen) > 0 {
		if _, err := rest.Invoke(ctx, s.Router, c, wire.ConfirmNotes, wire.SeenRequest(in)); err != nil {
			return wire.Context{}, err
		}
	}
	return rest.Invoke(ctx, s.Router, c, wire.GetContext, wire.ContextRequest{Compact: true, SessionID: in.SessionID})
}

// batchResult does not repeat the tickets to the model that has just written them.
type batchResult struct {
	Created []createdTicket `json:"created"`
	Errors  []wire.RowError `json:"errors"`
}

type createdTicket struct {
	Key string `json:"key"`
}

func (s *Service) toolBatch(ctx context.Context, c caller, in wire.BatchRequest) (batchResult, error) {
	batch, err := rest.Invoke(ctx, s.Router, c, wire.CreateBatch, in)
	if err != nil {
		return batchResult{}, err
	}
	created := convert(batch.Created, func(ticket wire.Ticket) createdTicket { return createdTicket{Key: ticket.Key} })
	return batchResult{Created: created, Errors: batch.Errors}, nil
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

func (ledgerArguments) Limits() api.Limits { return api.Limits{"rationale": {Max: wire.MaxText}} }

func (s *Service) toolLedger(ctx context.Context, c caller, in ledgerArguments) (wire.Logged, error) {
	entry := wire.EntryRequest{EntryText: in.EntryText, Payload: wire.Payload{Rationale: in.Rationale}}
	return rest.Invoke(ctx, s.Router, c, wire.AddEntry, entry)
}
