package ui

import (
	"bufio"
	"bytes"
	stdhtml "html"
	"strings"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// prose is GitHub's Markdown without raw HTML and link definitions, which can hold words that a person is not shown.
var prose = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(append(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser()),
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0))...),
		parser.WithParagraphTransformers(util.Prioritized(evenTables{}, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0), util.Prioritized(wholeRuns{}, 1000)),
	)),
	goldmark.WithExtensions(extension.Linkify, extension.Strikethrough),
	goldmark.WithRendererOptions(html.WithHardWraps(), html.WithWriter(decoded{}), renderer.WithNodeRenderers(
		util.Prioritized(guarded{}, 1), util.Prioritized(tasks{}, 1), util.Prioritized(tableRenderer(), 500),
	)),
)

// Prose formats a document, such as a brief or a ticket, as ordinary Markdown. It keeps Markdown's guards.
func Prose(typed string) templ.Component { return format(prose, markup+"_~|", typed, nil) }

// decoded reads entities and backslashes, and then marks any hidden character that they spell.
type decoded struct{ asTyped }

func (d decoded) Write(w util.BufWriter, source []byte) {
	if bytes.ContainsAny(source, `&\`) {
		var resolved strings.Builder
		out := bufio.NewWriterSize(&resolved, len(source))
		html.DefaultWriter.Write(out, source)
		_ = out.Flush()
		source = []byte(stdhtml.UnescapeString(resolved.String()))
	}
	d.asTyped.Write(w, source)
}

// tasks draws a task's box as a character, since a checkbox would be a control with no label.
type tasks struct{}

func (tasks) RegisterFuncs(register renderer.NodeRendererFuncRegisterer) {
	register.Register(extast.KindTaskCheckBox, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		box, ok := node.(*extast.TaskCheckBox)
		if !ok || !entering {
			return ast.WalkContinue, nil
		}
		mark := "☐"
		if box.IsChecked {
			mark = "☑"
		}
		_, _ = w.WriteString(`<span class="task">` + mark + `</span> `)
		return ast.WalkContinue, nil
	})
}
