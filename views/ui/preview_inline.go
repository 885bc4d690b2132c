package ui

import (
	"strings"
	"unicode"
)

// maxSpan is how many bytes ahead a closing mark is looked for, so that a text full of opening ones is still quick.
const maxSpan = 400

// withoutInlineMarks drops the marks of code, emphasis and links, as Markdown does. One that is never closed stays.
func withoutInlineMarks(line string) string {
	var plain strings.Builder
	for at := 0; ; {
		unmarked := strings.IndexAny(line[at:], "`*[")
		if unmarked < 0 {
			return plain.String() + line[at:]
		}
		plain.WriteString(line[at : at+unmarked])
		at += unmarked

		ahead := line[at:min(len(line), at+maxSpan)]
		words, length := ahead[:1], 1
		switch {
		case ahead[0] == '`':
			words, length = codeSpan(ahead)
		case ahead[0] == '*' && (at == 0 || mayPrecedeEmphasis(rune(line[at-1]))):
			words, length = emphasisSpan(ahead)
		case ahead[0] == '[':
			words, length = linkSpan(ahead)
		}
		plain.WriteString(words)
		at += length
	}
}

// mayPrecedeEmphasis is false inside a sum, a name or a file pattern.
func mayPrecedeEmphasis(before rune) bool {
	return before > unicode.MaxASCII || unicode.IsSpace(before) || strings.ContainsRune(`("'`, before)
}

// leadingRun is a text's first character, as many times as it stands there.
func leadingRun(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
}

// codeSpan gives the words of the span that a text begins with, and how many bytes it takes up. So do the two below.
func codeSpan(text string) (words string, length int) {
	mark := leadingRun(text)
	for at := len(mark); at < len(text); at++ {
		if text[at] != '`' {
			continue
		}
		run := leadingRun(text[at:])
		if run == mark {
			return text[len(mark):at], at + len(mark)
		}
		at += len(run) - 1
	}
	return mark, len(mark)
}

func emphasisSpan(text string) (words string, length int) {
	mark := leadingRun(text)
	if len(mark) == len(text) || strings.ContainsRune(" \t./", rune(text[len(mark)])) {
		return mark, len(mark)
	}
	for at := len(mark); at < len(text); {
		step := 1
		switch text[at] {
		case '`':
			_, step = codeSpan(text[at:])
		case '*':
			step = len(leadingRun(text[at:]))
			if step == len(mark) && text[at-1] != ' ' {
				return withoutInlineMarks(text[len(mark):at]), at + step
			}
		}
		at += step
	}
	return mark, len(mark)
}

// linkSpan keeps the address beside the words. It takes only a link to the web, so that code such as a[i](x) stays as it is.
func linkSpan(text string) (words string, length int) {
	label, rest, _ := strings.Cut(text[1:], "]")
	if !strings.HasPrefix(rest, "(http") || strings.Contains(label, "[") {
		return "[", 1
	}
	return withoutInlineMarks(label) + " ", len("[]") + len(label)
}
