package handlers

import (
	"golang.org/x/sync/errgroup"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// inParallel makes calls at the same time. It waits for them all, and returns the first failure.
func inParallel(calls ...func() error) error {
	var group errgroup.Group
	for _, call := range calls {
		group.Go(func() error { return guard.Contain(call) })
	}
	return group.Wait()
}
