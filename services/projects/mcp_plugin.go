package projects

import (
	"cmp"
	"context"
	_ "embed"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/mcpserve"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// The everyday tools of a machine's sessions. Every conversation pays for their list, so they offer few arguments and answer briefly.

//go:embed instructions_plugin.md
var pluginInstructions string

func (s *Service) addEverydayTools(server *mcpserve.Server[caller]) {
	addEveryday(server, newTool("mesh_status", mcpserve.Reads,
		"Your project, your ticket or those that are ready, and notes for you."), s.everydayStatus, "sessionId")
	addEveryday(server, newTool("mesh_brief_get", mcpserve.Reads, "Reads the project's brief."), s.everydayBrief)
	addEveryday(server, newTool("mesh_tickets", mcpserve.Reads, "Lists or searches tickets, the most urgent first."),
		s.everydayTickets, "sprintId", "readiness")
	addEveryday(server, newTool("mesh_ticket_get", mcpserve.Reads, "Reads a ticket."), s.everydayTicket, "id", "includeComments")
	addEveryday(server, newTool("mesh_ticket_begin", mcpserve.Writes, "Starts a ticket and claims its files, all or nothing."),
		s.everydayBegin, "sessionId", "root")
	addEveryday(server, newTool("mesh_ledger_add", mcpserve.Writes, "Logs work on your ticket."),
		s.everydayLedger, "sessionId", "idempotencyKey")
	addEveryday(server, newTool("mesh_handoff", mcpserve.Writes, "Hands in your ticket, and releases its files."),
		s.everydayHandoff, "sessionId", "idempotencyKey", "moduleName", "testResults", "diffStat", "toolResults")
	addEveryday(server, newTool("mesh_comment", mcpserve.Writes, "Answers or asks people on a ticket."),
		s.everydayComment, "sessionId", "idempotencyKey")
}

// addEveryday offers a tool that also takes some arguments which it does not list.
func addEveryday[In, Out any](
	server *mcpserve.Server[caller], tool mcpserve.Tool, do func(context.Context, caller, In) (Out, error), unlisted ...string,
) {
	tool.Everyday, tool.Unlisted = true, unlisted
	mcpserve.Add(server, tool, func(ctx context.Context, c caller, in In) (Out, error) {
		out, err := do(ctx, c, in)
		if err != nil {
			return out, inWords(err)
		}
		return out, nil
	})
}

// inWords moves what a refusal's details add into its message, and drops the rest of them.
func inWords(err error) error {
	refusal := *api.AsError(err)
	if refusal.OutcomeUnknown() {
		return err
	}
	var details wire.Details
	// A refusal with no details has nothing to add.
	_ = json.Unmarshal(refusal.Details, &details)
	// The message may end in a person's own words.
	sentences := []string{strings.TrimRight(refusal.Message, ". ") + "."}
	if len(details.Conflicts) > 1 {
		sentences = append(sentences, "Also claimed: "+strings.Join(convert(details.Conflicts[1:], describeClaim), ", ")+".")
	}
	if len(details.AcceptanceCriteria) > 0 && wire.ErrAcknowledge.Is(err) {
		sentences = append(sentences, "They are: "+strings.Join(convert(details.AcceptanceCriteria, describeCriterion), "; ")+".")
	}
	refusal.Message = strings.TrimSpace(strings.Join(append(sentences, details.Recovery.Hint), " "))
	refusal.Details = nil
	return &refusal
}

type begunBriefly struct {
	Begun string `json:"begun"`
}

func (s *Service) everydayBegin(ctx context.Context, c caller, in wire.BeginRequest) (begunBriefly, error) {
	begun, err := rest.Invoke(ctx, s.Router, c, wire.Begin, in)
	if err != nil {
		return begunBriefly{}, err
	}
	return begunBriefly{Begun: begun.Ticket.Key}, nil
}

type everydayEntry struct {
	Type      string      `json:"type"`
	Content   string      `json:"content" jsonschema:"For TESTED, the command and its output."`
	Result    wire.Result `json:"result,omitempty" jsonschema:"For TESTED."`
	Rationale string      `json:"rationale,omitempty" jsonschema:"Required for a DECISION."`
	FileRef   string      `json:"fileRef,omitempty"`
	TicketID  string      `json:"ticketId,omitempty" jsonschema:"Your active ticket by default."`
	SessionID string      `json:"sessionId,omitempty"`
	wire.Once
}

func (everydayEntry) Limits() api.Limits {
	limits := wire.EntryText{}.Limits()
	limits["rationale"] = wire.Payload{}.Limits()["rationale"]
	return limits
}

type loggedBriefly struct {
	Logged   string      `json:"logged"`
	Result   wire.Result `json:"result,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	Next     string      `json:"next,omitempty"`
}

func (s *Service) everydayLedger(ctx context.Context, c caller, in everydayEntry) (loggedBriefly, error) {
	logged, err := s.toolLedger(ctx, c, ledgerArguments{Rationale: in.Rationale, EntryText: wire.EntryText{
		Type: in.Type, Content: in.Content, Result: in.Result, FileRef: in.FileRef,
		TicketID: in.TicketID, SessionID: in.SessionID, Once: in.Once,
	}})
	if err != nil {
		return loggedBriefly{}, err
	}
	out := loggedBriefly{Logged: logged.TicketKey, Warnings: logged.Warnings}
	if logged.Result != in.Result {
		out.Result = logged.Result
	}
	// The instructions say these two already.
	if logged.NextAction != carryOn && logged.NextAction != handOffIfDone {
		out.Next = logged.NextAction
	}
	return out, nil
}

type handedOffBriefly struct {
	Ticket string      `json:"ticket"`
	Status wire.Status `json:"status"`
}

func (s *Service) everydayHandoff(ctx context.Context, c caller, in wire.HandoffRequest) (handedOffBriefly, error) {
	in.ModuleName = cmp.Or(strings.TrimSpace(in.ModuleName), "the change")
	handed, err := rest.Invoke(ctx, s.Router, c, wire.HandOff, in)
	if err != nil {
		return handedOffBriefly{}, err
	}
	return handedOffBriefly{Ticket: handed.Ticket.Key, Status: handed.Ticket.Status}, nil
}

type commentedBriefly struct {
	Commented bool `json:"commented"`
}

func (s *Service) everydayComment(ctx context.Context, c caller, in wire.CommentRequest) (commentedBriefly, error) {
	if _, err := rest.Invoke(ctx, s.Router, c, wire.AddComment, in); err != nil {
		return commentedBriefly{}, err
	}
	return commentedBriefly{Commented: true}, nil
}
