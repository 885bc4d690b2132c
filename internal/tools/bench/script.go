package main

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
)

// script is a run of untimed steps. After a failure it skips the rest, so that only its end needs a check.
type script struct {
	ctx context.Context
	err error
}

func (s *script) try(step func() error) {
	if s.err != nil {
		return
	}
	s.err = step()
}

// do makes a call as a step.
func do[In, Out any](s *script, call api.Call[In, Out], client api.Client, in In) (out Out) {
	s.try(func() (err error) {
		if out, err = call.Do(s.ctx, client, in); err != nil {
			return fmt.Errorf("%s, in preparation: %w", call.Name, err)
		}
		return nil
	})
	return out
}

// first is the start of a list that must not be empty.
func first[T any](s *script, list []T) (item T) {
	s.try(func() error {
		if len(list) == 0 {
			return fmt.Errorf("found no %T", item)
		}
		item = list[0]
		return nil
	})
	return item
}

// input makes a call's input, after any steps that the call needs before it.
type input[In any] = func(*script) In

func always[In any](in In) input[In] { return func(*script) In { return in } }

// after is a fixed input that needs a step before it.
func after[In any](step func(*script), in In) input[In] {
	return func(s *script) In {
		step(s)
		return in
	}
}

// undo is a step that makes a call, most often the opposite of the one that is timed.
func undo[In, Out any](call api.Call[In, Out], client api.Client, in In) func(*script) {
	return func(s *script) { do(s, call, client, in) }
}
