package handlers

import (
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// together makes calls at once, and returns the first failure.
func together(calls ...func() error) error {
	var group errgroup.Group
	for _, call := range calls {
		group.Go(func() error { return guard.Contain(call) })
	}
	return group.Wait()
}

// spare turns the failure of a service that fills only part of a page into a sentence for that part.
func spare(err error) (trouble string, _ error) {
	if err != nil && api.AsError(err).Status >= http.StatusTooManyRequests {
		return api.AsError(err).Message, nil
	}
	return "", err
}
