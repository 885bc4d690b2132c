package projects

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	maxArtifacts    = 10
	maxToolResults  = 100
	maxChangedFiles = 500
	pullRequest     = "pull_request"
)

func checkReport(r *wire.Report) error {
	if len(r.Artifacts) > maxArtifacts {
		return api.Invalid("artifacts", "A handoff takes %d artifacts at most.", maxArtifacts)
	}
	for i := range r.Artifacts {
		a := &r.Artifacts[i]
		err := cmp.Or(required("type", &a.Type, []string{pullRequest, "branch", "commit", "deploy"}), checkURL("url", &a.URL),
			check.Line("ref", &a.Ref, maxLine), check.Line("title", &a.Title, maxLine))
		if err != nil {
			return api.Invalid("artifacts", "Artifact %d: %v", i+1, err)
		}
	}
	return cmp.Or(check.RequiredLine("moduleName", &r.ModuleName, maxName), requiredText("summary", &r.Summary),
		check.Paragraphs("testResults", &r.TestResults, maxLine), check.Paragraphs("diffStat", &r.DiffStat, maxLine))
}

func (v *visit) handOff(ctx context.Context, in wire.HandoffRequest) (out wire.HandedOff, err error) {
	if len(in.ToolResults) > maxToolResults {
		return out, api.Invalid("toolResults", "A handoff takes %d tool results at most.", maxToolResults)
	}
	if err := checkReport(&in.Report); err != nil {
		return out, err
	}
	failed := resultOf(in.TestResults) == wire.Failed
	in.TestResults = withoutContents(in.TestResults)
	if failed && resultOf(in.TestResults) != wire.Failed {
		// The words that said so were among those left out.
		in.TestResults = "Failed: " + in.TestResults
	}
	t, err := v.sessionTicket(ctx, in.SessionID, in.TicketID)
	switch {
	case err != nil:
		return out, err
	case t.AssigneeID != v.agent.ID:
		return out, hinted(api.Errorf(http.StatusForbidden, "Only its assignee hands off %s, and that is not you.", t.Key), "BEGIN_TICKET", wire.Begin.Spec, "Check the ticket with mesh_ticket_get.")
	case t.Status != wire.InProgress:
		return out, wire.ErrConflict.New("Only a ticket in progress is handed off, and %s is in the column %s.", t.Key, v.project.Words(t.Status))
	}
	for _, result := range in.ToolResults {
		if entry, ok := classify(result, t.VerificationCommand); ok {
			if _, err := v.log(ctx, t, entry); err != nil {
				return out, err
			}
			out.LedgerEntries++
		}
	}
	files, err := v.releaseTicket(ctx, t)
	if err != nil {
		return out, err
	}
	if out.HandoffID, err = v.submit(ctx, t, wire.Handoff{Report: in.Report}); err != nil {
		return out, err
	}
	to, next := wire.InReview, "The ticket waits for review. If it is sent back, mesh_status will hold the reviewer's note. Pick your next ticket."
	if v.project.ReviewMode == wire.Light {
		to, next = wire.Done, "The ticket is done. Pick your next one."
	}
	if err := v.move(ctx, t, to, "Handed off "+in.ModuleName); err != nil {
		return out, err
	}
	out.Ticket, out.ReleasedClaims, out.NextAction = t.standing(), len(files), next
	return out, v.save(ctx, t, "Handed off a ticket")
}

// submitBundle is the handoff that comes with a plain move to review. A person need give only its summary.
func (v *visit) submitBundle(ctx context.Context, t *ticket, b *wire.ReviewHandoff) error {
	if b == nil || strings.TrimSpace(b.Summary) == "" || (!v.person() && (len(b.ChangedFiles) == 0 || strings.TrimSpace(b.Branch) == "")) {
		return hinted(wire.ErrHandoffRequired.New("A move to review needs a summary of the work for the reviewer.").At("summary"),
			"ATTACH_REVIEW_HANDOFF", wire.UpdateTicket.Spec, "Send reviewHandoff with summary, changedFiles and branch, or call mesh_handoff.")
	}
	err := cmp.Or(requiredText("summary", &b.Summary), checkFiles("changedFiles", &b.ChangedFiles, 0, maxChangedFiles), check.Line("branch", &b.Branch, maxLine))
	handoff := wire.Handoff{Report: wire.Report{Summary: b.Summary}, ChangedFiles: b.ChangedFiles, Branch: b.Branch}
	if strings.TrimSpace(b.PRURL) != "" {
		err = cmp.Or(err, checkURL("prUrl", &b.PRURL))
		handoff.Artifacts = []wire.Artifact{{Type: pullRequest, URL: b.PRURL}}
	}
	if err == nil && t.AssigneeID == "" && !v.person() {
		err = v.take(t)
	}
	if err == nil {
		_, err = v.submit(ctx, t, handoff)
	}
	return err
}

// submit records a handoff. Work that no agent holds is a person's own, and has no ledger for the gates to read.
func (v *visit) submit(ctx context.Context, t *ticket, h wire.Handoff) (id string, err error) {
	if t.AssigneeID != "" {
		if err := v.handoffGates(ctx, t, h.Report); err != nil {
			if v.agent.ID == t.AssigneeID && api.HasStatus(err, http.StatusUnprocessableEntity) {
				v.stumbled = t.ID
			}
			return "", err
		}
		t.addWorker(t.AssigneeID)
	}
	if !v.person() {
		t.addWorker(v.agent.ID)
	} else if t.AssigneeID == "" {
		t.ownWorkOf = v.Account
	}
	if len(h.ChangedFiles) == 0 {
		h.ChangedFiles = append([]string{}, t.claimedFiles...)
		slices.Sort(h.ChangedFiles)
	}
	err = v.db.QueryRow(ctx, `INSERT INTO handoffs (ticket_id, agent_id, author, report, changed_files, branch, clean) VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`,
		t.ID, asID(v.agent.ID), v.actor().Name, h.Report, h.ChangedFiles, h.Branch, !t.stumbled).Scan(&id)
	return id, err
}

func (v *visit) lastHandoff(ctx context.Context, t *ticket) (*wire.Handoff, error) {
	var h wire.Handoff
	err := v.db.QueryRow(ctx, `SELECT id, report, changed_files, branch, author, created_at FROM handoffs WHERE ticket_id = $1 ORDER BY position DESC LIMIT 1`, t.ID).
		Scan(&h.ID, &h.Report, &h.ChangedFiles, &h.Branch, &h.Author, &h.CreatedAt)
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	return &h, nil
}
