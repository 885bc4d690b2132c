package approvals

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var errOver = wire.ErrTooLate.New(
	"That came too late, and did nothing. The prompt was answered in its terminal, or its session is no longer waiting for it here.")

var pastTense = map[wire.ApprovalDecision]string{wire.Allow: "Allowed", wire.Deny: "Denied"}

func (s *Service) answer(ctx context.Context, c core.Caller, in wire.AnswerApprovalRequest) (wire.AnsweredApproval, error) {
	if err := checkAnswer(&in); err != nil {
		return wire.AnsweredApproval{}, err
	}
	out, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.AnsweredApproval, error) { return decide(ctx, tx, c.Account, in) })
	if err != nil {
		return wire.AnsweredApproval{}, err
	}
	if !out.Unchanged {
		audit.Note(ctx, pastTense[in.Decision]+" a tool call", out.Session+": "+out.Tool)
	}
	return out, nil
}

func checkAnswer(in *wire.AnswerApprovalRequest) error {
	// No decision is a default.
	if strings.TrimSpace(string(in.Decision)) == "" {
		return api.Invalid("decision", "The decision is required: allow or deny.")
	}
	if err := check.OneOf("decision", &in.Decision, wire.Deny, wire.Allow); err != nil {
		return err
	}
	if err := check.Line("reason", &in.Reason, wire.MaxReason); err != nil {
		return err
	}
	if in.Decision == wire.Allow && in.Reason != "" {
		return api.Invalid("reason", "A reason goes only with a denial. Clear it to allow the call as it is.")
	}
	return nil
}

func decide(ctx context.Context, tx pgx.Tx, account string, in wire.AnswerApprovalRequest) (wire.AnsweredApproval, error) {
	type stored struct {
		wire.AnsweredApproval
		Decision   wire.ApprovalDecision
		Answerable bool
	}
	found, err := postgres.Row[stored](ctx, tx, "lock an approval", `
		SELECT (SELECT handle FROM participants WHERE id = a.session_id) AS session, tool, coalesce(decision, '') AS decision,
			pending AND expires_at > clock_timestamp() AS answerable
		FROM approvals a WHERE id = @id AND account_id = @account FOR UPDATE`,
		postgres.Args{"id": in.Approval, "account": account})
	if err != nil {
		return wire.AnsweredApproval{}, postgres.IfMissing(err, errOver)
	}
	switch {
	case found.Decision == in.Decision:
		found.Unchanged = true
		return found.AnsweredApproval, nil
	case found.Decision != "":
		return wire.AnsweredApproval{}, wire.ErrTooLate.New(
			"That came too late, and did nothing. You have %s it already.", strings.ToLower(pastTense[found.Decision]))
	case !found.Answerable:
		return wire.AnsweredApproval{}, errOver
	}
	err = postgres.Exec(ctx, tx, "answer an approval", `
		UPDATE approvals SET decision = @decision, reason = @reason, text = NULL, folder = NULL WHERE id = @id`,
		postgres.Args{"id": in.Approval, "decision": in.Decision, "reason": in.Reason})
	if err != nil {
		return wire.AnsweredApproval{}, err
	}
	return found.AnsweredApproval, nil
}
