package messaging

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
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
		id, err := fileReport(ctx, tx, p, m, sender, in.Note)
		if err != nil || id == "" {
			return err
		}
		out.Reached, err = messageModerators(ctx, tx, p, m, sender, in.Note)
		return cmp.Or(err, tellOfCase(ctx, tx, id))
	})
	return out, err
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

// fileReport adds a report to the message's one case, and returns that case's id, or "" for a repeat.
// A new reporter opens a closed case again, unless its message is gone.
func fileReport(ctx context.Context, tx pgx.Tx, p place, m wire.Message, sender party, note string) (id string, err error) {
	state := wire.CaseOpen
	if m.Removed {
		state = wire.CaseResolved
	}
	err = tx.QueryRow(ctx, `
		WITH k AS (
			INSERT INTO cases AS k (id, channel_id, message_id, sender_id, sender_account, hidden, state, report_count) VALUES ($1, $2, $3, $4, $5, $6, $7, 1)
			ON CONFLICT (message_id) DO UPDATE SET hidden = k.hidden OR $6, report_count = k.report_count + 1
			WHERE NOT EXISTS (SELECT FROM reports WHERE case_id = k.id AND reporter_id = $8) RETURNING id
		)
		INSERT INTO reports (case_id, channel_id, reporter_id, note) SELECT id, $2, $8, $9 FROM k RETURNING case_id`,
		secret.NewID(casePrefix), p.ID, m.ID, sender.id, sender.account, p.actor.account != sender.account, state, p.actor.id, note).Scan(&id)
	if err == nil && !m.Removed {
		_, err = tx.Exec(ctx, `
			UPDATE cases SET state = 'open', version = version + 1, closed_by = NULL, opened_at = now(), changed_at = now() WHERE id = $1 AND state <> 'open'`, id)
	}
	return id, postgres.IfMissing(err, nil)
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
