package ui

import (
	"fmt"
	"regexp"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

var safeLink = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// guarded renders the nodes whose usual HTML would fetch, run or hide something.
type guarded struct{}

func (guarded) RegisterFuncs(register renderer.NodeRendererFuncRegisterer) {
	register.Register(ast.KindLink, renderLink)
	register.Register(ast.KindImage, renderLink)
	register.Register(ast.KindAutoLink, renderLink)
	register.Register(ast.KindHeading, renderHeading)
	register.Register(ast.KindFencedCodeBlock, renderCode)
	register.Register(ast.KindCodeBlock, renderCode)
	register.Register(extast.KindTable, renderTable)
}

// renderLink shows where a link leads beside its words, unless they are the address itself.
func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var address, title []byte
	switch n := node.(type) {
	case *ast.Link:
		address, title = n.Destination, n.Title
	case *ast.Image:
		address, title = n.Destination, n.Title
	case *ast.AutoLink:
		address = n.URL(source)
	}
	if entering {
		return ast.WalkContinue, nil
	}
	shown := escaped(string(address))
	if safeLink.Match(address) {
		href := util.EscapeHTML(util.URLEscape(address, false))
		shown = fmt.Sprintf(`<a href="%s" rel="noopener noreferrer nofollow">%s</a>`, href, shown)
	}
	if len(title) > 0 {
		shown += " " + escaped(string(title))
	}
	if node.HasChildren() {
		shown = " (" + shown + ")"
	}
	_, err := w.WriteString(shown)
	return ast.WalkContinue, err
}

// renderHeading keeps a stranger's headings out of the page's own outline.
func renderHeading(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
	tag := "</strong></p>"
	if entering {
		tag = `<p class="heading"><strong>`
	}
	_, err := w.WriteString(tag)
	return ast.WalkContinue, err
}

func renderCode(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var label []byte
	if fence, ok := node.(*ast.FencedCodeBlock); ok && fence.Info != nil {
		label = fence.Info.Segment.Value(source)
	}
	w.(*typesetter).code(string(label), string(node.Lines().Value(source)))
	return ast.WalkContinue, nil
}
