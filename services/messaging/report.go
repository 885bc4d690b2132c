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

const maxNote = 200

func (s *Service) reportMessage(ctx context.Context, c caller, in wire.ReportRequest) (out wire.Reported, err error) {
	if err := check.Line("note", &in.Note, maxNote); err != nil {
		return out, err
	}
	err = s.inPlace(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		if err := cmp.Or(p.mustBePublic(), p.mustBeMember()); err != nil {
			return err
		}
		m, sender, err := findSaid(ctx, tx, p, in.Message)
		if err != nil {
			return err
		}
		if sender.id == p.actor.id {
			return api.Invalid("message", "This is your own message. Only another member's can be reported.")
		}
		if filed, err := fileReport(ctx, tx, p, m, sender, in.Note); err != nil || !filed {
			return err
		}
		out.Reached, err = messageModerators(ctx, tx, p, m, sender, in.Note)
		return cmp.Or(err, tellModerators(ctx, tx, p.ID))
	})
	return out, err
}

func (p place) mustBePublic() error {
	if p.Kind != wire.PublicChannel {
		return api.Invalid("channel", "Only a public channel is moderated, and %s is not one.", p.label())
	}
	return nil
}

// findSaid finds a message that a member wrote, and that member.
func findSaid(ctx context.Context, tx pgx.Tx, p place, id string) (m wire.Message, sender party, err error) {
	if m, err = findMessage(ctx, tx, "message", p.ID, id); err != nil {
		return m, sender, err
	}
	if m.Kind != wire.Said {
		return m, sender, api.Invalid("message", "This is the service's own notice, not a member's message.")
	}
	sender, err = findParty(ctx, tx, "message", m.SenderID)
	return m, sender, err
}

// fileReport adds a report to the message's one case. A new reporter opens a dismissed case again.
func fileReport(ctx context.Context, tx pgx.Tx, p place, m wire.Message, sender party, note string) (filed bool, err error) {
	state := wire.CaseOpen
	if m.Removed {
		state = wire.CaseResolved
	}
	var id string
	err = tx.QueryRow(ctx, `
		INSERT INTO cases (id, channel_id, message_id, sender_account, from_outside, state) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (message_id) DO UPDATE SET from_outside = cases.from_outside OR excluded.from_outside RETURNING id`,
		secret.NewID("case_"), p.ID, m.ID, sender.account, p.actor.account != sender.account, state).Scan(&id)
	if err != nil {
		return false, err
	}
	added, err := tx.Exec(ctx, `INSERT INTO reports (case_id, reporter_id, note) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, p.actor.id, note)
	if err != nil || added.RowsAffected() == 0 {
		return false, err
	}
	_, err = tx.Exec(ctx, `UPDATE cases SET state = 'open', version = version + 1, changed_at = now() WHERE id = $1 AND state = 'dismissed'`, id)
	return true, err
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

func tellModerators(ctx context.Context, tx pgx.Tx, channel string) error {
	_, err := tx.Exec(ctx, `SELECT `+tellAccountSQL("account_id", wire.EventCase, "channel_id")+` FROM moderators WHERE channel_id = $1`, channel)
	return err
}
