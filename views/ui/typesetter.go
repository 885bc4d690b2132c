package ui

import (
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"
)

// typesetter gathers one text's HTML. It is what goldmark writes to, so that each node's renderer has the text's state.
type typesetter struct {
	strings.Builder
	// reader is nil on a page for anyone, which has no links to tickets or handles and no highlighting.
	reader *reader
	// accounts are those whose handles are links even with no @.
	accounts []string
	// pen is the terminal's style, which lasts until a code changes it.
	pen pen
	// highlighted counts the bytes that were given to a lexer.
	highlighted int
}

func (*typesetter) Available() int  { return 0 }
func (t *typesetter) Buffered() int { return t.Len() }
func (*typesetter) Flush() error    { return nil }

// typeset is a component whose HTML is what write gathers.
func typeset(typed string, accounts []string, write func(*typesetter) error) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		const roomForTags = 64
		t := typesetter{reader: readerOf(ctx), accounts: accounts}
		t.Grow(len(typed) + roomForTags)
		if err := write(&t); err != nil {
			return err
		}
		_, err := io.WriteString(w, t.String())
		return err
	})
}

func (t *typesetter) html(parts ...string) {
	for _, part := range parts {
		_, _ = t.WriteString(part)
	}
}

// text writes s with its hidden characters marked.
func (t *typesetter) text(s string) { t.html(escaped(s)) }

// words writes running text, with its colours and links.
func (t *typesetter) words(s string) { t.coloured(s, t.linked) }

// Output is TextBlock for what an agent reports, such as a test run. It has a terminal's colours, and links to tickets and handles.
func Output(typed string) templ.Component { return output(typed, nil) }

func output(typed string, accounts []string) templ.Component {
	return typeset(typed, accounts, func(t *typesetter) error {
		t.html(`<p class="words">`)
		t.words(typed)
		t.html(`</p>`)
		return nil
	})
}
