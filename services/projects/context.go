package projects

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// glance is how much of a long list a summary shows.
	glance       = 5
	ledgerGlance = 15
)

// skillVersion changes when the guidance for agents does.
var skillVersion = fmt.Sprintf("%.3x", sha256.Sum256([]byte(instructions)))

func (v *visit) context(ctx context.Context, in wire.ContextRequest) (out wire.Context, err error) {
	out = wire.Context{Project: v.project.Project, Agent: v.agent, BriefStamp: v.project.BriefStamp, ComplianceScore: 100, SkillVersion: skillVersion}
	if out.WorkSurface.Counts, err = v.tally(ctx, v.project.ID); err != nil {
		return out, err
	}
	cards, err := v.heads(ctx, v.wholeProject(), glance, wire.SprintBacklog, wire.Backlog, wire.InReview)
	if err != nil {
		return out, err
	}
	out.PendingReviews = within(cards, wire.InReview)
	ready := slices.DeleteFunc(cards, func(c wire.Card) bool { return c.Status == wire.InReview || c.Assignee != "" })
	out.WorkSurface.Ready = ready[:min(len(ready), glance)]
	if v.briefBlank && len(out.WorkSurface.Counts) == 0 {
		out.ProjectSetup = v.setup()
	}
	if v.repo != "" && v.project.Repository != "" && repoName(v.repo) != repoName(v.project.Repository) {
		out.RepoMismatch = &wire.RepoMismatch{Expected: v.project.Repository, Actual: repoName(v.repo)}
	}
	if !in.Compact {
		if out.Brief, err = v.brief(ctx); err != nil {
			return out, err
		}
	}
	if v.person() {
		return out, nil
	}
	if unread := v.briefRead < v.project.BriefVersion; unread && in.Compact {
		out.Resume.BriefChanged = true
	} else if unread {
		err = v.exec(ctx, `WITH seen AS (UPDATE agents SET brief_read = greatest(brief_read, $3) WHERE id = $2) `+tellSQL(wire.EventWork)+` = $1`, v.project.ID, v.agent.ID, v.project.BriefVersion)
	}
	if err == nil {
		err = v.resume(ctx, &out)
	}
	return out, err
}

// resume adds where the agent's own work stands.
func (v *visit) resume(ctx context.Context, out *wire.Context) error {
	var active wire.Standing
	var expected, claimed []string
	err := v.db.QueryRow(ctx, `
		SELECT `+complianceSQL+`, `+notesSQL+`, coalesce(t.id::text, ''), coalesce(t.key, ''), coalesce(t.title, ''), coalesce(t.status, ''), t.expected_files, t.claimed_files,
			coalesce((SELECT id FROM sessions WHERE agent_id = a.id AND ticket_id = t.id), ''), ARRAY(SELECT DISTINCT file FROM claims WHERE agent_id = a.id ORDER BY 1)
		FROM agents a `+activeTicketSQL+` WHERE a.id = $1`, v.agent.ID,
	).Scan(&out.ComplianceScore, &out.CoordinatorNotes, &active.ID, &active.Key, &active.Title, &active.Status, &expected, &claimed,
		&out.Resume.SessionID, &out.Resume.Files)
	if err == nil {
		err = v.deliver(ctx, out.CoordinatorNotes)
	}
	if err != nil || active.ID == "" {
		return err
	}
	out.Resume.ActiveTicket = &active
	if out.Resume.FilesToClaim = without(claimed, out.Resume.Files); len(out.Resume.FilesToClaim) > 0 {
		out.Resume.NextAction = "You no longer hold filesToClaim. Begin " + active.Key +
			" again with mesh_ticket_begin before you edit them."
	}
	if out.ConflictRisk, err = v.othersClaims(ctx, expected); err != nil {
		return err
	}
	out.CollisionWarnings, err = postgres.Collect(ctx, v.db, func(c *wire.Collision) []any { return []any{&c.File, &c.TicketKey} }, `
		SELECT file, key FROM tickets, unnest(expected_files) file
		WHERE project_id = $1 AND status = 'in_progress' AND assignee_id <> $2 AND file = ANY ($3) ORDER BY 1, 2 LIMIT $4`, v.project.ID, v.agent.ID, out.Resume.Files, maxClaimsAtOnce)
	return err
}

var repoWrapping = regexp.MustCompile(`^([a-z+]+://)?([^@/]*@)?|(\.git)?/*$`)

// repoName is the same for a repository's SSH and HTTPS addresses, and holds no password.
func repoName(address string) string {
	return strings.Replace(repoWrapping.ReplaceAllString(strings.ToLower(strings.TrimSpace(address)), ""), ":", "/", 1)
}

func (v *visit) setup() *wire.Setup {
	return &wire.Setup{
		Needed: true, ProjectName: v.project.Name, BriefVersion: v.project.BriefVersion,
		Message: "This project has no brief and no tickets. Offer to set it up.",
		Steps: []string{
			"In an existing codebase, draft the brief and the first tickets from the repository. In an empty folder, ask your person what they want to build.",
			"Show your person the draft, and write nothing until they agree.",
			"Save the whole brief in one mesh_brief_update, with this briefVersion as expectedVersion. Only a lead can change it afterwards.",
			"File the tickets with mesh_ticket_batch.",
		},
	}
}

func (v *visit) overview(ctx context.Context, _ api.None) (out wire.Overview, err error) {
	out.Project = v.project
	if out.Counts, err = v.tally(ctx, v.project.ID); err != nil {
		return out, err
	}
	cards, err := v.heads(ctx, v.wholeProject(), glance, wire.InReview, wire.Blocked)
	if err != nil {
		return out, err
	}
	out.Review, out.Blocked = within(cards, wire.InReview), within(cards, wire.Blocked)
	if out.Alerts, err = v.entries(ctx, glance, `type = 'ALERT' AND created_at > now() - interval '7 days'`); err != nil {
		return out, err
	}
	if out.Claims, err = v.claims(ctx, api.Paging{Limit: 2 * glance}); err != nil {
		return out, err
	}
	if out.Ledger, err = v.entries(ctx, ledgerGlance, `true`); err != nil {
		return out, err
	}
	err = v.db.QueryRow(ctx, `SELECT count(*) FROM agents WHERE project_id = $1 AND NOT ended`, v.project.ID).Scan(&out.Agents)
	return out, err
}
