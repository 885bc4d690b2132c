package main

import (
	"bufio"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
)

const (
	readers = 16
	senders = 32
	// writeSamples is few, so that the small set stays small.
	writeSamples = 20
)

// target is one thing that users wait for.
type target struct {
	name string
	// covers is the route, call or tool that it times, as the check of coverage spells it.
	covers string
	// floor names the target that it is compared with.
	floor string
	// bytes is a page's size before compression.
	bytes int
	// workers is how many run at once for the throughput. Zero measures only the latency.
	workers int
	// samples is how many calls are timed. Zero is as many as fit in the time.
	samples int
	// headline is for what is measured for longer, and whole for what handles all of its data and so must grow with it.
	headline, whole bool
	// prepare runs, untimed, before each call of the latency run.
	prepare func(context.Context) error
	call    func(ctx context.Context, worker int) error
}

// with names a variant of a target.
func (t target) with(variant string) target {
	t.name += ", " + variant
	return t
}

// timed is a write: each call gets an input of its own, made beforehand.
func timed[In any](name, covers string, next input[In], call func(context.Context, In) error) target {
	var in In
	return target{name: name, covers: covers, samples: writeSamples,
		prepare: func(ctx context.Context) error {
			s := &script{ctx: ctx}
			in = next(s)
			return s.err
		},
		call: func(ctx context.Context, _ int) error { return call(ctx, in) },
	}
}

// repeatable is for a target that changes nothing, so that many can make it at once with its last input.
func (t target) repeatable() target {
	t.workers, t.samples = readers, 0
	return t
}

func restName(spec api.Spec) string {
	if strings.HasPrefix(spec.Path, identity.Prefix) {
		return "REST identity " + spec.Name
	}
	return "REST " + spec.Name
}

func served(spec api.Spec) string { return spec.Method + " " + spec.Path }

func write[In, Out any](call api.Call[In, Out], client api.Client, next input[In]) target {
	return timed(restName(call.Spec), served(call.Spec), next, func(ctx context.Context, in In) error {
		_, err := call.Do(ctx, client, in)
		return err
	})
}

func read[In, Out any](call api.Call[In, Out], client api.Client, in In) target {
	return write(call, client, always(in)).repeatable()
}

// opening times a stream of events until its first line.
func opening(stream api.Stream, client api.Client) target {
	name := restName(stream.Spec) + ", until it is open"
	return timed(name, served(stream.Spec), always(api.None{}), func(ctx context.Context, in api.None) error {
		events, err := api.Call[api.None, api.None](stream).Open(ctx, client, in)
		if err != nil {
			return err
		}
		defer events.Close()
		return readUntil(bufio.NewReader(events), api.EventSync)
	})
}

// withToken is a client with another credential.
func withToken(client api.Client, token string) api.Client {
	client.Credential = api.Token(token)
	return client
}
