package projects

import (
	"context"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	maxClaimsAtOnce   = 20
	maxClaimsPerAgent = 500
)

// othersClaims lists what other agents hold of some files. Case is ignored, as many file systems do.
func (c *projectCall) othersClaims(ctx context.Context, files []string) ([]wire.Claim, error) {
	return postgres.Rows[wire.Claim](ctx, c.db, "list other agents' claims", `
		SELECT DISTINCT ON (folded) file, agent_id, agent, ticket_key, claimed_at, lapses_at FROM held_claims
		WHERE project_id = @project AND folded = ANY (@files) AND agent_id <> @agent ORDER BY folded`,
		postgres.Args{"project": c.project.ID, "files": foldAll(files), "agent": c.agent.ID})
}

func (c *projectCall) ticketClaims(ctx context.Context, ticket *ticketState) ([]wire.Claim, error) {
	return postgres.Rows[wire.Claim](ctx, c.db, "list the ticket's claims", `
		SELECT DISTINCT ON (folded) file, agent_id, agent, ticket_key, claimed_at, lapses_at FROM held_claims
		WHERE project_id = @project AND ticket_id = @ticket ORDER BY folded`,
		postgres.Args{"project": c.project.ID, "ticket": ticket.ID})
}

func (c *projectCall) listClaims(ctx context.Context, in api.Paging) (wire.ClaimList, error) {
	page, err := postgres.NewPage(in, "")
	if err != nil {
		return wire.ClaimList{}, err
	}
	total, err := postgres.Value[int](ctx, c.db, "count the claims", `
		SELECT count(DISTINCT folded) FROM held_claims WHERE project_id = @project`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return wire.ClaimList{}, err
	}
	fetched, err := postgres.Rows[wire.Claim](ctx, c.db, "list the claims", `
		SELECT DISTINCT ON (folded) file, agent_id, agent, ticket_key, claimed_at, lapses_at FROM held_claims
		WHERE project_id = @project AND folded > @after ORDER BY folded LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "after": page.After.Key, "limit": page.Fetch()})
	if err != nil {
		return wire.ClaimList{}, err
	}
	claims, next := postgres.Cut(page, fetched, func(claim wire.Claim) (string, string) { return fold.Text(claim.File), "" })
	return wire.ClaimList{Claims: claims, Total: total, More: moreAfter(next)}, nil
}

func (c *projectCall) dropLapsedClaims(ctx context.Context) error {
	return postgres.Exec(ctx, c.db, "drop lapsed claims", `
		DELETE FROM claims c USING agents a, projects p
		WHERE c.project_id = @project AND a.id = c.agent_id AND p.id = @project AND claims_lapse_at(a.last_call, p.claim_minutes) <= now()`,
		postgres.Args{"project": c.project.ID})
}

// releaseTicketClaims releases the files that were claimed for a ticket, and counts them.
func (c *projectCall) releaseTicketClaims(ctx context.Context, ticket *ticketState) (int, error) {
	return postgres.Affected(ctx, c.db, "release the ticket's claims", `DELETE FROM claims WHERE ticket_id = @ticket`,
		postgres.Args{"ticket": ticket.ID})
}

func (c *projectCall) releaseClaim(ctx context.Context, in wire.ReleaseRequest) (api.Effect, error) {
	files := []string{in.File}
	if err := checkFiles("file", &files, 1, 1); err != nil {
		return api.Effect{}, err
	}
	file := postgres.Args{"project": c.project.ID, "file": fold.Text(files[0])}
	claim, err := postgres.Row[wire.Claim](ctx, c.db, "find a file's claim", `
		SELECT file, agent_id, agent, ticket_key FROM held_claims WHERE project_id = @project AND folded = @file LIMIT 1`, file)
	if postgres.Missing(err) {
		return api.Effect{Unchanged: true}, nil
	}
	if err != nil {
		return api.Effect{}, err
	}
	if in.AgentID != "" && in.AgentID != claim.AgentID {
		return api.Effect{}, wire.ErrConflict.New("%s has meanwhile passed to %s, and was left alone.", claim.File, claim.Agent)
	}
	note := "Your claim on " + claim.File + " was released. Begin the ticket again before you edit that file."
	if err := c.leaveNote(ctx, claim.AgentID, claim.TicketKey, note); err != nil {
		return api.Effect{}, err
	}
	c.audit(ctx, "Released a claim", claim.File)
	return api.Effect{}, postgres.Exec(ctx, c.db, "release a claim", `
		DELETE FROM claims WHERE project_id = @project AND folded = @file`, file)
}

// claimFiles claims all of some files for the caller's agent, or refuses.
func (c *projectCall) claimFiles(ctx context.Context, ticket *ticketState, files []string) error {
	if err := c.dropLapsedClaims(ctx); err != nil {
		return err
	}
	conflicts, err := c.othersClaims(ctx, files)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		first := conflicts[0]
		refusal := wire.ErrConflict.New("%s is claimed by %s for %s. Nothing was claimed.", first.File, first.Agent, first.TicketKey)
		return refusal.With(wire.Details{
			Conflicts: conflicts,
			Recovery:  recovery("WAIT_OR_PICK_ANOTHER", wire.Begin.Spec, "Take another ticket, or try again once those files are free."),
		})
	}
	err = postgres.Exec(ctx, c.db, "claim files", `
		INSERT INTO claims (project_id, agent_id, ticket_id, file, folded)
		SELECT @project, @agent, @ticket, file, folded FROM unnest(@files::text[], @folded::text[]) wanted (file, folded)
		ON CONFLICT DO NOTHING`,
		postgres.Args{"project": c.project.ID, "agent": c.agent.ID, "ticket": ticket.ID, "files": files, "folded": foldAll(files)})
	if err != nil {
		return err
	}
	held, err := postgres.Value[int](ctx, c.db, "count the agent's claims", `SELECT count(*) FROM claims WHERE agent_id = @agent`,
		postgres.Args{"agent": c.agent.ID})
	if err != nil {
		return err
	}
	if held >= maxClaimsPerAgent {
		return api.Errorf(http.StatusBadRequest, "An agent holds fewer than %d files at once. Hand off a ticket first.", maxClaimsPerAgent)
	}
	return nil
}

// restoreClaims gives a ticket's files back to its agent, but for those that another has taken.
// An agent that is suspended or has timed out gets none. Its status names whatever it lacks.
func (c *projectCall) restoreClaims(ctx context.Context, ticket *ticketState) error {
	if err := c.dropLapsedClaims(ctx); err != nil {
		return err
	}
	return postgres.Exec(ctx, c.db, "restore the ticket's claims", `
		INSERT INTO claims (project_id, agent_id, ticket_id, file, folded)
		SELECT p.id, a.id, @ticket, wanted.file, wanted.folded
		FROM projects p, agents a, unnest(@files::text[], @folded::text[]) wanted (file, folded)
		WHERE p.id = @project AND a.id = @agent AND a.suspension = '' AND claims_lapse_at(a.last_call, p.claim_minutes) > now()
			AND (SELECT count(*) FROM claims WHERE agent_id = @agent) + cardinality(@files) < @max_claims
			AND NOT EXISTS (SELECT FROM claims c WHERE c.project_id = @project AND c.folded = wanted.folded AND c.agent_id <> @agent)
		ON CONFLICT DO NOTHING`,
		postgres.Args{
			"project": c.project.ID, "agent": asID(ticket.AssigneeID), "ticket": ticket.ID,
			"files": ticket.ClaimedFiles, "folded": foldAll(ticket.ClaimedFiles), "max_claims": maxClaimsPerAgent,
		})
}

func foldAll(files []string) []string { return convert(files, fold.Text) }

// filesExcept is the files that are not among some others, in any spelling.
func filesExcept(files, others []string) []string {
	folded := foldAll(others)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return slices.Contains(folded, fold.Text(file)) })
}
