package auth

import (
	"context"
	"errors"
	"sync"
)

type checksKey struct{}

type check struct {
	token    string
	audience Audience
}

// ShareChecks has all the calls under ctx that this process answers check their token once.
// It is for the reads that draw a page one time, which are as good as one call. Nothing that lasts, or that writes, may use it.
func ShareChecks(ctx context.Context) context.Context {
	return context.WithValue(ctx, checksKey{}, new(sync.Map))
}

// WithChecksOf passes a caller's shared checks, if it has any, to the context of its call.
func WithChecksOf(ctx, caller context.Context) context.Context {
	return context.WithValue(ctx, checksKey{}, caller.Value(checksKey{}))
}

// SharingVerifier is a Verifier that heeds ShareChecks.
type SharingVerifier struct{ Verifier }

// Verify implements Verifier.
func (v SharingVerifier) Verify(ctx context.Context, token string, audience Audience) (Principal, error) {
	verify := func() (Principal, error) { return v.Verifier.Verify(ctx, token, audience) }
	checks, shared := ctx.Value(checksKey{}).(*sync.Map)
	if !shared {
		return verify()
	}
	first, _ := checks.LoadOrStore(check{token, audience}, sync.OnceValues(verify))
	principal, err := first.(func() (Principal, error))()
	// The call that made the check was given up, and this one may not have been.
	if errors.Is(err, context.Canceled) {
		return verify()
	}
	return principal, err
}
