package projects

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const pullRequest = "pull_request"

func checkArtifact(artifact *wire.Artifact) error {
	if err := requiredOneOf("type", &artifact.Type, wire.ArtifactTypes); err != nil {
		return err
	}
	if err := checkURL("url", &artifact.URL); err != nil {
		return err
	}
	if err := check.Line("ref", &artifact.Ref, wire.MaxLine); err != nil {
		return err
	}
	return check.Line("title", &artifact.Title, wire.MaxLine)
}

func checkReport(report *wire.Report) error {
	if len(report.Artifacts) > wire.MaxArtifacts {
		return api.Invalid("artifacts", "A handoff takes %d artifacts at most.", wire.MaxArtifacts)
	}
	for i := range report.Artifacts {
		if err := checkArtifact(&report.Artifacts[i]); err != nil {
			return api.Invalid("artifacts", "Artifact %d: %v", i+1, err)
		}
	}
	if err := check.RequiredLine("moduleName", &report.ModuleName, wire.MaxName); err != nil {
		return err
	}
	if err := requiredText("summary", &report.Summary); err != nil {
		return err
	}
	if err := check.Paragraphs("testResults", &report.TestResults, wire.MaxLine); err != nil {
		return err
	}
	return check.Paragraphs("diffStat", &report.DiffStat, wire.MaxLine)
}

// redactTestResults keeps a failure readable as one, even if the words that said so are among those left out.
func redactTestResults(testResults string) string {
	redacted := redactTest(testResults)
	if resultOf(testResults) == wire.Failed && resultOf(redacted) != wire.Failed {
		return "Failed: " + redacted
	}
	return redacted
}

func (c *projectCall) handOff(ctx context.Context, in wire.HandoffRequest) (wire.HandedOff, error) {
	if len(in.ToolResults) > wire.MaxToolResults {
		return wire.HandedOff{}, api.Invalid("toolResults", "A handoff takes %d tool results at most.", wire.MaxToolResults)
	}
	if err := checkReport(&in.Report); err != nil {
		return wire.HandedOff{}, err
	}
	in.TestResults = redactTestResults(in.TestResults)
	ticket, err := c.findSessionTicket(ctx, in.TicketID)
	if err != nil {
		return wire.HandedOff{}, err
	}
	if err := c.mayHandOff(ticket); err != nil {
		return wire.HandedOff{}, err
	}
	if err := c.consentGate(ctx, ticket); err != nil {
		return wire.HandedOff{}, err
	}
	logged, err := c.logToolResults(ctx, ticket, in)
	if err != nil {
		return wire.HandedOff{}, err
	}
	released, err := c.releaseTicketClaims(ctx, ticket)
	if err != nil {
		return wire.HandedOff{}, err
	}
	handoffID, err := c.submitHandoff(ctx, ticket, wire.Handoff{Report: in.Report})
	if err != nil {
		return wire.HandedOff{}, err
	}
	to := wire.InReview
	nextAction := "The ticket waits for review. If it is sent back, you get the reviewer's note. Pick your next ticket."
	if c.isShared() {
		nextAction += " Keep passing this sessionId until you have another."
	}
	if c.project.ReviewMode == wire.Light {
		to, nextAction = wire.Done, "The ticket is done. Pick your next one."
	}
	if err := c.move(ctx, ticket, to, "Handed off "+in.ModuleName); err != nil {
		return wire.HandedOff{}, err
	}
	if err := c.saveTicket(ctx, ticket, "Handed off a ticket"); err != nil {
		return wire.HandedOff{}, err
	}
	return wire.HandedOff{
		HandoffID: handoffID, Ticket: ticket.standing(), ReleasedClaims: released, LedgerEntries: logged, NextAction: nextAction,
	}, nil
}

func (c *projectCall) mayHandOff(ticket *ticketState) error {
	if ticket.AssigneeID != c.agent.ID {
		return withRecovery(api.Errorf(http.StatusForbidden, "Only its assignee hands off %s, and that is not you.", ticket.Key),
			"BEGIN_TICKET", wire.Begin.Spec, "Check the ticket with mesh_ticket_get.")
	}
	if c.isHeldElsewhere(ticket) {
		return c.errHeldElsewhere(ticket)
	}
	if ticket.Status != wire.InProgress {
		return wire.ErrConflict.New("Only a ticket in progress is handed off, and %s is in the column %s.",
			ticket.Key, c.project.Words(ticket.Status))
	}
	return nil
}

// logToolResults adds an entry for each result that says something, and counts those.
func (c *projectCall) logToolResults(ctx context.Context, ticket *ticketState, in wire.HandoffRequest) (int, error) {
	logged := 0
	for _, result := range in.ToolResults {
		entry := classify(result, ticket.VerificationCommand, c.root)
		if entry.Content == "" {
			continue
		}
		if _, err := c.appendEntry(ctx, ticket, entry); err != nil {
			return 0, err
		}
		logged++
	}
	return logged, nil
}

// isCompleteHandoff reports whether a move to review says enough. A person need give only its summary.
func (c *projectCall) isCompleteHandoff(in *wire.ReviewHandoff) bool {
	if in == nil || strings.TrimSpace(in.Summary) == "" {
		return false
	}
	return c.isPerson() || len(in.ChangedFiles) > 0 && strings.TrimSpace(in.Branch) != ""
}

func checkReviewHandoff(in wire.ReviewHandoff) (wire.Handoff, error) {
	if err := requiredText("summary", &in.Summary); err != nil {
		return wire.Handoff{}, err
	}
	if err := checkFiles("changedFiles", &in.ChangedFiles, 0, wire.MaxChangedFiles); err != nil {
		return wire.Handoff{}, err
	}
	if err := check.Line("branch", &in.Branch, wire.MaxLine); err != nil {
		return wire.Handoff{}, err
	}
	handoff := wire.Handoff{Report: wire.Report{Summary: in.Summary}, ChangedFiles: in.ChangedFiles, Branch: in.Branch}
	if strings.TrimSpace(in.PRURL) != "" {
		if err := checkURL("prUrl", &in.PRURL); err != nil {
			return wire.Handoff{}, err
		}
		handoff.Artifacts = []wire.Artifact{{Type: pullRequest, URL: in.PRURL}}
	}
	return handoff, nil
}

// submitReviewHandoff submits the handoff that comes with a plain move to review.
func (c *projectCall) submitReviewHandoff(ctx context.Context, ticket *ticketState, in *wire.ReviewHandoff) error {
	if !c.isCompleteHandoff(in) {
		return withRecovery(wire.ErrHandoffRequired.New("A move to review needs a summary of the work for the reviewer.").At("summary"),
			"ATTACH_REVIEW_HANDOFF", wire.UpdateTicket.Spec,
			"Send reviewHandoff with summary, changedFiles and branch, or call mesh_handoff.")
	}
	in.ChangedFiles = allRelativeTo(c.root, in.ChangedFiles)
	handoff, err := checkReviewHandoff(*in)
	if err != nil {
		return err
	}
	if ticket.AssigneeID == "" && !c.isPerson() {
		if err := c.assignToCaller(ctx, ticket); err != nil {
			return err
		}
	}
	_, err = c.submitHandoff(ctx, ticket, handoff)
	return err
}

// submitHandoff records a handoff, and returns its id.
// Work that no agent holds is a person's own, and has no ledger for the gates to read.
func (c *projectCall) submitHandoff(ctx context.Context, ticket *ticketState, handoff wire.Handoff) (string, error) {
	if ticket.AssigneeID != "" {
		if err := c.handoffGates(ctx, ticket, handoff.Report); err != nil {
			if c.agent.ID == ticket.AssigneeID && api.HasStatus(err, http.StatusUnprocessableEntity) {
				c.refusedHandoff = ticket.ID
			}
			return "", err
		}
		ticket.addWorkedBy(ticket.AssigneeID)
	}
	if !c.isPerson() {
		ticket.addWorkedBy(c.agent.ID)
	} else if ticket.AssigneeID == "" {
		ticket.OwnWorkOf = c.Account
	}
	if len(handoff.ChangedFiles) == 0 {
		handoff.ChangedFiles = append([]string{}, ticket.ClaimedFiles...)
		slices.Sort(handoff.ChangedFiles)
	}
	return postgres.Value[string](ctx, c.db, "record a handoff", `
		INSERT INTO handoffs (ticket_id, agent_id, account_id, author, report, changed_files, branch, clean)
		VALUES (
			@ticket, @agent, CASE WHEN @agent::uuid IS NULL THEN @account ELSE '' END,
			@author, @report, @changed_files, @branch, @clean
		) RETURNING id`,
		postgres.Args{
			"ticket": ticket.ID, "agent": asID(c.agent.ID), "account": c.Account, "author": c.author().Name, "report": handoff.Report,
			"changed_files": handoff.ChangedFiles, "branch": handoff.Branch, "clean": !ticket.HandoffRefused,
		})
}

// recordRefusedHandoff sets a ticket's HandoffRefused, which lowers its agent's compliance score.
func recordRefusedHandoff(ctx context.Context, db postgres.DB, ticketID string) error {
	return postgres.Exec(ctx, db, "record a refused handoff", `UPDATE tickets SET stumbled = true WHERE id = @ticket AND NOT stumbled`,
		postgres.Args{"ticket": ticketID})
}

// latestHandoff is nil if the ticket has never been handed in.
func (c *projectCall) latestHandoff(ctx context.Context, ticket *ticketState) (*wire.Handoff, error) {
	type handoffRow struct {
		wire.Handoff
		StoredReport wire.Report `db:"report"`
	}
	row, err := postgres.Row[handoffRow](ctx, c.db, "read the latest handoff", `SELECT * FROM latest_handoff(@ticket)`,
		postgres.Args{"ticket": ticket.ID})
	if postgres.Missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	row.Report = row.StoredReport
	return &row.Handoff, nil
}
