package projects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	maxClaimsAtOnce   = 20
	maxClaimsPerAgent = 500
)

const (
	// lapsesSQL is when the claims of agent a in project p run out.
	lapsesSQL = `a.last_call + make_interval(mins => p.claim_minutes)`
	// heldSQL is the claims c that stand in project $1.
	heldSQL = ` FROM claims c JOIN agents a ON a.id = c.agent_id JOIN projects p ON p.id = c.project_id WHERE c.project_id = $1 AND ` + lapsesSQL + ` > now()`
)

func (v *visit) claimsWhere(ctx context.Context, condition string, args ...any) ([]wire.Claim, error) {
	return postgres.Collect(ctx, v.db, func(c *wire.Claim) []any {
		return []any{&c.File, &c.AgentID, &c.Agent, &c.TicketKey, &c.ClaimedAt, &c.LapsesAt}
	}, `SELECT DISTINCT ON (c.folded) c.file, a.id, a.name, (SELECT key FROM tickets WHERE id = c.ticket_id), c.claimed_at, `+lapsesSQL+heldSQL+` AND `+condition,
		append([]any{v.project.ID}, args...)...)
}

// othersClaims lists what other agents hold of some files. Case is ignored, as many file systems do.
func (v *visit) othersClaims(ctx context.Context, files []string) ([]wire.Claim, error) {
	return v.claimsWhere(ctx, `c.folded = ANY ($2) AND c.agent_id <> $3 ORDER BY c.folded`, foldAll(files), v.agent.ID)
}

func (v *visit) claims(ctx context.Context, in api.Paging) (out wire.ClaimList, err error) {
	page, err := postgres.NewPage(in, "")
	if err == nil {
		err = v.db.QueryRow(ctx, `SELECT count(DISTINCT c.folded)`+heldSQL, v.project.ID).Scan(&out.Total)
	}
	if err != nil {
		return out, err
	}
	rows, err := v.claimsWhere(ctx, `c.folded > $2 ORDER BY c.folded LIMIT $3`, page.After.Key, page.Fetch())
	rows, next := postgres.Cut(page, rows, func(c wire.Claim) (string, string) { return fold.Text(c.File), "" })
	out.Claims, out.More = rows, more(next)
	return out, err
}

func (v *visit) dropLapsed(ctx context.Context) error {
	return v.exec(ctx, `DELETE FROM claims c USING agents a, projects p WHERE c.project_id = $1 AND a.id = c.agent_id AND p.id = $1 AND `+lapsesSQL+` <= now()`, v.project.ID)
}

// releaseTicket frees the files that were claimed for a ticket, and names them.
func (v *visit) releaseTicket(ctx context.Context, t *ticket) ([]string, error) {
	return postgres.Collect(ctx, v.db, postgres.Column[string], `WITH freed AS (DELETE FROM claims WHERE ticket_id = $1 RETURNING file) SELECT file FROM freed ORDER BY 1`, t.ID)
}

func (v *visit) releaseClaim(ctx context.Context, in wire.ReleaseRequest) (out api.Effect, err error) {
	files := []string{in.File}
	if err := checkFiles("file", &files, 1, 1); err != nil {
		return out, err
	}
	held, err := v.claimsWhere(ctx, `c.folded = $2`, fold.Text(files[0]))
	if err != nil || len(held) == 0 {
		return api.Effect{Unchanged: true}, err
	}
	claim := held[0]
	if in.AgentID != "" && in.AgentID != claim.AgentID {
		return out, wire.ErrConflict.New("%s has meanwhile passed to %s, and was left alone.", claim.File, claim.Agent)
	}
	v.note(ctx, "Released a claim", claim.File)
	if err := v.leaveNote(ctx, claim.AgentID, claim.TicketKey, "Your claim on "+claim.File+" was released. Begin the ticket again before you edit that file."); err != nil {
		return out, err
	}
	return out, v.exec(ctx, `DELETE FROM claims WHERE project_id = $1 AND folded = $2`, v.project.ID, fold.Text(claim.File))
}

func (v *visit) claim(ctx context.Context, t *ticket, files []string) error {
	if err := v.dropLapsed(ctx); err != nil {
		return err
	}
	conflicts, err := v.othersClaims(ctx, files)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return wire.ErrConflict.New("%s is claimed by %s for %s. Nothing was claimed.", conflicts[0].File, conflicts[0].Agent, conflicts[0].TicketKey).With(wire.Details{
			Conflicts: conflicts, Recovery: recovery("WAIT_OR_PICK_ANOTHER", wire.Begin.Spec, "Take another ticket, or try again once those files are free."),
		})
	}
	err = v.exec(ctx, `
		INSERT INTO claims (project_id, agent_id, ticket_id, file, folded) SELECT $1, $2, $3, * FROM unnest($4::text[], $5::text[]) ON CONFLICT DO NOTHING`,
		v.project.ID, v.agent.ID, t.ID, files, foldAll(files))
	return cmp.Or(err, below(ctx, v.db, maxClaimsPerAgent, "An agent holds fewer than %d files at once. Hand off a ticket first.", `claims WHERE agent_id = $1`, v.agent.ID))
}

// claimAgain gives a ticket's files back to its agent, but for those that another has taken.
// An agent that is suspended or has timed out gets none. Its status names whatever it lacks.
func (v *visit) claimAgain(ctx context.Context, t *ticket) error {
	if err := v.dropLapsed(ctx); err != nil {
		return err
	}
	return v.exec(ctx, `
		INSERT INTO claims (project_id, agent_id, ticket_id, file, folded)
		SELECT p.id, a.id, $3, f.file, f.folded FROM projects p, agents a, unnest($4::text[], $5::text[]) f (file, folded)
		WHERE p.id = $1 AND a.id = $2 AND a.suspension = '' AND `+lapsesSQL+` > now()
			AND (SELECT count(*) FROM claims WHERE agent_id = $2) + cardinality($4) < $6
			AND NOT EXISTS (SELECT FROM claims c WHERE c.project_id = $1 AND c.folded = f.folded AND c.agent_id <> $2)
		ON CONFLICT DO NOTHING`, v.project.ID, asID(t.AssigneeID), t.ID, t.claimedFiles, foldAll(t.claimedFiles), maxClaimsPerAgent)
}

// without is the files that are not among some others, in any spelling.
func without(files, others []string) []string {
	folded := foldAll(others)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return slices.Contains(folded, fold.Text(file)) })
}

func (v *visit) begin(ctx context.Context, in wire.BeginRequest) (out wire.Begun, err error) {
	t, err := v.ticket(ctx, in.TicketID)
	if err = cmp.Or(err, checkFiles("files", &in.Files, 1, maxClaimsAtOnce)); err != nil {
		return out, err
	}
	if t.Status != wire.InProgress {
		if err := v.checkTransition(t, wire.InProgress); err != nil {
			return out, err
		}
	}
	t.Acknowledged = t.Acknowledged || (in.AcknowledgeCriteria && len(t.AcceptanceCriteria) > 0)
	// A clash over files is reported before one over the ticket, because it lists more.
	if err := cmp.Or(v.claim(ctx, t, in.Files), v.take(t), v.criteriaGate(t)); err != nil {
		return out, err
	}
	if err := v.move(ctx, t, wire.InProgress, abridge("Began, claiming "+strings.Join(in.Files, ", "))); err != nil {
		return out, err
	}
	t.claimedFiles = append(without(t.claimedFiles, in.Files), in.Files...)
	t.claimedFiles = t.claimedFiles[max(0, len(t.claimedFiles)-maxChangedFiles):]
	t.addWorker(v.agent.ID)
	// Beginning again, to claim more or after a lost answer, carries on the same session.
	err = v.db.QueryRow(ctx, `
		INSERT INTO sessions VALUES ($1, $2, $3) ON CONFLICT (agent_id, ticket_id) DO UPDATE SET id = sessions.id
		RETURNING id, (SELECT max(position) FROM ledger WHERE ticket_id = $3)`, secret.NewID("sess_"), v.agent.ID, t.ID).Scan(&out.SessionID, &t.begunFrom)
	if err != nil {
		return out, err
	}
	out.Ticket = t.standing()
	out.NextAction = fmt.Sprintf("Log PROGRESS with mesh_ledger_add as you work on %s. Then run its verificationCommand, log that as TESTED, and call mesh_handoff.", t.Key)
	return out, v.save(ctx, t, "Began a ticket")
}

// sessionTicket checks that a session is the caller's, and loads the ticket named, or else the session's.
func (v *visit) sessionTicket(ctx context.Context, session, named string) (*ticket, error) {
	var id string
	err := v.db.QueryRow(ctx, `SELECT ticket_id FROM sessions WHERE id = $1 AND agent_id = $2`, strings.TrimSpace(session), v.agent.ID).Scan(&id)
	if err != nil {
		return nil, postgres.IfMissing(err, hinted(api.Invalid("sessionId", "The sessionId must be one that you got by beginning a ticket."),
			"BEGIN_TICKET", wire.Begin.Spec, "mesh_status gives your active ticket's session, and mesh_ticket_begin starts one."))
	}
	return v.ticket(ctx, cmp.Or(strings.TrimSpace(named), id))
}
