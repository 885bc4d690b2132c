package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// knownSession is a session that has been reported before.
type knownSession struct {
	ID, Handle, Name         string
	Ended, Resumable, Served bool
}

// openOrCloseSession handles the reports that create, resume or end a session.
func (s *Service) openOrCloseSession(ctx context.Context, tx pgx.Tx, c Caller, in wire.SessionReport) (reportedSession, error) {
	owner, err := findOwner(ctx, tx, c.Account)
	if err != nil {
		return reportedSession{}, err
	}
	known, err := lockReportedSession(ctx, tx, owner, in)
	if err != nil && !postgres.Missing(err) {
		return reportedSession{}, err
	}
	switch {
	case known.Ended && !known.Resumable:
		return reportedSession{}, wire.ErrParticipantNotFound.New(
			"The owner of %s ended it permanently. Start a new session in the tool to appear again.", known.Handle)
	case in.State == wire.Closed:
		return closeReportedSession(ctx, tx, known)
	case known.ID == "":
		err = createReportedSession(ctx, tx, c, owner, in)
	case !known.Served:
		err = resumeReportedSession(ctx, tx, c, owner, known, in)
	}
	if err != nil {
		return reportedSession{}, err
	}
	if err := s.inheritStop(ctx, tx, c.Account, in); err != nil {
		return reportedSession{}, err
	}
	return noteReport(ctx, tx, c, in)
}

// lockReportedSession also has an account's reports take turns, so that two neither create one session nor pick one name.
func lockReportedSession(ctx context.Context, tx pgx.Tx, owner Participant, in wire.SessionReport) (knownSession, error) {
	err := postgres.Exec(ctx, tx, "wait for other reports", `SELECT take_turn(@account)`, postgres.Args{"account": owner.Account})
	if err != nil {
		return knownSession{}, err
	}
	return postgres.Row[knownSession](ctx, tx, "lock a reported session", `
		SELECT id, handle, name, resumable, ended_at IS NOT NULL AS ended,
			ended_at IS NULL AND EXISTS (SELECT FROM listeners WHERE participant_id = p.id AND ended_at IS NULL) AS served
		FROM participants p
		WHERE id = (SELECT participant_id FROM reported_sessions WHERE account_id = @account AND host = @host AND host_session = @session)
		FOR NO KEY UPDATE`,
		postgres.Args{"account": owner.Account, "host": in.Host, "session": in.HostSession})
}

func closeReportedSession(ctx context.Context, tx pgx.Tx, known knownSession) (reportedSession, error) {
	if known.ID != "" && !known.Ended {
		if err := tellUnreadSenders(ctx, tx, known); err != nil {
			return reportedSession{}, err
		}
		farewell := known.Handle + " has ended, as its tool reported. It carries on when the tool resumes it."
		if err := suspendSession(ctx, tx, Participant{ID: known.ID}, farewell); err != nil {
			return reportedSession{}, err
		}
	}
	return reportedSession{ID: known.ID, Handle: known.Handle}, nil
}

// tellUnreadSenders keeps those whose direct messages a session has not read from waiting for its answer.
func tellUnreadSenders(ctx context.Context, tx pgx.Tx, session knownSession) error {
	channels, err := postgres.Values[string](ctx, tx, "list a session's unread conversations", `
		SELECT c.id FROM members m JOIN channels c ON c.id = m.channel_id
		WHERE m.participant_id = @session AND c.kind = 'direct' AND c.last_seq > m.acked_seq
			AND (SELECT sender_id <> @session AND kind = 'message' FROM messages WHERE channel_id = c.id AND seq = c.last_seq)
		ORDER BY c.id`,
		postgres.Args{"session": session.ID})
	if err != nil {
		return err
	}
	notice := Draft{
		Sender: Participant{ID: session.ID, Handle: session.Handle, Kind: wire.Session}, Kind: wire.System,
		Text: session.Handle + " ended before it read this. It will only if it is resumed.",
	}
	for _, channel := range channels {
		notice.Channel = channel
		if _, err := Post(ctx, tx, notice); err != nil {
			return err
		}
	}
	return nil
}

func createReportedSession(ctx context.Context, tx pgx.Tx, c Caller, owner Participant, in wire.SessionReport) error {
	name, err := freeSessionName(ctx, tx, owner, in.Repository, in.Branch)
	if err != nil {
		return err
	}
	request := wire.RegisterRequest{Kind: wire.Session, Name: name, Host: in.Host, HostSession: in.HostSession}
	session, err := createParticipant(ctx, tx, owner, request)
	if err != nil {
		return err
	}
	if _, err := addListener(ctx, tx, c, session, request); err != nil {
		return err
	}
	return postgres.Exec(ctx, tx, "add a reported session", `
		INSERT INTO reported_sessions (participant_id, account_id, host, host_session, state)
		VALUES (@id, @account, @host, @host_session, @state)`,
		postgres.Args{"id": session.ID, "account": owner.Account, "host": in.Host, "host_session": in.HostSession, "state": in.State})
}

// resumeReportedSession gives a listener to a session that has ended, or that lost its own with the machine's earlier sign-in.
func resumeReportedSession(ctx context.Context, tx pgx.Tx, c Caller, owner Participant, known knownSession, in wire.SessionReport) error {
	session := Participant{ID: known.ID, Account: owner.Account, Kind: wire.Session, Handle: known.Handle}
	if known.Ended {
		if err := renameIfTaken(ctx, tx, owner, session, known.Name, in); err != nil {
			return err
		}
		if err := reviveSession(ctx, tx, session, wire.RegisterRequest{}); err != nil {
			return err
		}
	}
	if _, err := addListener(ctx, tx, c, session, wire.RegisterRequest{Host: in.Host}); err != nil {
		return err
	}
	return postgres.Exec(ctx, tx, "restart a session's clock", `
		UPDATE reported_sessions SET state_since = now() WHERE participant_id = @id`,
		postgres.Args{"id": known.ID})
}

// renameIfTaken finds an ended session another name, if a live participant has its own by now.
func renameIfTaken(ctx context.Context, tx pgx.Tx, owner, session Participant, name string, in wire.SessionReport) error {
	_, err := firstFreeName(ctx, tx, owner, []string{name})
	if !postgres.Missing(err) {
		return err
	}
	name, err = freeSessionName(ctx, tx, owner, in.Repository, in.Branch)
	if err != nil {
		return err
	}
	return renameSession(ctx, tx, session, name)
}
