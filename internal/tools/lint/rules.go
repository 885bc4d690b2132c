//go:build ruleguard

// Package lint holds the style checks that golangci-lint has no setting for.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func errorsThroughOr(m dsl.Matcher) {
	m.Match(`cmp.Or($first, $*_)`, `cmp.Or[$_]($first, $*_)`).
		Where(m["first"].Type.Implements("error")).
		Report(`cmp.Or runs every argument, even after one has failed: return at the first error`)
}

func errorLadder(m dsl.Matcher) {
	m.Match(`if err == nil { $*_; err = $_; $*_ }`, `if err == nil { $*_; $_, err = $_; $*_ }`).
		Report(`return at the first error, and then take the next step`)
}
