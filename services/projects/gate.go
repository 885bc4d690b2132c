package projects

import (
	"cmp"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A gate is a check that work must pass, under the project's review mode, before it begins or is handed in.

// imagePattern reads the same in Go and in PostgreSQL.
const imagePattern = `(?i)\.(png|jpe?g|gif|webp|avif)($|[?#])`

var imageAddress = lazyRegexp(imagePattern)

// withCriteria adds a ticket's criteria to a refusal, and what to do about them.
func withCriteria(refusal *api.Error, ticket *ticketState, nextStep string) error {
	return refusal.With(wire.Details{
		AcceptanceCriteria: ticket.AcceptanceCriteria,
		NextStep:           nextStep,
		Recovery:           recovery(refusal.Code, wire.Acknowledge.Spec, nextStep),
	})
}

func errNoCriteria(ticket *ticketState) error {
	return withCriteria(wire.ErrAddCriteria.New("%s has no acceptance criteria.", ticket.Key), ticket,
		"Call mesh_ticket_acknowledge with additionalCriteria, then try again.")
}

// criteriaGate is checked before work begins, and again before it is handed in, since a person may have changed the criteria.
func (c *projectCall) criteriaGate(ticket *ticketState) error {
	switch {
	case c.project.ReviewMode == wire.Light:
		return nil
	case len(ticket.AcceptanceCriteria) == 0:
		return errNoCriteria(ticket)
	case !ticket.Acknowledged:
		return withCriteria(wire.ErrAcknowledge.New("The acceptance criteria of %s have not been acknowledged.", ticket.Key), ticket,
			"Read the criteria, then retry mesh_ticket_begin with acknowledgeCriteria: true, or call mesh_ticket_acknowledge.")
	}
	return nil
}

// handoffGates are checked between an agent's work and its review.
func (c *projectCall) handoffGates(ctx context.Context, ticket *ticketState, report wire.Report) error {
	if err := c.ledgerGate(ctx, ticket, report); err != nil {
		return err
	}
	if err := c.criteriaGate(ticket); err != nil {
		return err
	}
	if c.project.ReviewMode != wire.Strict {
		return nil
	}
	return c.evidenceGate(ctx, ticket, report)
}

// ledgerGate wants an entry since the ticket was begun and, unless review is light, a test that did not fail.
func (c *projectCall) ledgerGate(ctx context.Context, ticket *ticketState, report wire.Report) error {
	type roundEntries struct {
		LoggedSinceBegun bool
		Tests            []wire.Proof
	}
	round, err := postgres.Row[roundEntries](ctx, c.db, "read the round's entries", `
		SELECT coalesce(bool_or(position > @begun_from AND agent_id = @assignee AND result <> 'failed'), false) AS logged_since_begun,
			(SELECT tests FROM round_tests(@ticket, @round_from)) AS tests
		FROM ledger WHERE ticket_id = @ticket AND position > @round_from AND type <> 'STATUS'`,
		postgres.Args{
			"ticket": ticket.ID, "round_from": ticket.RoundFrom, "begun_from": ticket.BegunFrom, "assignee": asID(ticket.AssigneeID),
		})
	if err != nil {
		return err
	}
	if c.project.ReviewMode == wire.Light && round.LoggedSinceBegun {
		return nil
	}
	test := decidingTest(round.Tests, report, ticket.VerificationCommand)
	switch {
	case test != nil && test.Result == wire.Failed:
		firstLine, _, _ := strings.Cut(test.Text, "\n")
		return withRecovery(wire.ErrTestedRequired.New("A test of %s failed: %.100q.", ticket.Key, firstLine),
			"LOG_TESTED", wire.AddEntry.Spec,
			"Mend it, run the same command again, and log that as a TESTED entry with its result. In testResults, give only the last run.")
	case !round.LoggedSinceBegun:
		return withRecovery(wire.ErrLedgerStale.New("%s has logged nothing on %s since beginning it.", ticket.Assignee, ticket.Key),
			"LOG_PROGRESS", wire.AddEntry.Spec, "Log what you did and how you tested it with mesh_ledger_add, then try again.")
	case test == nil:
		return withRecovery(wire.ErrTestedRequired.New("%s has no TESTED entry for this round of work.", ticket.Key),
			"LOG_TESTED", wire.AddEntry.Spec,
			"Run the ticket's verification command, and log it with its output as a TESTED entry with mesh_ledger_add.")
	}
	return nil
}

// evidenceGate wants evidence for each criterion that names a kind of it.
func (c *projectCall) evidenceGate(ctx context.Context, ticket *ticketState, report wire.Report) error {
	proofs, err := c.findEvidence(ctx, ticket, report)
	if err != nil {
		return err
	}
	var unproven []wire.Criterion
	var titles []string
	for i, criterion := range ticket.AcceptanceCriteria {
		if proofs[i] == nil && criterion.Evidence != "none" {
			unproven = append(unproven, criterion)
			titles = append(titles, criterion.Title+" ("+criterion.Evidence+")")
		}
	}
	if unproven == nil {
		return nil
	}
	return wire.ErrEvidenceRequired.New("Strict review wants evidence for: %s.", strings.Join(titles, "; ")).With(wire.Details{
		AcceptanceCriteria: unproven,
		Recovery: recovery("ATTACH_EVIDENCE", wire.HandOff.Spec, "For pr, attach a pull_request artifact. "+
			"For screenshot, attach an artifact whose URL is an image, or log an entry whose fileRef is one."),
	})
}

// findEvidence finds, for each criterion, the latest thing of the kind that it names in this round of work, or nil.
func (c *projectCall) findEvidence(ctx context.Context, ticket *ticketState, report wire.Report) ([]*wire.Proof, error) {
	type loggedEvidence struct {
		Entry, Image *wire.Proof
		Tests        []wire.Proof
	}
	logged, err := postgres.Row[loggedEvidence](ctx, c.db, "read the round's evidence", `
		WITH round AS NOT MATERIALIZED (SELECT * FROM ledger WHERE ticket_id = @ticket AND position > @round_from)
		SELECT (
			SELECT json_build_object('text', content) FROM round WHERE type NOT IN ('STATUS', 'ALERT', 'BLOCKED')
			ORDER BY position DESC LIMIT 1
		) AS entry, (
			SELECT json_build_object('text', file_ref) FROM round WHERE file_ref ~ @image_pattern AND result <> 'failed'
			ORDER BY position DESC LIMIT 1
		) AS image, (
			SELECT tests FROM round_tests(@ticket, @round_from)
		) AS tests`,
		postgres.Args{"ticket": ticket.ID, "round_from": ticket.RoundFrom, "image_pattern": imagePattern})
	if err != nil {
		return nil, err
	}
	byKind := map[string]*wire.Proof{}
	if !ticket.Status.Waiting() {
		test := decidingTest(logged.Tests, report, ticket.VerificationCommand)
		byKind["ledger"] = cmp.Or(test, logged.Entry)
		byKind["log"] = test
		byKind["screenshot"] = logged.Image
	}
	for _, artifact := range report.Artifacts {
		proof := &wire.Proof{Text: artifact.Title, URL: artifact.URL}
		if artifact.Type == pullRequest {
			byKind["pr"] = proof
		} else if imageAddress().MatchString(artifact.URL) {
			byKind["screenshot"] = proof
		}
	}
	return convert(ticket.AcceptanceCriteria, func(criterion wire.Criterion) *wire.Proof { return byKind[criterion.Evidence] }), nil
}
