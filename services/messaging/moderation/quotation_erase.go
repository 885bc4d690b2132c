package moderation

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// remark is a stored text that may quote a message.
type remark struct {
	// Message is the id of the one that it is about. With none it is about the account, and may quote any of its messages.
	Message string
	// Source is its table, and Row its place there, which the channel's lock keeps as it is.
	Source, Row string
	Text        string
	IsReason    bool
	// Saved are, for a reason, its author's saved reasons, or nil if those have never been changed.
	Saved []string
}

func (r remark) kind() remarkKind {
	if !r.IsReason {
		return aNote
	}
	if r.Saved == nil {
		return kindOfReason(r.Text, firstReasons)
	}
	return kindOfReason(r.Text, r.Saved)
}

// remarksSQL lists the remarks on some messages, and on the removals and appeals of their account in their channel.
const remarksSQL = `
	WITH concerned AS (
		SELECT id, message_id FROM cases WHERE message_id = ANY (@messages)
		UNION ALL
		SELECT k.id, '' FROM removals r JOIN cases k ON k.removal_id = r.id WHERE r.channel_id = @channel AND r.account_id = @account
	), remarks (message, source, ctid, text, author) AS (
		SELECT message_id, 'reports', r.ctid, note, NULL FROM concerned k JOIN reports r ON r.case_id = k.id
		UNION ALL
		SELECT message_id, 'case_notes', n.ctid, note, NULL FROM concerned k JOIN case_notes n ON n.case_id = k.id
		UNION ALL
		SELECT message_id, 'decisions', d.ctid, reason, actor_id
		FROM concerned k JOIN case_decisions link ON link.case_id = k.id
		JOIN decisions d ON d.id = link.decision_id AND d.act IN ('dismissed', 'reopened', 'denied_appeal')
		UNION ALL
		SELECT '', 'cases', c.ctid, appeal, NULL FROM concerned k JOIN cases c USING (id) WHERE k.message_id = ''
		UNION ALL
		SELECT '', 'removals', ctid, reason, actor_id FROM removals WHERE channel_id = @channel AND account_id = @account
		UNION ALL
		SELECT '', 'decisions', ctid, reason, actor_id FROM decisions
		WHERE channel_id = @channel AND account_id = @account AND act IN ('removed_account', 'lifted_removal', 'granted_appeal')
	)
	SELECT message, source, remarks.ctid::text AS row, text, author IS NOT NULL AS is_reason,
		(SELECT reasons FROM saved_reasons WHERE account_id = (SELECT account_id FROM participants WHERE id = author)) AS saved
	FROM remarks`

var rewriteRemarkSQL = map[string]string{
	"reports":    `UPDATE reports SET note = @text WHERE ctid = @row::text::tid`,
	"case_notes": `UPDATE case_notes SET note = @text WHERE ctid = @row::text::tid`,
	"decisions":  `UPDATE decisions SET reason = @text WHERE ctid = @row::text::tid`,
	"cases":      `UPDATE cases SET appeal = @text WHERE ctid = @row::text::tid`,
	"removals":   `UPDATE removals SET reason = @text WHERE ctid = @row::text::tid`,
}

// removedWords is the words of some removed messages.
type removedWords struct {
	ids       []string
	byMessage map[string]quotable
}

// cutFrom returns a remark without what it quotes.
func (w removedWords) cutFrom(r remark) string {
	if r.Message != "" {
		return w.byMessage[r.Message].cut(r.Text, r.kind())
	}
	text := r.Text
	for _, id := range w.ids {
		text = w.byMessage[id].cut(text, r.kind())
	}
	return text
}

// eraseQuotations takes the words of an account's removed messages out of the reports, notes, reasons and appeals that quote them.
func eraseQuotations(ctx context.Context, tx pgx.Tx, channel, account string, removed []wire.Message) error {
	words := removedWords{byMessage: make(map[string]quotable, len(removed))}
	for _, message := range removed {
		words.ids = append(words.ids, message.ID)
		words.byMessage[message.ID] = quotedFrom(message.Text)
	}
	remarks, err := postgres.Rows[remark](ctx, tx, "find remarks that may quote", remarksSQL,
		postgres.Args{"messages": words.ids, "channel": channel, "account": account})
	if err != nil {
		return err
	}
	for _, r := range remarks {
		if err := rewriteRemark(ctx, tx, r, words.cutFrom(r)); err != nil {
			return err
		}
	}
	return eraseQuotingReports(ctx, tx, words)
}

func rewriteRemark(ctx context.Context, tx pgx.Tx, r remark, text string) error {
	if text == r.Text {
		return nil
	}
	if r.Source == "removals" {
		if err := eraseRemovalNotice(ctx, tx, r.Row); err != nil {
			return err
		}
	}
	return postgres.Exec(ctx, tx, "take a quotation out of "+r.Source, rewriteRemarkSQL[r.Source],
		postgres.Args{"row": r.Row, "text": text})
}

// eraseRemovalNotice erases the notice that gave a removal's reason to its channel, if there was one.
func eraseRemovalNotice(ctx context.Context, tx pgx.Tx, row string) error {
	notices, err := postgres.Values[string](ctx, tx, "find a removal's notice", `
		SELECT notice.id FROM removals r, first_seq_at(r.channel_id, r.at) since, LATERAL (
			SELECT id FROM messages
			WHERE channel_id = r.channel_id AND seq >= since AND kind = 'system' AND right(text, length(r.reason) + 2) = ': ' || r.reason
			ORDER BY seq LIMIT 1
		) notice
		WHERE r.ctid = @row::text::tid`,
		postgres.Args{"row": row})
	if err != nil {
		return err
	}
	return core.Erase(ctx, tx, notices...)
}

// eraseQuotingReports erases the reports that were sent to moderators as messages, if they quote.
func eraseQuotingReports(ctx context.Context, tx pgx.Tx, words removedWords) error {
	type report struct{ ID, Text, ReportedMessage string }
	reports, err := postgres.Rows[report](ctx, tx, "find the reports that were sent", `
		SELECT id, text, reported_message FROM messages WHERE reported_message = ANY (@messages)`,
		postgres.Args{"messages": words.ids})
	if err != nil {
		return err
	}
	var quoting []string
	for _, r := range reports {
		if words.cutFrom(remark{Message: r.ReportedMessage, Text: r.Text}) != r.Text {
			quoting = append(quoting, r.ID)
		}
	}
	return core.Erase(ctx, tx, quoting...)
}
