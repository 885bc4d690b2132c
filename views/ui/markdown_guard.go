package ui

import (
	"fmt"
	"regexp"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark/ast"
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
	register.Register(ast.KindFencedCodeBlock, renderFence)
}

func escaped(source []byte) string {
	return reveal(string(source), templ.EscapeString[string], hiddenMark)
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
	shown := escaped(address)
	if safeLink.Match(address) {
		href := util.EscapeHTML(util.URLEscape(address, false))
		shown = fmt.Sprintf(`<a href="%s" rel="noopener noreferrer nofollow">%s</a>`, href, shown)
	}
	if len(title) > 0 {
		shown += " " + escaped(title)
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

func renderFence(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	fence, _ := node.(*ast.FencedCodeBlock)
	if !entering {
		return ast.WalkContinue, nil
	}
	var info string
	if fence.Info != nil {
		info = "<small>" + escaped(fence.Info.Segment.Value(source)) + "</small>"
	}
	_, err := fmt.Fprintf(w, "<pre>%s<code>%s</code></pre>", info, escaped(fence.Lines().Value(source)))
	return ast.WalkContinue, err
}
