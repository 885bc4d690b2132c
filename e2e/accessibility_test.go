package e2e_test

import (
	"flag"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var everyLook = flag.Bool("every-look", false, "check each screen's accessibility in both themes at each width")

const axeOptions = `{preload: false, resultTypes: ["violations"], rules: {"target-size": {enabled: true}}}`

type look struct {
	width int64
	theme string
}

// looksOf gives a screen both widths and both themes. Screens pair them differently, so what they share is seen in all four ways.
func looksOf(screen string) []look {
	pairs := [][]look{{{390, "light"}, {1440, "dark"}}, {{390, "dark"}, {1440, "light"}}}
	if *everyLook {
		return slices.Concat(pairs...)
	}
	return pairs[crc32.ChecksumIEEE([]byte(screen))%2]
}

// checkAccessibility runs axe on the current screen.
func (p tab) checkAccessibility(name string) {
	p.t.Helper()
	axe, err := os.ReadFile(filepath.Join("..", "node_modules", "axe-core", "axe.min.js"))
	Check(p.t, err)
	p.eval(string(axe) + "; true")
	// An inbox item's buttons are faint for as long as they do nothing.
	p.until(`!document.querySelector("[data-unready]") && !document.getAnimations().some((each) => each instanceof CSSTransition)`)
	for _, look := range looksOf(name) {
		Check(p.t, p.Look(look.width, look.theme))
		found := p.eval(`axe.run(` + axeOptions + `).then(({violations}) => [
			...violations.map((v) => v.id + ": " + v.nodes.slice(0, 3).map((n) => n.html.slice(0, 160) + " " + n.failureSummary)),
			...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [])].join("\n"))`)
		if found != "" {
			p.t.Errorf("%s, %s, %d px: %s", name, look.theme, look.width, found)
		}
	}
}
