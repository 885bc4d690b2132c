package messaging

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
type remarkKind string

const (
	// A note or an appeal is about the message, and loses all of it.
	aNote remarkKind = "note"
	// A reason keeps common words, unless it has put them in quotation marks.
	aReason remarkKind = "reason"
	// A saved reason was not written about this message, and loses only a key.
	aSavedReason remarkKind = "saved"
)

var wordPattern = regexp.MustCompile(`[\pL\pN\pM_]+`)

// unquoteReason replaces what a moderator's reason quotes of any of the messages, in any letter case and punctuation.
func unquoteReason(ctx context.Context, db postgres.DB, c caller, reason string, messages ...wire.Message) (string, error) {
	var kind remarkKind
	if err := db.QueryRow(ctx, `SELECT `+reasonKindSQL("$1", "$2", "$3"), reason, c.Account, firstReasons).Scan(&kind); err != nil {
		return "", fmt.Errorf("look among the saved reasons: %w", err)
	}
	for _, m := range messages {
		reason = quotedFrom(m.Text).cut(reason, kind)
	}
	return reason, nil
}

// reasonKindSQL is the remarkKind of a reason that an account gave. First is a parameter that holds firstReasons.
func reasonKindSQL(reason, account, first string) string {
	return `CASE WHEN ` + reason + ` = ANY (` + savedReasonsSQL(account, first) + `) THEN 'saved' ELSE 'reason' END`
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

func (q quotable) cut(remark string, kind remarkKind) string {
	spans := wordPattern.FindAllStringIndex(remark, -1)
	words, quoted := make([]string, len(spans)), make([]bool, len(spans))
	for i, span := range spans {
		words[i] = fold.Text(remark[span[0]:span[1]])
	}
	length := min(quotedWords, q.words)
	common := kind == aReason && q.words <= commonWords && !hasDigit(q.text)
	for i, word := range words {
		if len(word) >= quotedWordBytes && strings.Contains(q.text, word) && (kind != aSavedReason || hasDigit(word)) {
			quoted[i] = true
		}
		if kind == aSavedReason || i+length > len(words) {
			continue
		}
		run := strings.Join(words[i:i+length], " ")
		if len(run) < quotedMinBytes || !strings.Contains(q.text, " "+run+" ") || common && !endsWithQuoteSign(remark[:spans[i][0]]) {
			continue
		}
		copy(quoted[i:], slices.Repeat([]bool{true}, length))
	}
	var out strings.Builder
	kept := 0
	for i, span := range spans {
		if quoted[i] && (i == 0 || !quoted[i-1]) {
			out.WriteString(remark[kept:span[0]] + wire.RemovedQuotation)
		}
		if quoted[i] {
			kept = span[1]
		}
	}
	return out.String() + remark[kept:]
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func endsWithQuoteSign(text string) bool { return strings.TrimRight(text, quoteSigns) != text }
