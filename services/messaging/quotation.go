package messaging

import (
	"regexp"
	"slices"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/fold"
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
