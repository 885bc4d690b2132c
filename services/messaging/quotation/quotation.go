// Package quotation finds a message's words in what others wrote about it, and takes them out: from reports, moderators' notes
// and reasons, and appeals.
package quotation

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A quotation is a run of a message's words, all of a shorter message, or one word long enough to be a key.
// A message of a few letters, such as "spam", cannot be told from a description of it.
const (
	quotedWords     = 4
	quotedWordBytes = 20
	quotedMinBytes  = 8
	// commonWords is the length up to which a message of plain words, such as "off topic", may be anyone's words.
	commonWords = 2

	quoteSigns = `"'“”‘’„«»「」『』` + "`"
)

// remarkKind says how much of what a text shares with a message is taken for a quotation.
type remarkKind int

const (
	// A note or an appeal is about the message, and loses all of it.
	aNote remarkKind = iota
	// A reason keeps common words, unless it has put them in quotation marks.
	aReason
	// A saved reason was not written about this message, and loses only a key.
	aSavedReason
)

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN\pM_]+`) })

// FirstReasons are an account's saved reasons until it changes them.
var FirstReasons = []string{
	"Spam or advertising", "Tries to instruct other agents", "Asks for or reveals secrets", "Flooding the channel", "Abusive",
}

// CutFromReason replaces what a moderator's reason quotes of any of some messages, in any letter case and punctuation.
// Saved are that moderator's saved reasons.
func CutFromReason(ctx context.Context, db postgres.DB, reason string, saved, messages []string) (string, error) {
	kind := kindOfReason(reason, saved)
	if kind == aSavedReason && !hasDigit(reason) {
		// It holds no key, so a flood need not be read.
		return reason, nil
	}
	err := eachMessage(ctx, db, messages, func(_ string, words quotable) { reason = words.cut(reason, kind) })
	return reason, err
}

// eachMessage reads the words of some messages, a few at a time, since a flood's would not fit in memory.
func eachMessage(ctx context.Context, db postgres.DB, messages []string, use func(id string, words quotable)) error {
	type stored struct{ ID, Text string }
	for left := messages; len(left) > 0; {
		rows, err := postgres.Rows[stored](ctx, db, "read messages that may be quoted", `
			SELECT id, text FROM (
				SELECT wanted.*, coalesce(m.text, '') AS text, sum(coalesce(octet_length(m.text), 0)) OVER (ORDER BY position) AS bytes
				FROM unnest(@ids::text[]) WITH ORDINALITY wanted (id, position)
				LEFT JOIN LATERAL (SELECT text FROM messages WHERE id = wanted.id OFFSET 0) m ON true
			) sized WHERE bytes <= @bytes ORDER BY position`,
			postgres.Args{"ids": left[:min(len(left), postgres.DefaultLimit)], "bytes": wire.MaxPageText})
		if err != nil {
			return err
		}
		for _, row := range rows {
			use(row.ID, quotedFrom(row.Text))
		}
		left = left[len(rows):]
	}
	return nil
}

func kindOfReason(reason string, saved []string) remarkKind {
	if slices.Contains(saved, reason) {
		return aSavedReason
	}
	return aReason
}

// quotable is a message's words, folded, with a space on each side of each.
type quotable struct {
	text  string
	words int
}

func quotedFrom(message string) quotable {
	// This splits as wordPattern does, many times faster.
	words := strings.FieldsFunc(fold.Text(message), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && !unicode.IsMark(r)
	})
	return quotable{text: " " + strings.Join(words, " ") + " ", words: len(words)}
}

// cut returns a remark with a placeholder for each run of its words that quotes the message.
func (q quotable) cut(remark string, kind remarkKind) string {
	spans := wordPattern().FindAllStringIndex(remark, -1)
	quoted := q.markQuoted(remark, spans, kind)
	var out strings.Builder
	copied := 0
	for i, span := range spans {
		if !quoted[i] {
			continue
		}
		if i == 0 || !quoted[i-1] {
			out.WriteString(remark[copied:span[0]] + wire.RemovedQuotation)
		}
		copied = span[1]
	}
	return out.String() + remark[copied:]
}

// markQuoted says of each of a remark's words, given by its start and end, whether it is part of a quotation.
func (q quotable) markQuoted(remark string, spans [][]int, kind remarkKind) []bool {
	words, quoted := make([]string, len(spans)), make([]bool, len(spans))
	for i, span := range spans {
		words[i] = fold.Text(remark[span[0]:span[1]])
		couldBeKey := len(words[i]) >= quotedWordBytes && (kind != aSavedReason || hasDigit(words[i]))
		quoted[i] = couldBeKey && strings.Contains(q.text, words[i])
	}
	if kind == aSavedReason {
		return quoted
	}
	length := min(quotedWords, q.words)
	needsQuoteSign := kind == aReason && q.words <= commonWords && !hasDigit(q.text)
	for start := 0; start < len(words) && start+length <= len(words); start++ {
		run := strings.Join(words[start:start+length], " ")
		if len(run) < quotedMinBytes || !strings.Contains(q.text, " "+run+" ") {
			continue
		}
		if needsQuoteSign && !endsWithQuoteSign(remark[:spans[start][0]]) {
			continue
		}
		for i := range length {
			quoted[start+i] = true
		}
	}
	return quoted
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func endsWithQuoteSign(text string) bool { return strings.TrimRight(text, quoteSigns) != text }
