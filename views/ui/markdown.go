package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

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

var tooDeep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){%d}`, maxNesting))
})

// markdown leaves out raw HTML and link definitions, because each can hold words that an agent reads and a person is not shown.
// It also leaves as typed what agents seldom mean as formatting: underscores, tildes, backslashes, a list's numbers and a diff's plus.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(append(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser(), parser.NewListParser()),
			util.Prioritized(bullets{parser.NewListParser()}, 300))...),
		parser.WithInlineParsers(append(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser(), parser.NewEmphasisParser()),
			util.Prioritized(stars{parser.NewEmphasisParser()}, 500))...),
		parser.WithParagraphTransformers(util.Prioritized(evenTables{}, 200)),
		parser.WithASTTransformers(util.Prioritized(wholeRuns{}, 1000)),
	)),
	goldmark.WithExtensions(extension.Linkify),
	goldmark.WithRendererOptions(
		html.WithHardWraps(),
		html.WithWriter(asTyped{}),
		renderer.WithNodeRenderers(util.Prioritized(guarded{}, 1), util.Prioritized(tableRenderer(), 500)),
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
		mark.CanOpen = mark.CanOpen && mayPrecedeEmphasis(before) && !strings.ContainsRune("./", rune(block.Peek()))
	}
	return node
}

// Markdown formats a message. It loads nothing, links only to the web, to mail and to the reader's tickets and handles, and hides
// none of the words. A handle of one of the accounts is a link even with no @.
func Markdown(typed string, accounts ...string) templ.Component {
	if isPlain(typed) {
		return output(typed, accounts)
	}
	return format(markdown, markup+"|", typed, accounts)
}

// isPlain reports whether a text has nothing to format, which spares most messages the parser.
func isPlain(typed string) bool {
	for i := range len(typed) {
		switch typed[i] {
		case '*', '`', '[', '#', '>', '<':
			return false
		case '\n':
			// Only a line that starts with a letter can begin no list, table, rule or paragraph.
			if !isLetter(rune(typed[0])) || i+1 == len(typed) || !isLetter(rune(typed[i+1])) {
				return false
			}
		}
	}
	mayHaveAddress := strings.Contains(typed, "\n") && (strings.Contains(typed, "@") || strings.Contains(typed, "www."))
	return !mayHaveAddress && !strings.Contains(typed, "://")
}

// format leaves a text unformatted if it has too many of these marks.
func format(dialect goldmark.Markdown, marks, typed string, accounts []string) templ.Component {
	cost := linkWeight * strings.Count(typed, "://")
	for _, mark := range marks {
		cost += strings.Count(typed, string(mark))
	}
	if cost > maxMarkup || isTooDeep(typed) {
		return output(typed, accounts)
	}
	return typeset(typed, accounts, func(t *typesetter) error {
		t.html(`<div class="markdown">`)
		if err := dialect.Convert([]byte(api.UnixLines(typed)), t); err != nil {
			return fmt.Errorf("format the Markdown: %w", err)
		}
		t.html(`</div>`)
		return nil
	})
}

// isTooDeep gives the slow pattern only the lines that begin with enough marks.
func isTooDeep(typed string) bool {
	for line := range strings.Lines(typed) {
		if len(line)-len(strings.TrimLeft(line, " \t>-+*0123456789.)")) >= maxNesting && tooDeep().MatchString(line) {
			return true
		}
	}
	return false
}

// wholeRuns joins the texts that the parser split where it looked for a mark, so that a colour's code or a handle is seen whole.
type wholeRuns struct{}

func (wholeRuns) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		run, isText := node.(*ast.Text)
		for isText && run.Segment.Stop > 0 && !run.SoftLineBreak() && !run.HardLineBreak() &&
			run.Merge(run.NextSibling(), reader.Source()) {
			run.Parent().RemoveChild(run.Parent(), run.NextSibling())
		}
		return ast.WalkContinue, nil
	})
}

// asTyped decodes no entity and drops no backslash. goldmark gives RawWrite what is in code, which has no links.
type asTyped struct{}

func (asTyped) Write(w util.BufWriter, source []byte) { w.(*typesetter).words(string(source)) }

func (asTyped) RawWrite(w util.BufWriter, source []byte) {
	t := w.(*typesetter)
	t.coloured(string(source), t.text)
}

func (a asTyped) SecureWrite(w util.BufWriter, source []byte) { a.RawWrite(w, source) }
