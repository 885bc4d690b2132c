package api

import "context"

// A service in its caller's own process hands over an answer as a value. Writing it as JSON and reading that back would be
// an eighth of a page's time. The request still goes as HTTP, through every guard.

type handoverKey struct{}

type handover[Out any] struct {
	answer Out
	given  bool
}

// WithHandoverOf lets the service that answers under ctx hand over to the call that is being made under caller.
func WithHandoverOf(ctx, caller context.Context) context.Context {
	return context.WithValue(ctx, handoverKey{}, caller.Value(handoverKey{}))
}

// HandOver reports whether the caller took the answer. It may then change it, so the answer must share nothing that lasts:
// an implementation clones any slice or map that it keeps. The caller also gets the fields that JSON leaves out.
func HandOver[Out any](ctx context.Context, answer Out) bool {
	waiting, ok := ctx.Value(handoverKey{}).(*handover[Out])
	if ok {
		*waiting = handover[Out]{answer: answer, given: true}
	}
	return ok
}
