package rest

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// withFile reads a call's file into its input, and then does the call. An account's files take turns, which bounds the memory they hold.
func withFile[C Caller, In, Result any](
	rt *Router[C], w http.ResponseWriter, r *http.Request, caller C, spec api.Spec, in In,
	do func(context.Context, C, In) (Result, error),
) (Result, error) {
	return share.InTurn(r.Context(), &rt.fileTurns, caller.Actor().Account, func() (Result, error) {
		file, err := guard.ReadFile(w, r, spec.MaxFile)
		if err != nil {
			return *new(Result), err
		}
		any(&in).(interface{ SetFile([]byte) }).SetFile(file)
		return do(r.Context(), caller, in)
	})
}

// serveFile serves a call that takes a file.
func serveFile[C Caller, In, Result any](
	rt *Router[C], w http.ResponseWriter, r *http.Request, caller C, spec api.Spec, in In,
	do func(context.Context, C, In) (Result, error), answer func(context.Context, http.ResponseWriter, Result, any) error,
) error {
	progress, r := offerProgress(w, r)
	out, err := func() (Result, error) {
		defer progress.finish()
		return withFile(rt, w, r, caller, spec, in, do)
	}()
	if err != nil && progress.begun {
		_ = rt.Explain(r.Context(), err)
		// Breaking the connection is the only way left to keep a failure from looking like a success.
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		return err
	}
	return answer(r.Context(), progress, out, nil)
}
