package api

import (
	"context"
)

// Adapter makes a service look as if it had calls that it lacks. The client that it is given goes straight to the service.
type Adapter interface {
	// Answer returns the call's Out, or nil for an empty one.
	Answer(ctx context.Context, c Client, call Untyped, in any) (out any, err error)
	// Follow stands in for Stream.Follow.
	Follow(ctx context.Context, c Client, stream Stream, each func(Event)) error
}

// Untyped is a call without its types.
type Untyped struct {
	Spec
	// Do takes the call's In, and returns its Out.
	Do func(ctx context.Context, c Client, in any) (any, error)
}

// Untyped returns the call as an Adapter sees it.
func (call Call[In, Out]) Untyped() Untyped {
	return Untyped{
		Spec: call.Spec,
		Do:   func(ctx context.Context, c Client, in any) (any, error) { return call.Do(ctx, c, in.(In)) },
	}
}
