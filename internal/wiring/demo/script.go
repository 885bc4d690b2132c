package demo

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
)

// script is a run of calls that stops at its first failure, so that a long story needs one check, at its end.
type script struct {
	ctx context.Context //nolint:containedctx // It lives for one run of steps.
	err error
}

// step makes a call. After a failure it does nothing, and returns the zero value.
func step[In, Out any](s *script, call api.Call[In, Out], client api.Client, in In) Out {
	var out Out
	if s.err != nil {
		return out
	}
	out, s.err = call.Do(s.ctx, client, in)
	return out
}
