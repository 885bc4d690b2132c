package rest

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
)

// Operation is a served call, without its types.
type Operation[C Caller] struct {
	api.Spec
	In, Out reflect.Type
	// do is the implementation: a func(context.Context, C, In) that returns (Out, error), or (Streamed, error).
	do any
}

// Streamed writes an answer that is too large to hold.
type Streamed func(io.Writer) error

const streamBufferBytes = 32 << 10

// Send writes the answer. If that fails it breaks the connection, the only way left to keep half an answer from looking whole.
func (write Streamed) Send(ctx context.Context, w http.ResponseWriter, log *slog.Logger) {
	out := bufio.NewWriterSize(w, streamBufferBytes)
	if err := write(out); err != nil {
		// A reader that has gone has ended ctx.
		if ctx.Err() == nil {
			log.WarnContext(ctx, "a download broke off", "error", err)
		}
		panic(http.ErrAbortHandler)
	}
	if err := out.Flush(); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// Handle serves a call with its implementation.
func Handle[C Caller, In, Out any](rt *Router[C], call api.Call[In, Out], do func(context.Context, C, In) (Out, error)) {
	handle(rt, call, do, func(_ context.Context, w http.ResponseWriter, out Out, postscript any) error {
		if rt.Dialect.Enveloped {
			return WriteJSON(w, http.StatusOK, withPostscript(api.Envelope[Out]{Data: out}, postscript))
		}
		return WriteJSON(w, http.StatusOK, out)
	})
}

// HandleLarge serves a call whose answer, an Out in JSON or a file of its AnswerType, is written as it is read.
func HandleLarge[C Caller, In, Out any](rt *Router[C], call api.Call[In, Out], do func(context.Context, C, In) (Streamed, error)) {
	handle(rt, call, do, func(ctx context.Context, w http.ResponseWriter, write Streamed, _ any) error {
		w.Header().Set("Content-Type", cmp.Or(call.AnswerType, api.JSONType))
		Unbuffer(w)
		write.Send(ctx, w, rt.Log)
		return nil
	})
}

// handle serves a call whose implementation returns a Result, which answer writes.
func handle[C Caller, In, Out, Result any](
	rt *Router[C],
	call api.Call[In, Out],
	do func(context.Context, C, In) (Result, error),
	answer func(ctx context.Context, w http.ResponseWriter, result Result, postscript any) error,
) {
	audited := func(ctx context.Context, caller C, in In) (Result, error) {
		if scope := caller.TokenScope(); scope != (auth.Scope{}) {
			if err := rt.Identity.Permit(scope, call.Spec, in); err != nil {
				return *new(Result), err
			}
		}
		if rt.Screen != nil {
			if err := rt.Screen(ctx, caller.Actor(), call.Spec, in); err != nil {
				return *new(Result), err
			}
		}
		ctx, act := audit.Watch(ctx)
		out, err := do(ctx, caller, in)
		if err != nil {
			return out, err
		}
		rt.recordAct(ctx, call.Name, caller, *act)
		return out, nil
	}
	op := &Operation[C]{Spec: call.Spec, In: reflect.TypeFor[In](), Out: reflect.TypeFor[Out](), do: audited}
	rt.add(op, func(w http.ResponseWriter, r *http.Request, caller C) error {
		var in In
		if err := decodeRequest(r, call.Spec, &in); err != nil {
			return err
		}
		if call.TakesFile() {
			return serveFile(rt, w, r, caller, call.Spec, in, audited, answer)
		}
		out, err := audited(r.Context(), caller, in)
		if err != nil {
			return err
		}
		if api.HandOver(r.Context(), out) {
			// The caller is in this process, and has the answer as a value.
			return nil
		}
		return answer(r.Context(), w, out, rt.PostscriptFor(r.Context(), caller, nil))
	})
}

// recordAct writes what a call noted, if anything, to the audit log. The act is done, so a failure here must not read as the act's.
func (rt *Router[C]) recordAct(ctx context.Context, call string, caller C, act audit.Act) {
	if act.Action == "" {
		return
	}
	if err := audit.Record(context.WithoutCancel(ctx), rt.DB, caller.Actor(), act); err != nil {
		rt.Log.ErrorContext(ctx, "cannot write the audit log", "call", call, "error", err)
	}
}

// Invoke makes a call for another transport, under the same checks, limits and audit as over REST.
func Invoke[C Caller, In, Out any](ctx context.Context, rt *Router[C], caller C, call api.Call[In, Out], in In) (Out, error) {
	return invoke[Out](ctx, rt, caller, call.Spec, in)
}

// Spend takes from a caller's rate limit, for work that is no call.
func (rt *Router[C]) Spend(caller C) error {
	_, id := caller.Credential()
	return rt.byCredential.Take(id)
}

// InvokeLarge is Invoke for a call that HandleLarge serves.
func InvokeLarge[C Caller, In, Out any](ctx context.Context, rt *Router[C], caller C, call api.Call[In, Out], in In) (Streamed, error) {
	return invoke[Streamed](ctx, rt, caller, call.Spec, in)
}

func invoke[Result any, C Caller, In any](ctx context.Context, rt *Router[C], caller C, spec api.Spec, in In) (Result, error) {
	var none Result
	for _, op := range rt.operations {
		do, ok := op.do.(func(context.Context, C, In) (Result, error))
		if !ok || op.Name != spec.Name {
			continue
		}
		if err := rt.authorize(ctx, caller, spec); err != nil {
			return none, err
		}
		return do(ctx, caller, in)
	}
	return none, fmt.Errorf("%s is not served", spec.Name)
}
