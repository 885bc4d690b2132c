package projects

import (
	"context"
	"crypto/sha256"
	"fmt"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

// summaryRows is how much of a long list the context and the overview show.
const summaryRows = 5

// skillVersion changes when the guidance for agents does.
var skillVersion = fmt.Sprintf("%.3x", sha256.Sum256([]byte(instructions)))

func (c *projectCall) getContext(ctx context.Context, in wire.ContextRequest) (wire.Context, error) {
	counts, err := c.ticketCounts(ctx, c.project.ID)
	if err != nil {
		return wire.Context{}, err
	}
	cards, err := c.firstCards(ctx, c.allTickets(), summaryRows, wire.SprintBacklog, wire.Backlog, wire.InReview)
	if err != nil {
		return wire.Context{}, err
	}
	out := wire.Context{
		Project: c.project.Project, Agent: c.agent, BriefStamp: c.project.BriefStamp, ComplianceScore: 100, SkillVersion: skillVersion,
		WorkSurface:    wire.WorkSurface{Counts: counts, Ready: readyCards(cards)},
		PendingReviews: cardsIn(cards, wire.InReview),
		RepoMismatch:   c.repositoryMismatch(),
	}
	if c.briefBlank && len(counts) == 0 {
		out.ProjectSetup = c.setupSteps()
	}
	if !in.Compact {
		out.Brief, err = c.currentBrief(ctx)
		if err != nil {
			return wire.Context{}, err
		}
	}
	if c.isPerson() {
		return out, nil
	}
	if c.briefRead < c.project.BriefVersion {
		if in.Compact {
			out.Resume.BriefChanged = true
		} else if err := c.markBriefRead(ctx); err != nil {
			return wire.Context{}, err
		}
	}
	if err := c.addAgentWork(ctx, &out); err != nil {
		return wire.Context{}, err
	}
	return out, nil
}

// readyCards picks the first that wait for an agent.
func readyCards(cards []wire.Card) []wire.Card {
	ready := []wire.Card{}
	for _, card := range cards {
		if card.Status.Waiting() && card.Assignee == "" && len(ready) < summaryRows {
			ready = append(ready, card)
		}
	}
	return ready
}

func (c *projectCall) markBriefRead(ctx context.Context) error {
	return postgres.Exec(ctx, c.db, "mark the brief as read", `
		WITH marked AS (UPDATE agents SET brief_read = greatest(brief_read, @version) WHERE id = @agent)
		SELECT announce(@topic || account_id, @event, project_id::text) FROM members WHERE project_id = @project`,
		postgres.Args{
			"project": c.project.ID, "agent": c.agent.ID, "version": c.project.BriefVersion, "topic": accountTopic, "event": wire.EventWork,
		})
}

// agentWork is where an agent's own work stands.
type agentWork struct {
	ComplianceScore int
	Notes           []wire.Note
	HeldFiles       []string
	// The rest is about its active ticket, and is zero if it has none.
	wire.Standing
	SessionID     string
	ExpectedFiles []string
	ClaimedFiles  []string
}

func (c *projectCall) addAgentWork(ctx context.Context, out *wire.Context) error {
	work, err := postgres.Row[agentWork](ctx, c.db, "read the agent's work", `
		SELECT compliance_score, notes, ARRAY(SELECT DISTINCT file FROM claims WHERE agent_id = a.id ORDER BY file) AS held_files,
			coalesce(ticket_id::text, '') AS id, coalesce(ticket_key, '') AS key, coalesce(ticket_title, '') AS title,
			coalesce(ticket_status, '') AS status, expected_files, claimed_files,
			coalesce((SELECT s.id FROM sessions s WHERE s.agent_id = a.id AND s.ticket_id = a.ticket_id), '') AS session_id
		FROM agent_work a WHERE a.id = @agent`,
		postgres.Args{"agent": c.agent.ID})
	if err != nil {
		return err
	}
	setNotesToUTC(work.Notes)
	if err := c.markNotesRead(ctx, work.Notes); err != nil {
		return err
	}
	out.ComplianceScore, out.CoordinatorNotes = work.ComplianceScore, work.Notes
	out.Resume.SessionID, out.Resume.Files = work.SessionID, work.HeldFiles
	if work.ID == "" {
		return nil
	}

	out.Resume.ActiveTicket = &work.Standing
	out.Resume.FilesToClaim = filesExcept(work.ClaimedFiles, work.HeldFiles)
	if len(out.Resume.FilesToClaim) > 0 {
		out.Resume.NextAction = "You no longer hold filesToClaim. Begin " + work.Key + " again with mesh_ticket_begin before you edit them."
	}
	out.ConflictRisk, err = c.othersClaims(ctx, work.ExpectedFiles)
	if err != nil {
		return err
	}
	out.CollisionWarnings, err = postgres.Rows[wire.Collision](ctx, c.db, "list the tickets that expect the agent's files", `
		SELECT file, key AS ticket_key FROM tickets, unnest(expected_files) file
		WHERE project_id = @project AND status = 'in_progress' AND assignee_id <> @agent AND file = ANY (@files)
		ORDER BY file, key LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "agent": c.agent.ID, "files": work.HeldFiles, "limit": maxClaimsAtOnce})
	return err
}

// repositoryMismatch is nil unless the caller and the project each name a repository, and those differ.
func (c *projectCall) repositoryMismatch() *wire.RepoMismatch {
	if c.repository == "" || c.project.Repository == "" || repo.Name(c.repository) == repo.Name(c.project.Repository) {
		return nil
	}
	return &wire.RepoMismatch{Expected: c.project.Repository, Actual: repo.Name(c.repository)}
}

func (c *projectCall) setupSteps() *wire.Setup {
	return &wire.Setup{
		Needed: true, ProjectName: c.project.Name, BriefVersion: c.project.BriefVersion,
		Message: "This project has no brief and no tickets. Offer to set it up.",
		Steps: []string{
			"In an existing codebase, draft the brief and the first tickets from the repository. " +
				"In an empty folder, ask your person what they want to build.",
			"Show your person the draft, and write nothing until they agree.",
			"Save the whole brief in one mesh_brief_update, with this briefVersion as expectedVersion. " +
				"Only a lead can change it afterwards.",
			"File the tickets with mesh_ticket_batch.",
		},
	}
}
