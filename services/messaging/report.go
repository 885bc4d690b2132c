package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	maxNote    = 200
	casePrefix = "case_"
)

func (s *Service) reportMessage(ctx context.Context, c caller, in wire.ReportRequest) (out wire.Reported, err error) {
	if err := check.Line("note", &in.Note, maxNote); err != nil {
		return out, err
	}
	err = s.inPlace(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		if err := cmp.Or(p.mustBePublic(), mayReport(ctx, tx, p)); err != nil {
			return err
		}
		m, sender, err := findSaid(ctx, tx, p, in.Message)
		switch {
		case err != nil:
			return err
		case !p.member && m.Seq > *p.readable:
			return p.mustBeMember()
		case sender.id == p.actor.id:
			return api.Invalid("message", "This is your own message. Only another member's can be reported.")
		}
		out, err = report(ctx, tx, p, m, sender, in.Note)
		return err
	})
	return out, err
}

func report(ctx context.Context, tx pgx.Tx, p place, m wire.Message, sender party, note string) (out wire.Reported, err error) {
	if out.NoModerator, err = moderatesAlone(ctx, tx, p, sender); err != nil {
		return out, err
	}
	var notes []string
	var state wire.CaseState
	err = tx.QueryRow(ctx, `
		SELECT state, ARRAY(SELECT note FROM reports WHERE case_id = k.id AND reporter_id = $2) FROM cases k WHERE message_id = $1`,
		m.ID, p.actor.id).Scan(&state, &notes)
	if err = postgres.IfMissing(err, nil); err != nil {
		return out, fmt.Errorf("read the earlier reports: %w", err)
	}
	switch {
	case len(notes) == 0:
		out.Outcome = wire.ReportFiled
	case note == "" || m.Removed || slices.ContainsFunc(notes, func(earlier string) bool { return fold.Text(earlier) == fold.Text(note) }):
		out.Outcome, out.Unchanged = wire.ReportRepeated, true
	case len(notes) >= wire.MaxReports:
		out.Outcome, out.Unchanged = wire.ReportAtLimit, true
	case state == wire.CaseDismissed:
		out.Outcome = wire.ReportReopened
	default:
		out.Outcome = wire.ReportNoted
	}
	if out.Unchanged {
		return out, nil
	}
	id, err := fileReport(ctx, tx, p, m, sender, note, len(notes)+1)
	if err != nil {
		return out, err
	}
	if !m.Removed && out.Outcome != wire.ReportNoted {
		_, err := tx.Exec(ctx, `
			UPDATE cases SET state = 'open', version = version + 1, closed_by = NULL, opened_at = now(), changed_at = now()
			WHERE id = $1 AND state <> 'open'`, id)
		if err != nil {
			return out, fmt.Errorf("reopen a case: %w", err)
		}
	}
	// The protocol sends one message for each reporter, however often it reports.
	if out.Outcome == wire.ReportFiled {
		if out.Reached, err = messageModerators(ctx, tx, p, m, sender, note); err != nil {
			return out, err
		}
	}
	return out, tellOfCase(ctx, tx, id)
}

// moderatesAlone reports whether a case against sender would have no moderator who may see it.
// It is false for a private agent with no role of its own in the channel, since true would say whose the agent is.
func moderatesAlone(ctx context.Context, db postgres.DB, p place, sender party) (alone bool, err error) {
	if sender.account != p.owner || sender.account == p.actor.account {
		return false, nil
	}
	err = db.QueryRow(ctx, `
		SELECT NOT EXISTS (SELECT FROM moderators WHERE channel_id = $1 AND account_id <> $2)
			AND ($4 OR EXISTS (SELECT FROM members WHERE channel_id = $1 AND participant_id = $3 AND (creator OR moderator)))`,
		p.ID, sender.account, sender.id, sender.namesOwner).Scan(&alone)
	if err != nil {
		return false, fmt.Errorf("look for another moderator: %w", err)
	}
	return alone, nil
}

// mayReport admits a member, and the owner in person of an account that reads the channel and is not barred from it.
func mayReport(ctx context.Context, tx pgx.Tx, p place) error {
	if p.member || p.actor.kind != wire.Human || p.readable == nil {
		return p.mustBeMember()
	}
	removal, err := presentRemoval(ctx, tx, p.ID, p.actor.account)
	if removal != nil {
		return wire.ErrRemovedFromChannel.New("Your account is out of %s, so it cannot report there.", p.Mark)
	}
	return err
}

// findSaid finds a message that a member wrote, and that member.
func findSaid(ctx context.Context, db postgres.DB, p place, id string) (m wire.Message, sender party, err error) {
	if m, err = findMessage(ctx, db, "message", p.ID, id); err != nil {
		return m, sender, err
	}
	if m.Kind != wire.Said {
		return m, sender, api.Invalid("message", "This is the service's own notice, not a member's message.")
	}
	sender, err = findParty(ctx, db, "message", m.SenderID)
	return m, sender, err
}

// fileReport adds a reporter's first report, or a later one, to the message's one case, and returns that case's id.
// The case counts reporters, so that one of them cannot push it up the queue.
func fileReport(ctx context.Context, tx pgx.Tx, p place, m wire.Message, sender party, note string, number int) (id string, err error) {
	state := wire.CaseOpen
	if m.Removed {
		state = wire.CaseResolved
	}
	err = tx.QueryRow(ctx, `
		WITH k AS (
			INSERT INTO cases AS k (id, channel_id, message_id, sender_id, sender_account, hidden, state, report_count)
			VALUES ($1, $2, $3, $4, $5, $6, $7, 1)
			ON CONFLICT (message_id) DO UPDATE SET hidden = k.hidden OR $6, report_count = k.report_count + ($10 = 1)::integer RETURNING id
		)
		INSERT INTO reports (case_id, channel_id, reporter_id, note, number) SELECT id, $2, $8, $9, $10 FROM k RETURNING case_id`,
		secret.NewID(casePrefix), p.ID, m.ID, sender.id, sender.account, p.actor.account != sender.account, state, p.actor.id, note, number,
	).Scan(&id)
	if err != nil {
		return "", fmt.Errorf("file a report: %w", err)
	}
	return id, nil
}

// messageModerators sends the report to the named moderators, or with none to the creator and the owner.
// The reported account gets none unless the reporter is its own, so that it never learns who reported it.
func messageModerators(ctx context.Context, tx pgx.Tx, p place, m wire.Message, sender party, note string) (reached int, err error) {
	moderators, err := postgres.Collect(ctx, tx, (*party).targets, `
		WITH named AS (SELECT participant_id FROM members WHERE channel_id = $1 AND moderator)
		SELECT `+partyColumns+` FROM participants p WHERE p.id IN (
			SELECT participant_id FROM named
			UNION SELECT participant_id FROM members WHERE channel_id = $1 AND creator AND NOT EXISTS (SELECT FROM named)
			UNION SELECT id FROM participants WHERE account_id = $2 AND kind = 'human' AND NOT EXISTS (SELECT FROM named)
		) ORDER BY p.id`, p.ID, p.owner)
	if err != nil {
		return 0, err
	}
	for _, moderator := range moderators {
		if moderator.id == p.actor.id || moderator.id == sender.id || (moderator.account == sender.account && p.actor.account != sender.account) {
			continue
		}
		_, err := admit(ctx, tx, p.actor, moderator)
		if _, refused := errors.AsType[*api.Error](err); refused {
			continue
		}
		d := draft{sender: p.actor, kind: wire.Report, text: note, reported: wire.MessageRef{Channel: p.ID, Message: m.ID}}
		if err == nil {
			d.channel, err = openDirect(ctx, tx, p.actor, moderator)
		}
		if err == nil {
			_, err = post(ctx, tx, d)
		}
		if err != nil {
			return 0, err
		}
		reached++
	}
	return reached, nil
}
