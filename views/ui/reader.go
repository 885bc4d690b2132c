package ui

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"
)

// reader is what the texts of one page share.
type reader struct {
	projects func() map[string]string
	// What highlighting has cost this page so far.
	highlighted int
	lexing      time.Duration
	// earlier is from the last time that the page was rendered. highlights is nil unless it will be again.
	earlier, highlights Highlights
}

// Highlights says how each of a page's blocks of code is coloured.
type Highlights map[[sha256.Size]byte][]run

type readerKey struct{}

// WithReader says that one page is rendered under ctx for someone who is signed in. projects maps the keys of their projects to the
// ids, or to "" where two share a key. It is called once at most, and only if a text has something like a ticket's key.
func WithReader(ctx context.Context, projects func() map[string]string) context.Context {
	return context.WithValue(ctx, readerKey{}, &reader{projects: sync.OnceValue(projects)})
}

// ReuseHighlights spares a page that is rendered again from lexing its code again. Rendering under ctx, which has a reader,
// fills what it returns with the blocks that are shown now, so nothing is kept of one that has gone.
func ReuseHighlights(ctx context.Context, earlier Highlights) Highlights {
	page := readerOf(ctx)
	page.earlier, page.highlights = earlier, Highlights{}
	return page.highlights
}

func readerOf(ctx context.Context) *reader {
	r, _ := ctx.Value(readerKey{}).(*reader)
	return r
}
