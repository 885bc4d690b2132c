package projects

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

// imagePattern reads the same in Go and in PostgreSQL.
const imagePattern = `(?i)\.(png|jpe?g|gif|webp|avif)($|[?#])`

var image = regexp.MustCompile(imagePattern)

func criteriaError(code api.Code, t *ticket, message, next string) error {
	return code.New(message, t.Key).With(wire.Details{AcceptanceCriteria: t.AcceptanceCriteria, NextStep: next, Recovery: recovery(code.Name, wire.Acknowledge.Spec, next)})
}

func errAddCriteria(t *ticket) error {
	return criteriaError(wire.ErrAddCriteria, t, "%s has no acceptance criteria.", "Call mesh_ticket_acknowledge with additionalCriteria, then try again.")
}

// criteriaGate stands before work begins, and again before it is handed in, since a person may have changed the criteria.
func (v *visit) criteriaGate(t *ticket) error {
	switch {
	case v.project.ReviewMode == wire.Light:
		return nil
	case len(t.AcceptanceCriteria) == 0:
		return errAddCriteria(t)
	case !t.Acknowledged:
		return criteriaError(wire.ErrAcknowledge, t, "The acceptance criteria of %s have not been acknowledged.",
			"Read the criteria, then retry mesh_ticket_begin with acknowledgeCriteria: true, or call mesh_ticket_acknowledge.")
	}
	return nil
}

// handoffGates stand between an agent's work and its review.
func (v *visit) handoffGates(ctx context.Context, t *ticket, report wire.Report) error {
	var fresh bool
	var tests []wire.Proof
	err := v.db.QueryRow(ctx, `
		SELECT coalesce(bool_or(position > $3 AND agent_id = $4 AND result <> 'failed'), false), `+roundTestsSQL+`
		FROM ledger WHERE ticket_id = $1 AND position > $2 AND type <> 'STATUS'`,
		t.ID, t.roundFrom, t.begunFrom, asID(t.AssigneeID)).Scan(&fresh, &tests)
	if err != nil {
		return fmt.Errorf("read the round's entries: %w", err)
	}
	test, light := decidingTest(tests, report, t.VerificationCommand), v.project.ReviewMode == wire.Light
	switch {
	case test != nil && test.Result == wire.Failed && (!light || !fresh):
		first, _, _ := strings.Cut(test.Text, "\n")
		return hinted(wire.ErrTestedRequired.New("A test of %s failed: %.100q.", t.Key, first), "LOG_TESTED", wire.AddEntry.Spec,
			"Mend it, run the same command again, and log that as a TESTED entry with its result. In testResults, give only the last run.")
	case !fresh:
		return hinted(wire.ErrLedgerStale.New("%s has logged nothing on %s since beginning it.", t.Assignee, t.Key),
			"LOG_PROGRESS", wire.AddEntry.Spec, "Log what you did and how you tested it with mesh_ledger_add, then try again.")
	case light:
		return nil
	case test == nil:
		return hinted(wire.ErrTestedRequired.New("%s has no TESTED entry for this round of work.", t.Key),
			"LOG_TESTED", wire.AddEntry.Spec, "Run the ticket's verification command, and log it with its output as a TESTED entry with mesh_ledger_add.")
	}
	if err := v.criteriaGate(t); err != nil || v.project.ReviewMode != wire.Strict {
		return err
	}
	proofs, err := v.evidence(ctx, t, report)
	var lacking []wire.Criterion
	var titles []string
	for i, proof := range proofs {
		if c := t.AcceptanceCriteria[i]; proof == nil && c.Evidence != "none" {
			lacking, titles = append(lacking, c), append(titles, c.Title+" ("+c.Evidence+")")
		}
	}
	if lacking == nil {
		return err
	}
	return wire.ErrEvidenceRequired.New("Strict review wants evidence for: %s.", strings.Join(titles, "; ")).With(wire.Details{
		AcceptanceCriteria: lacking,
		Recovery: recovery("ATTACH_EVIDENCE", wire.HandOff.Spec,
			"For pr, attach a pull_request artifact. For screenshot, attach an artifact whose URL is an image, or log an entry whose fileRef is one."),
	})
}

// evidence finds, for each criterion, the latest thing of the kind that it names in this round of work.
func (v *visit) evidence(ctx context.Context, t *ticket, report wire.Report) ([]*wire.Proof, error) {
	var entry, picture *wire.Proof
	var tests []wire.Proof
	err := v.db.QueryRow(ctx, `
		WITH round AS NOT MATERIALIZED (SELECT * FROM ledger WHERE ticket_id = $1 AND position > $2)
		SELECT
			(SELECT json_build_object('text', content) FROM round WHERE type NOT IN ('STATUS', 'ALERT', 'BLOCKED')
				ORDER BY position DESC LIMIT 1),
			`+roundTestsSQL+`,
			(SELECT json_build_object('text', file_ref) FROM round WHERE file_ref ~ $3 AND result <> 'failed'
				ORDER BY position DESC LIMIT 1)`,
		t.ID, t.roundFrom, imagePattern).Scan(&entry, &tests, &picture)
	if err != nil {
		return nil, err
	}
	found := map[string]*wire.Proof{}
	if !t.Status.Waiting() {
		test := decidingTest(tests, report, t.VerificationCommand)
		found["ledger"], found["log"], found["screenshot"] = cmp.Or(test, entry), test, picture
	}
	for _, artifact := range report.Artifacts {
		proof := &wire.Proof{Text: artifact.Title, URL: artifact.URL}
		if artifact.Type == pullRequest {
			found["pr"] = proof
		} else if image.MatchString(artifact.URL) {
			found["screenshot"] = proof
		}
	}
	proofs := make([]*wire.Proof, len(t.AcceptanceCriteria))
	for i, criterion := range t.AcceptanceCriteria {
		proofs[i] = found[criterion.Evidence]
	}
	return proofs, nil
}
