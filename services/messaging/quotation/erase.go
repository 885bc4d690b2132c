package quotation

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// remark is a stored text that may quote a message.
type remark struct {
	// Message is the id of the one that it is about. With none it is about the account, and may quote any of its messages.
	Message string
	// Source is its table, and Row its place there.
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
		return kindOfReason(r.Text, FirstReasons)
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
		UNION ALL
		SELECT reported_message, 'messages', ctid, text, NULL FROM messages WHERE reported_message = ANY (@messages) AND NOT removed
	)
	SELECT DISTINCT message, source, remarks.ctid::text AS row, text, author IS NOT NULL AS is_reason,
		(SELECT reasons FROM saved_reasons WHERE account_id = (SELECT account_id FROM participants WHERE id = author)) AS saved
	FROM remarks`

// Each changes a row only as it was read, since the channel need not be locked.
var rewriteRemarkSQL = map[string]string{
	"reports":    `UPDATE reports SET note = @text WHERE ctid = @row::text::tid AND note = @old`,
	"case_notes": `UPDATE case_notes SET note = @text WHERE ctid = @row::text::tid AND note = @old`,
	"decisions":  `UPDATE decisions SET reason = @text WHERE ctid = @row::text::tid AND reason = @old`,
	"cases":      `UPDATE cases SET appeal = @text WHERE ctid = @row::text::tid AND appeal = @old`,
	"removals":   `UPDATE removals SET reason = @text WHERE ctid = @row::text::tid AND reason = @old`,
}

var errRemarkChanged = errors.New("a remark changed while a quotation was being taken out of it")

// Source is some messages of one account in one channel, whose words are still stored.
type Source struct {
	Channel, Account string
	Messages         []string
	// Placeholder stands for a whole message that quoted them.
	Placeholder string
}

// Erase takes the messages' words out of the reports, notes, reasons and appeals that quote them.
func Erase(ctx context.Context, tx pgx.Tx, source Source) error {
	remarks, err := postgres.Rows[remark](ctx, tx, "find remarks that may quote", remarksSQL,
		postgres.Args{"messages": source.Messages, "channel": source.Channel, "account": source.Account})
	if err != nil {
		return err
	}
	if len(remarks) == 0 {
		return nil
	}
	cut := slices.Clone(remarks)
	err = eachMessage(ctx, tx, source.Messages, func(id string, words quotable) {
		for i, r := range cut {
			if r.Message == "" || r.Message == id {
				cut[i].Text = words.cut(r.Text, remarks[i].kind())
			}
		}
	})
	if err != nil {
		return err
	}
	var quoting []string
	for i, r := range remarks {
		if cut[i].Text == r.Text {
			continue
		}
		messages, err := rewriteRemark(ctx, tx, r, cut[i].Text)
		if err != nil {
			return err
		}
		quoting = append(quoting, messages...)
	}
	return core.Wipe(ctx, tx, source.Placeholder, quoting...)
}

// rewriteRemark returns the ids of any messages that carry the remark: a report that went to a moderator, or a removal's notice.
func rewriteRemark(ctx context.Context, tx pgx.Tx, r remark, text string) (messages []string, err error) {
	switch r.Source {
	case "messages":
		return postgres.Values[string](ctx, tx, "find the reports that were sent", `
			SELECT id FROM messages WHERE reported_message = @message AND text = @text`,
			postgres.Args{"message": r.Message, "text": r.Text})
	case "removals":
		messages, err = findRemovalNotice(ctx, tx, r.Row)
		if err != nil {
			return nil, err
		}
	}
	changed, err := postgres.Affected(ctx, tx, "take a quotation out of "+r.Source, rewriteRemarkSQL[r.Source],
		postgres.Args{"row": r.Row, "old": r.Text, "text": text})
	if err != nil {
		return nil, err
	}
	if changed == 0 {
		return nil, errRemarkChanged
	}
	return messages, nil
}

// findRemovalNotice finds the notice that gave a removal's reason to its channel, if there was one.
func findRemovalNotice(ctx context.Context, tx pgx.Tx, row string) ([]string, error) {
	return postgres.Values[string](ctx, tx, "find a removal's notice", `
		SELECT notice.id FROM removals r, first_seq_at(r.channel_id, r.at) since, LATERAL (
			SELECT id FROM messages
			WHERE channel_id = r.channel_id AND seq >= since AND kind = 'system' AND right(text, length(r.reason) + 2) = ': ' || r.reason
			ORDER BY seq LIMIT 1
		) notice
		WHERE r.ctid = @row::text::tid`,
		postgres.Args{"row": row})
}
