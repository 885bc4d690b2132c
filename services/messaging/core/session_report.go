package core

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// maxReportedText is how many characters are kept of a repository's or a branch's name.
const maxReportedText = 200

// reportedSession is who a report is about. Listener is 0 once it has ended.
type reportedSession struct {
	ID, Handle          string
	Listener            int
	Stopped, AllStopped bool
	StopReason          string
}

func (s *Service) reportSession(ctx context.Context, c Caller, in wire.SessionReport) (wire.ReportedSession, error) {
	if err := checkReport(&in); err != nil {
		return wire.ReportedSession{}, err
	}
	session, err := s.applyReport(ctx, c, in)
	if err != nil {
		return wire.ReportedSession{}, err
	}
	// Sessions come and go all day, and would bury everything else in the log.
	audit.Note(ctx, "", "")
	out := wire.ReportedSession{
		ID: session.ID, Handle: session.Handle, Stopped: session.Stopped, AllStopped: session.AllStopped, StopReason: session.StopReason,
	}
	if session.Listener != 0 {
		out.Stream = s.WakeOf(Participant{ID: session.ID, Listener: Listener{Number: session.Listener}}).Stream
	}
	return out, nil
}

func checkReport(in *wire.SessionReport) error {
	if err := check.RequiredLine("host", &in.Host, wire.MaxHost); err != nil {
		return err
	}
	if err := check.RequiredLine("host_session", &in.HostSession, wire.MaxHost); err != nil {
		return err
	}
	if err := check.Line("follows", &in.Follows, wire.MaxHost); err != nil {
		return err
	}
	if strings.TrimSpace(string(in.State)) == "" {
		return api.Invalid("state", "The state is required.")
	}
	in.Repository, in.Branch = cutLine(in.Repository, maxReportedText), cutLine(in.Branch, maxReportedText)
	return check.OneOf("state", &in.State, wire.Working, wire.Idle, wire.Waiting, wire.Closed)
}

// cutLine makes text one line of at most limit characters.
func cutLine(text string, limit int) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	return string(line[:min(len(line), limit)])
}

func (s *Service) applyReport(ctx context.Context, c Caller, in wire.SessionReport) (reportedSession, error) {
	if in.State != wire.Closed {
		session, err := postgres.Retrying(func() (reportedSession, error) { return noteReport(ctx, s.db, c, in) })
		if !postgres.Missing(err) {
			return session, err
		}
	}
	change := func(tx pgx.Tx) (reportedSession, error) { return s.openOrCloseSession(ctx, tx, c, in) }
	session, err := postgres.InTx(ctx, s.db, change)
	if wire.ErrHandleTaken.Is(err) {
		// Reports take turns, but a call of register may have taken the name since it was found free.
		return postgres.InTx(ctx, s.db, change)
	}
	return session, err
}

// noteReport is all that the report of a live session with a live listener takes. For any other, its error is postgres.Missing.
// The listener moves to the caller's grant, so that it ends with the machine's current sign-in and not with an earlier one.
func noteReport(ctx context.Context, db postgres.DB, c Caller, in wire.SessionReport) (reportedSession, error) {
	return postgres.Row[reportedSession](ctx, db, "note a session's report", `
		WITH session AS (
			SELECT facts.id, facts.handle, facts.number AS listener, facts.just_called AND facts.grant_id = @grant AS noted,
				facts.stopped, facts.stop_reason
			FROM reported_sessions r, LATERAL (
				SELECT * FROM listener_facts WHERE id = r.participant_id AND NOT ended AND NOT listener_ended OFFSET 0
			) facts
			WHERE r.account_id = @account AND r.host = @host AND r.host_session = @host_session
		), called AS (
			UPDATE listeners SET last_call = now(), grant_id = @grant
			WHERE (participant_id, number) = (SELECT id, listener FROM session WHERE NOT noted)
		), changed AS (
			UPDATE reported_sessions SET repository = @repository, branch = @branch, state = @state, wakeable = @wakeable,
				state_since = CASE state WHEN @state THEN state_since ELSE now() END
			WHERE participant_id = (SELECT id FROM session)
				AND (repository, branch, state, wakeable) <> (@repository, @branch, @state, @wakeable)
			RETURNING notify_account(account_id, 'activity', participant_id)
		)
		SELECT id, handle, listener, stopped, stop_reason,
			stopped AND (SELECT all_stopped FROM accounts WHERE id = @account) AS all_stopped
		FROM session`,
		postgres.Args{
			"account": c.Account, "grant": c.Grant, "host": in.Host, "host_session": in.HostSession,
			"repository": in.Repository, "branch": in.Branch, "state": in.State, "wakeable": in.Wakeable,
		})
}
