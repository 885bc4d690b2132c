package projects

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/repo"
)

const (
	maxClaimsPerAgent = 500
	// maxConflicts bounds a list of the claims that are in the way, which one glob could make as long as all of them.
	maxConflicts = 100
)

// claimRow is a row of the view held_claims.
type claimRow struct {
	wire.Claim
	ProjectID, Folded, TicketID, AccountID, Terminal string
}

func (c *projectCall) claimToWire(row claimRow) wire.Claim {
	row.Session = c.ownSession(row.AccountID, row.Session)
	return row.Claim
}

// heldClaims lists all of the project's. No index could say which of them a folder or a glob overlaps.
func (c *projectCall) heldClaims(ctx context.Context) ([]claimRow, error) {
	return postgres.Rows[claimRow](ctx, c.db, "list the project's claims", `
		SELECT * FROM held_claims WHERE project_id = @project ORDER BY folded`,
		postgres.Args{"project": c.project.ID})
}

// excludes reports whether a claim keeps an agent's work on a ticket off its files. The terminals of a shared agent cannot be told
// apart for certain, so there a claim is its ticket's alone.
func (r claimRow) excludes(agentID, platform, ticketID string) bool {
	return r.AgentID != agentID || platform == wire.OAuth && r.TicketID != ticketID
}

// conflicts picks the claims that keep the caller's work on a ticket off some files, each once.
func (c *projectCall) conflicts(held []claimRow, ticketID string, files []string) []wire.Claim {
	var found []claimRow
	for _, claim := range held {
		isRepeat := len(found) > 0 && found[len(found)-1].Folded == claim.Folded
		if len(found) == maxConflicts || isRepeat {
			continue
		}
		if claim.excludes(c.agent.ID, c.agent.Platform, ticketID) && overlapsAny(claim.File, files) {
			found = append(found, claim)
		}
	}
	return convert(found, c.claimToWire)
}

func overlapsAny(file string, files []string) bool {
	return slices.ContainsFunc(files, func(other string) bool { return repo.Overlap(file, other) })
}

func (c *projectCall) ticketClaims(ctx context.Context, ticket *ticketState) ([]wire.Claim, error) {
	rows, err := postgres.Rows[claimRow](ctx, c.db, "list the ticket's claims", `
		SELECT * FROM held_claims WHERE project_id = @project AND ticket_id = @ticket ORDER BY folded`,
		postgres.Args{"project": c.project.ID, "ticket": ticket.ID})
	if err != nil {
		return nil, err
	}
	return convert(rows, c.claimToWire), nil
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
	fetched, err := postgres.Rows[claimRow](ctx, c.db, "list the claims", `
		SELECT DISTINCT ON (folded) * FROM held_claims WHERE project_id = @project AND folded > @after ORDER BY folded LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "after": page.After.Key, "limit": page.Fetch()})
	if err != nil {
		return wire.ClaimList{}, err
	}
	rows, next := postgres.Cut(page, fetched, func(row claimRow) (string, string) { return row.Folded, "" })
	return wire.ClaimList{Claims: convert(rows, c.claimToWire), Total: total, More: moreAfter(next)}, nil
}

func (c *projectCall) dropLapsedClaims(ctx context.Context) error {
	return postgres.Exec(ctx, c.db, "drop lapsed claims", `
		DELETE FROM claims c USING timed_claims t
		WHERE t.project_id = @project AND t.lapses_at <= now()
			AND (c.project_id, c.folded, c.ticket_id) = (t.project_id, t.folded, t.ticket_id)`,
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
	file := postgres.Args{"project": c.project.ID, "file": fileKey(files[0])}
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
	if err := c.leaveNotice(ctx, claim.AgentID, claim.TicketKey, note); err != nil {
		return api.Effect{}, err
	}
	c.audit(ctx, "Released a claim", claim.File)
	return api.Effect{}, postgres.Exec(ctx, c.db, "release a claim", `
		DELETE FROM claims WHERE project_id = @project AND folded = @file`, file)
}

// claimFiles claims all of some files for the caller's work on a ticket, or refuses.
func (c *projectCall) claimFiles(ctx context.Context, ticket *ticketState, files []string) error {
	if err := c.dropLapsedClaims(ctx); err != nil {
		return err
	}
	held, err := c.heldClaims(ctx)
	if err != nil {
		return err
	}
	// What it holds already stays its own, even if an earlier version let another claim overlap that.
	own := filesOf(held, func(claim claimRow) bool { return claim.AgentID == c.agent.ID && claim.TicketID == ticket.ID })
	files = filesExcept(files, own)
	if conflicts := c.conflicts(held, ticket.ID, files); len(conflicts) > 0 {
		return c.errClaimed(files, conflicts)
	}
	if countClaimsOf(held, c.agent.ID)+len(files) >= maxClaimsPerAgent {
		return api.Errorf(http.StatusBadRequest, "An agent holds fewer than %d files at once. Hand off a ticket first.", maxClaimsPerAgent)
	}
	return c.insertClaims(ctx, c.agent.ID, ticket, files)
}

func (c *projectCall) errClaimed(files []string, conflicts []wire.Claim) error {
	first := conflicts[0]
	message := fmt.Sprintf("%s is claimed by %s for %s", first.File, first.Agent, first.TicketKey)
	wanted := files[slices.IndexFunc(files, func(file string) bool { return repo.Overlap(file, first.File) })]
	if fileKey(wanted) != fileKey(first.File) {
		message += ", and overlaps " + wanted
	}
	message += ". Nothing was claimed."
	switch {
	case first.Session != "":
		message += " That is another session of your person's: ask it with tzmesh_send to " + first.Agent + "."
	case first.AgentID == c.agent.ID:
		message += " Under one sign-in, a file is held for one ticket at a time."
	}
	return wire.ErrConflict.New("%s", message).With(wire.Details{
		Conflicts: conflicts,
		Recovery:  recovery("WAIT_OR_PICK_ANOTHER", wire.Begin.Spec, "Take another ticket, or try again once those files are free."),
	})
}

func (c *projectCall) insertClaims(ctx context.Context, agentID string, ticket *ticketState, files []string) error {
	return postgres.Exec(ctx, c.db, "claim files", `
		INSERT INTO claims (project_id, agent_id, ticket_id, file, folded)
		SELECT @project, @agent, @ticket, file, folded FROM unnest(@files::text[], @folded::text[]) wanted (file, folded)
		ON CONFLICT DO NOTHING`,
		postgres.Args{"project": c.project.ID, "agent": agentID, "ticket": ticket.ID, "files": files, "folded": convert(files, fileKey)})
}

// restoreClaims gives a ticket's files back to its agent, but for those that another has taken.
// An agent that is suspended, has ended or has timed out gets none. Its status names whatever it lacks.
func (c *projectCall) restoreClaims(ctx context.Context, ticket *ticketState) error {
	if err := c.dropLapsedClaims(ctx); err != nil {
		return err
	}
	platform, err := postgres.Value[string](ctx, c.db, "check that the ticket's agent is at work", `
		SELECT a.platform FROM calling_agents a
		LEFT JOIN sessions s ON s.agent_id = a.id AND s.ticket_id = @ticket AND s.replaced_at IS NULL
		WHERE a.id = @agent AND a.suspension = '' AND NOT a.dormant AND claims_lapse_at(least(a.last_call, s.last_call), @minutes) > now()`,
		postgres.Args{"agent": asID(ticket.AssigneeID), "ticket": ticket.ID, "minutes": c.project.ClaimMinutes})
	if postgres.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	held, err := c.heldClaims(ctx)
	if err != nil {
		return err
	}
	if countClaimsOf(held, ticket.AssigneeID)+len(ticket.ClaimedFiles) >= maxClaimsPerAgent {
		return nil
	}
	taken := filesOf(held, func(claim claimRow) bool { return claim.excludes(ticket.AssigneeID, platform, ticket.ID) })
	free := slices.DeleteFunc(slices.Clone(ticket.ClaimedFiles), func(file string) bool { return overlapsAny(file, taken) })
	return c.insertClaims(ctx, ticket.AssigneeID, ticket, free)
}

// filesOf lists the files of the claims that pass a test.
func filesOf(claims []claimRow, passes func(claimRow) bool) []string {
	var files []string
	for _, claim := range claims {
		if passes(claim) {
			files = append(files, claim.File)
		}
	}
	return files
}

func countClaimsOf(claims []claimRow, agentID string) int {
	return len(filesOf(claims, func(claim claimRow) bool { return claim.AgentID == agentID }))
}
