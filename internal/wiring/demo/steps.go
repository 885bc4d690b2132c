package demo

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
)

// script makes calls until one fails.
type script struct {
	ctx context.Context //nolint:containedctx // It lives for one run of steps.
	err error
}

func step[In, Out any](s *script, call api.Call[In, Out], client api.Client, in In) (out Out) {
	if s.err == nil {
		out, s.err = call.Do(s.ctx, client, in)
	}
	return out
}
