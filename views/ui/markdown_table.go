package ui

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// evenTables makes a table only of rows that are equally long. Otherwise a long row would lose its
// last cells, and many short ones would be padded at a cost that grows with the square.
type evenTables struct{}

func (evenTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	width := -1
	for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
		row := string(util.TrimRightSpace(util.TrimLeftSpace(line.Value(reader.Source()))))
		if width < 0 && !strings.ContainsAny(row, "|-") {
			continue
		}
		row = strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|")
		bars := strings.Count(row, "|") - strings.Count(row, `\|`)
		if width >= 0 && bars != width {
			return
		}
		width = bars
	}
	extension.NewTableParagraphTransformer().Transform(node, reader, pc)
}

func tableRenderer() renderer.NodeRenderer {
	return extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
}

// renderTable puts a table in a box that scrolls sideways, by the keyboard too.
func renderTable(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
	tags := "</table></div>"
	if entering {
		tags = `<div class="wide" tabindex="0" role="group" aria-label="Table"><table>`
	}
	_, err := w.WriteString(tags)
	return ast.WalkContinue, err
}
