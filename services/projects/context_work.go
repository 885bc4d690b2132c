package projects

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

const (
	maxOtherSessions = 20
	// scoredHandoffs is how many of an agent's latest the view agent_work scores.
	scoredHandoffs = 20
)

// activeTicket is a ticket that is being worked on. It is zero for none.
type activeTicket struct {
	wire.Standing
	SessionID     string
	ExpectedFiles []string
	ClaimedFiles  []string
}

// agentWork is where an agent's own work stands.
type agentWork struct {
	ComplianceScore, Handoffs int
	Notes                     []wire.Note
	activeTicket
}

func (c *projectCall) addAgentWork(ctx context.Context, out *wire.Context) error {
	work, err := postgres.Row[agentWork](ctx, c.db, "read the agent's work", `
		SELECT compliance_score, notes,
			(SELECT count(*) FROM (SELECT FROM handoffs WHERE agent_id = a.id LIMIT @scored) latest) AS handoffs,
			coalesce(ticket_id::text, '') AS id, coalesce(ticket_key, '') AS key, coalesce(ticket_title, '') AS title,
			coalesce(ticket_status, '') AS status, expected_files, claimed_files,
			coalesce((
				SELECT s.id FROM sessions s WHERE s.agent_id = a.id AND s.ticket_id = a.ticket_id AND s.replaced_at IS NULL
			), '') AS session_id
		FROM agent_work a WHERE a.id = @agent`,
		postgres.Args{"agent": c.agent.ID, "scored": scoredHandoffs})
	if err != nil {
		return err
	}
	if c.agent.Platform != wire.Paired {
		if err := c.addOtherSessions(ctx, &work, &out.Resume); err != nil {
			return err
		}
	}
	setNotesToUTC(work.Notes)
	if err := c.markNotesRead(ctx, work.Notes); err != nil {
		return err
	}
	out.ComplianceScore, out.ComplianceNote, out.CoordinatorNotes = work.ComplianceScore, work.explainScore(), work.Notes
	if work.ID == "" {
		return nil
	}
	return c.addActiveTicket(ctx, work.activeTicket, out)
}

// explainScore is empty for a full score.
func (w agentWork) explainScore() string {
	if w.ComplianceScore == 100 {
		return ""
	}
	clean := math.Round(float64(w.ComplianceScore*w.Handoffs) / 100)
	return fmt.Sprintf("%.0f of your last %d accepted handoffs passed every gate at the first try. The score limits nothing. "+
		"To raise it, log a passing TESTED entry before mesh_handoff.", clean, w.Handoffs)
}

// sessionTicket is a ticket that one of the person's AI tools works on.
type sessionTicket struct {
	activeTicket
	AgentID, Agent, Terminal string
	LastCall                 time.Time
	Dormant, Lapsed          bool
}

// addOtherSessions lists what the person's other sessions work on, and takes that out of a shared agent's work.
func (c *projectCall) addOtherSessions(ctx context.Context, work *agentWork, resume *wire.Resume) error {
	tickets, err := postgres.Rows[sessionTicket](ctx, c.db, "list the tickets of the person's sessions", `
		SELECT id, key, title, status, session_id, expected_files, claimed_files, agent_id, agent, terminal, dormant,
			coalesce(last_call, updated_at) AS last_call, coalesce(claims_lapse_at(last_call, @minutes) <= now(), true) AS lapsed
		FROM held_tickets
		WHERE project_id = @project AND status = ANY (@working::text[]) AND account_id = @account AND platform <> 'paired'
		ORDER BY (session_id = @session AND session_id <> '') DESC, dormant DESC, array_position(@working, status), updated_at DESC`,
		postgres.Args{
			"project": c.project.ID, "account": c.Account, "session": c.sessionID, "minutes": c.project.ClaimMinutes,
			"working": append([]wire.Status{wire.InProgress, wire.Blocked}, c.project.Columns...),
		})
	if err != nil {
		return err
	}
	if c.isShared() {
		work.activeTicket = activeTicket{}
	}
	for _, ticket := range tickets {
		if c.isOwn(ticket.AgentID, ticket.Terminal) {
			if work.ID == "" {
				work.activeTicket = ticket.activeTicket
			}
			continue
		}
		if c.isShared() {
			work.Notes = slices.DeleteFunc(work.Notes, func(note wire.Note) bool { return note.TicketKey == ticket.Key })
		}
		if ticket.ID == c.lostTicketID {
			resume.NextAction = takenOver(ticket.Key)
		}
		if len(resume.OtherSessions) < maxOtherSessions {
			resume.OtherSessions = append(resume.OtherSessions, ticket.toWire())
		}
	}
	if resume.NextAction == "" && work.ID == "" && len(resume.OtherSessions) > 0 {
		resume.NextAction = c.otherSessionsHint()
	}
	return nil
}

func (t sessionTicket) toWire() wire.OtherSession {
	state := wire.SessionActive
	switch {
	case t.Dormant:
		state = wire.SessionEnded
	case t.Lapsed:
		state = wire.SessionIdle
	}
	return wire.OtherSession{Ticket: t.Standing, Agent: t.Agent, State: state, LastCall: t.LastCall}
}

func (c *projectCall) otherSessionsHint() string {
	hint := "Another session has each ticket in otherSessions. "
	if c.isShared() {
		hint += "If you began one, call mesh_status with its sessionId. "
	}
	return hint + "Leave them alone, unless that session has ended or your person wants you to carry one on: then " + takeOverHint
}

func (c *projectCall) addActiveTicket(ctx context.Context, ticket activeTicket, out *wire.Context) error {
	held, err := c.heldClaims(ctx)
	if err != nil {
		return err
	}
	files := filesOf(held, func(claim claimRow) bool { return c.isOwn(claim.AgentID, claim.Terminal) })
	slices.Sort(files)
	files = slices.Compact(files)
	out.Resume.ActiveTicket, out.Resume.SessionID, out.Resume.Files = &ticket.Standing, ticket.SessionID, files
	out.Resume.FilesToClaim = filesExcept(ticket.ClaimedFiles, files)
	if len(out.Resume.FilesToClaim) > 0 {
		out.Resume.NextAction = strings.TrimSpace(out.Resume.NextAction +
			" You no longer hold filesToClaim. Begin " + ticket.Key + " again with mesh_ticket_begin before you edit them.")
	}
	if c.project.RequireConsent {
		consent, err := c.readConsent(ctx, ticket.ID)
		if err != nil {
			return err
		}
		if !allowsWork(consent) {
			out.Resume.NextAction = nextActionWithout(consent, ticket.Key)
		}
	}
	out.ConflictRisk = c.conflicts(held, ticket.ID, ticket.ExpectedFiles)
	if len(files) == 0 {
		return nil
	}
	out.CollisionWarnings, err = c.findCollisions(ctx, ticket.ID, files)
	return err
}

// findCollisions lists what others' tickets in progress expect of the files that the caller holds.
func (c *projectCall) findCollisions(ctx context.Context, ticketID string, files []string) ([]wire.Collision, error) {
	type expectedFile struct {
		File       string
		TicketKeys []string
	}
	prefixes, folders := fixedParts(files)
	// The last condition only spares sending every ticket's files. It lets through all that it cannot judge.
	expected, err := postgres.Rows[expectedFile](ctx, c.db, "list the files that other tickets expect", `
		SELECT file COLLATE "C" AS file, (array_agg(key ORDER BY key))[1:(@limit::integer)] AS ticket_keys
		FROM tickets, unnest(expected_files) file
		WHERE project_id = @project AND status = 'in_progress'
			AND (assignee_id <> @agent OR @shared AND assignee_id = @agent AND id <> @ticket)
			AND (
				lower(file COLLATE "C") ^@ ANY (@prefixes::text[]) OR lower(file COLLATE "C") = ANY (@folders::text[])
				OR file LIKE ANY (ARRAY['%*%', '%?%', '%{%']) OR octet_length(file) <> length(file)
			)
		GROUP BY 1 ORDER BY 1`,
		postgres.Args{
			"project": c.project.ID, "agent": c.agent.ID, "shared": c.isShared(), "ticket": ticketID, "limit": wire.MaxClaimsAtOnce,
			"prefixes": prefixes, "folders": folders,
		})
	if err != nil {
		return nil, err
	}
	var collisions []wire.Collision
	for _, one := range expected {
		if len(collisions) < wire.MaxClaimsAtOnce && overlapsAny(one.File, files) {
			for _, key := range one.TicketKeys {
				collisions = append(collisions, wire.Collision{File: one.File, TicketKey: key})
			}
		}
	}
	return collisions[:min(len(collisions), wire.MaxClaimsAtOnce)], nil
}

// fixedParts gives what a plain path starts with if it is inside one of some claims, and what it is if one of them is inside it.
func fixedParts(claims []string) (prefixes, folders []string) {
	for _, claim := range claims {
		prefix := repo.Key(claim)
		if wildcard := strings.IndexAny(prefix, "*?{["); wildcard >= 0 {
			prefix = strings.TrimSuffix(prefix[:wildcard], "/")
		}
		prefixes = append(prefixes, prefix)
		for i, char := range prefix {
			if char == '/' {
				folders = append(folders, prefix[:i], prefix[:i+1])
			}
		}
	}
	return prefixes, folders
}
