package messaging

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// A quotation is a run of a message's words, all of a shorter message, or one word long enough to be a key.
// A message of a few letters, such as "spam", cannot be told from a description of it.
const (
	quotedWords     = 4
	quotedWordBytes = 20
	quotedMinBytes  = 8

	quotationMark = "[removed]"
)

var wordPattern = regexp.MustCompile(`[\pL\pN\pM_]+`)

// unquote replaces what a remark quotes of any of the messages, in any letter case and punctuation.
func unquote(remark string, messages ...wire.Message) string {
	for _, m := range messages {
		remark = quotedFrom(m.Text).cut(remark)
	}
	return remark
}

// quotable is a message's words, folded, with a space on each side of each.
type quotable struct {
	text  string
	words int
}

func quotedFrom(message string) quotable {
	words := wordPattern.FindAllString(fold.Text(message), -1)
	return quotable{text: " " + strings.Join(words, " ") + " ", words: len(words)}
}

func (q quotable) cut(remark string) string {
	spans := wordPattern.FindAllStringIndex(remark, -1)
	words, quoted := make([]string, len(spans)), make([]bool, len(spans))
	for i, span := range spans {
		words[i] = fold.Text(remark[span[0]:span[1]])
	}
	length := min(quotedWords, q.words)
	for i, word := range words {
		if len(word) >= quotedWordBytes && strings.Contains(q.text, word) {
			quoted[i] = true
		}
		if run := strings.Join(words[i:min(i+length, len(words))], " "); i+length <= len(words) && len(run) >= quotedMinBytes && strings.Contains(q.text, " "+run+" ") {
			copy(quoted[i:], slices.Repeat([]bool{true}, length))
		}
	}
	var out strings.Builder
	kept := 0
	for i, span := range spans {
		if quoted[i] && (i == 0 || !quoted[i-1]) {
			out.WriteString(remark[kept:span[0]] + quotationMark)
		}
		if quoted[i] {
			kept = span[1]
		}
	}
	return out.String() + remark[kept:]
}

// eraseQuotations takes removed messages' words out of the reports, notes and reasons that quote them.
func eraseQuotations(ctx context.Context, tx pgx.Tx, removed []wire.Message) error {
	ids, sources := make([]string, len(removed)), make(map[string]quotable, len(removed))
	for i, m := range removed {
		ids[i], sources[m.ID] = m.ID, quotedFrom(m.Text)
	}
	type remark struct{ message, table, column, row, text string }
	remarks, err := postgres.Collect(ctx, tx, func(r *remark) []any { return []any{&r.message, &r.table, &r.column, &r.row, &r.text} }, `
		WITH k AS (SELECT id, message_id FROM cases WHERE message_id = ANY ($1))
		SELECT message_id, 'reports', 'note', r.ctid::text, note FROM k JOIN reports r ON r.case_id = k.id
		UNION ALL SELECT message_id, 'case_notes', 'note', n.ctid::text, note FROM k JOIN case_notes n ON n.case_id = k.id
		UNION ALL SELECT message_id, 'decisions', 'reason', d.ctid::text, reason FROM k JOIN case_decisions l ON l.case_id = k.id
			JOIN decisions d ON d.id = l.decision_id AND d.act IN ('dismissed', 'reopened')`, ids)
	if err != nil {
		return err
	}
	for _, r := range remarks {
		// The channel's lock keeps these rows where they are.
		if cut := sources[r.message].cut(r.text); cut != r.text {
			if _, err := tx.Exec(ctx, `UPDATE `+r.table+` SET `+r.column+` = $2 WHERE ctid = $1::text::tid`, r.row, cut); err != nil {
				return err
			}
		}
	}
	sent, err := postgres.Collect(ctx, tx, messageTargets, `SELECT `+messageColumns+` FROM messages m`+withSender+`WHERE m.reported_message = ANY ($1)`, ids)
	for _, report := range sent {
		if err == nil && sources[report.Reported.Message].cut(report.Text) != report.Text {
			err = erase(ctx, tx, report)
		}
	}
	return err
}
