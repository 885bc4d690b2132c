package ui

import (
	"context"
	"sync"
	"time"
)

// reader is what the texts of one page share.
type reader struct {
	projects func() map[string]string
	// What highlighting has cost this page so far.
	highlighted int
	lexing      time.Duration
}

type readerKey struct{}

// WithReader says that one page is rendered under ctx for someone who is signed in. projects maps the keys of their projects to the
// ids, or to "" where two share a key. It is called once at most, and only if a text has something like a ticket's key.
func WithReader(ctx context.Context, projects func() map[string]string) context.Context {
	return context.WithValue(ctx, readerKey{}, &reader{projects: sync.OnceValue(projects)})
}

func readerOf(ctx context.Context) *reader {
	r, _ := ctx.Value(readerKey{}).(*reader)
	return r
}
