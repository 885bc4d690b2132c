package messaging

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// remark is a stored text that may quote a message. One with no message is about the account, and may quote any of its messages.
type remark struct {
	message, table, column, row, text string
	kind                              remarkKind
}

// actorsReasonSQL is a row's reason and its remarkKind.
var actorsReasonSQL = `reason, ` + reasonKindSQL("reason", `(SELECT account_id FROM participants WHERE id = actor_id)`, "$4")

// remarksSQL lists the remarks on the messages $1, and on the removals and appeals of their account $3 in channel $2.
var remarksSQL = `
	WITH k AS (
		SELECT id, message_id FROM cases WHERE message_id = ANY ($1)
		UNION ALL SELECT k.id, '' FROM removals r JOIN cases k ON k.removal_id = r.id WHERE r.channel_id = $2 AND r.account_id = $3)
	SELECT message_id, 'reports', 'note', r.ctid::text, note, 'note' FROM k JOIN reports r ON r.case_id = k.id
	UNION ALL SELECT message_id, 'case_notes', 'note', n.ctid::text, note, 'note' FROM k JOIN case_notes n ON n.case_id = k.id
	UNION ALL SELECT message_id, 'decisions', 'reason', d.ctid::text, ` + actorsReasonSQL + `
		FROM k JOIN case_decisions l ON l.case_id = k.id
		JOIN decisions d ON d.id = l.decision_id AND d.act IN ('dismissed', 'reopened', 'denied_appeal')
	UNION ALL SELECT '', 'cases', 'appeal', c.ctid::text, appeal, 'note' FROM k JOIN cases c USING (id) WHERE k.message_id = ''
	UNION ALL SELECT '', 'removals', 'reason', ctid::text, ` + actorsReasonSQL + ` FROM removals WHERE channel_id = $2 AND account_id = $3
	UNION ALL SELECT '', 'decisions', 'reason', ctid::text, ` + actorsReasonSQL + ` FROM decisions
		WHERE channel_id = $2 AND account_id = $3 AND act IN ('removed_account', 'lifted_removal', 'granted_appeal')`

// eraseQuotations takes the words of an account's removed messages out of the reports, notes, reasons and appeals that quote them.
func eraseQuotations(ctx context.Context, tx pgx.Tx, channel, account string, removed []wire.Message) error {
	ids, sources := make([]string, len(removed)), make(map[string]quotable, len(removed))
	for i, m := range removed {
		ids[i], sources[m.ID] = m.ID, quotedFrom(m.Text)
	}
	remarks, err := postgres.Collect(ctx, tx, func(r *remark) []any { return []any{&r.message, &r.table, &r.column, &r.row, &r.text, &r.kind} },
		remarksSQL, ids, channel, account, firstReasons)
	if err != nil {
		return err
	}
	for _, r := range remarks {
		cut := r.text
		if r.message != "" {
			cut = sources[r.message].cut(cut, r.kind)
		} else {
			for _, id := range ids {
				cut = sources[id].cut(cut, r.kind)
			}
		}
		if err := r.rewrite(ctx, tx, cut); err != nil {
			return err
		}
	}
	sent, err := postgres.Collect(ctx, tx, messageTargets, `SELECT `+messageColumns+` FROM messages m`+withSender+`WHERE m.reported_message = ANY ($1)`, ids)
	if err != nil {
		return fmt.Errorf("find the reports that were sent: %w", err)
	}
	var quoting []string
	for _, report := range sent {
		if sources[report.Reported.Message].cut(report.Text, aNote) != report.Text {
			quoting = append(quoting, report.ID)
		}
	}
	return erase(ctx, tx, quoting...)
}

// rewrite relies on the channel's lock to keep the remark's row where it is.
func (r remark) rewrite(ctx context.Context, tx pgx.Tx, text string) (err error) {
	if text == r.text {
		return nil
	}
	if r.table == "removals" {
		err = eraseRemovalNotice(ctx, tx, r.row)
	}
	if err == nil {
		_, err = tx.Exec(ctx, `UPDATE `+r.table+` SET `+r.column+` = $2 WHERE ctid = $1::text::tid`, r.row, text)
	}
	return err
}

// eraseRemovalNotice erases the notice that gave a removal's reason to its channel, if there was one.
func eraseRemovalNotice(ctx context.Context, tx pgx.Tx, row string) error {
	var id string
	err := tx.QueryRow(ctx, `
		SELECT m.id FROM removals r, first_seq_at(r.channel_id, r.at) since, LATERAL (
			SELECT id FROM messages WHERE channel_id = r.channel_id AND seq >= since AND kind = 'system'
				AND right(text, length(r.reason) + 2) = ': ' || r.reason ORDER BY seq LIMIT 1) m
		WHERE r.ctid = $1::text::tid`, row).Scan(&id)
	if err != nil {
		return postgres.IfMissing(err, nil)
	}
	return erase(ctx, tx, id)
}
