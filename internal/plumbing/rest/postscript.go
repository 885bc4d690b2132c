package rest

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
)

// PostscriptFor returns what the service adds to its answer to a caller, or nil. Refusal is nil if the call succeeded.
func (rt *Router[C]) PostscriptFor(ctx context.Context, caller C, refusal error) any {
	if rt.Postscript == nil {
		return nil
	}
	return rt.Postscript(ctx, caller, refusal)
}

// withPostscript adds a postscript's members to a body. Both are objects that have some.
func withPostscript(body, postscript any) any {
	if postscript == nil {
		return body
	}
	return joinedObjects{body, postscript}
}

type joinedObjects struct{ first, second any }

func (j joinedObjects) MarshalJSON() ([]byte, error) {
	first, err := api.Marshal(j.first)
	if err != nil {
		return nil, err
	}
	second, err := api.Marshal(j.second)
	if err != nil {
		return nil, err
	}
	return slices.Concat(first[:len(first)-1], []byte(","), second[1:]), nil
}
