package ui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/meshdeck/meshdeck/api"
)

const (
	// markup is the characters without which a text has nothing to format.
	markup = "*`[#><\n"
	// Parsing can take time that grows with the square of these, so a text with more is shown as it was typed.
	maxMarkup  = 3000
	linkWeight = 10
	maxNesting = 20
)

var tooDeep = regexp.MustCompile(fmt.Sprintf(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){%d}`, maxNesting))

// markdown leaves out raw HTML, link definitions and tables, because each can hold words that an agent reads and a person is not shown.
// It also leaves as typed what agents seldom mean as formatting: underscores, tildes, backslashes, a list's numbers and a diff's plus.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(append(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser(), parser.NewListParser()),
			util.Prioritized(bullets{parser.NewListParser()}, 300))...),
		parser.WithInlineParsers(append(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser(), parser.NewEmphasisParser()),
			util.Prioritized(stars{parser.NewEmphasisParser()}, 500))...),
	)),
	goldmark.WithExtensions(extension.Linkify),
	goldmark.WithRendererOptions(
		html.WithHardWraps(),
		html.WithWriter(asTyped{}),
		renderer.WithNodeRenderers(util.Prioritized(guarded{}, 1)),
	),
)

func without(parsers []util.PrioritizedValue, unwanted ...any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return slices.Contains(unwanted, p.Value) })
}

type bullets struct{ parser.BlockParser }

func (bullets) Trigger() []byte { return []byte("-*") }

// stars is emphasis that does not start inside a sum, a name or a file pattern.
type stars struct{ parser.InlineParser }

func (stars) Trigger() []byte { return []byte("*") }

func (s stars) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := s.InlineParser.Parse(parent, block, pc)
	if mark, ok := node.(*parser.Delimiter); ok {
		startsWord := before > unicode.MaxASCII || unicode.IsSpace(before) || strings.ContainsRune(`("'`, before)
		mark.CanOpen = mark.CanOpen && startsWord && !strings.ContainsRune("./", rune(block.Peek()))
	}
	return node
}

// Markdown formats a message. It loads nothing, links only to the web and to mail, and hides none of the words.
func Markdown(typed string) templ.Component {
	// One search for each mark is quicker than one for them all.
	if !strings.ContainsFunc(markup, func(mark rune) bool { return strings.ContainsRune(typed, mark) }) && !strings.Contains(typed, "://") {
		return TextBlock(typed)
	}
	return format(markdown, markup, typed)
}

// format shows a text as it was typed if it has too many of these marks.
func format(dialect goldmark.Markdown, marks, typed string) templ.Component {
	cost := linkWeight * strings.Count(typed, "://")
	for _, mark := range marks {
		cost += strings.Count(typed, string(mark))
	}
	if cost > maxMarkup || tooDeep.MatchString(typed) {
		return TextBlock(typed)
	}
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		out := bufio.NewWriterSize(w, 256)
		_, _ = out.WriteString(`<div class="markdown">`)
		if err := dialect.Convert([]byte(api.UnixLines(typed)), out); err != nil {
			return fmt.Errorf("format the Markdown: %w", err)
		}
		_, _ = out.WriteString(`</div>`)
		return out.Flush()
	})
}

// asTyped decodes no entity and drops no backslash.
type asTyped struct{}

func (asTyped) Write(w util.BufWriter, source []byte)         { _, _ = w.WriteString(escaped(source)) }
func (a asTyped) RawWrite(w util.BufWriter, source []byte)    { a.Write(w, source) }
func (a asTyped) SecureWrite(w util.BufWriter, source []byte) { a.Write(w, source) }
