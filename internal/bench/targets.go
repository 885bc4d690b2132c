package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/meshdeck/meshdeck/api"
)

const (
	readers = 16
	senders = 32
)

// target is one thing that users wait for.
type target struct {
	name string
	// floor names the target that it is compared with.
	floor string
	// workers is how many run at once for the throughput. Zero measures only the latency.
	workers int
	// once is for what takes too long to repeat.
	once bool
	// prepare runs, untimed, before each call of the latency run.
	prepare func()
	call    func(ctx context.Context, worker int) error
}

func (st *stage) targets(ctx context.Context) (all []target, stop func(), err error) {
	bare := httptest.NewServer(st.barePage())
	all = append(all, target{name: pageFloor, workers: readers, call: st.get(bare.URL)})
	for _, more := range []func(context.Context) ([]target, error){st.pageTargets, st.readTargets, st.moderationTargets, st.projectTargets, st.commandTargets, st.sendTargets, st.writeTargets} {
		targets, err := more(ctx)
		if err != nil {
			return nil, bare.Close, err
		}
		all = append(all, targets...)
	}
	return all, bare.Close, nil
}

// page times the page at a pattern, whose wildcards are given in pairs with their values.
func (st *stage) page(pattern string, wildcards ...string) target {
	return target{name: "page " + pattern, floor: pageFloor, workers: readers, call: st.get(strings.NewReplacer(wildcards...).Replace(pattern))}
}

// get reads a page as a browser does, compressed, and takes the bytes as they come.
func (st *stage) get(address string) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		req, err := st.browser.Request(ctx, address, nil)
		if err != nil {
			return err
		}
		req.Header.Set("Accept-Encoding", "gzip")
		res, err := st.browser.Do(req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if res.StatusCode != http.StatusOK || res.Request.URL.Path != req.URL.Path {
			return fmt.Errorf("%s answered %s at %s", address, res.Status, res.Request.URL.Path)
		}
		_, err = io.Copy(io.Discard, res.Body)
		return err
	}
}

func rest[In, Out any](call api.Call[In, Out], client api.Client, in In) target {
	return target{name: "REST " + call.Name, workers: readers, call: func(ctx context.Context, _ int) error {
		_, err := call.Do(ctx, client, in)
		return err
	}}
}

type toolCall[In any] struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id"`
	Method  string `json:"method"`
	Params  struct {
		Name      string `json:"name"`
		Arguments In     `json:"arguments"`
	} `json:"params"`
}

// callTool speaks bare JSON-RPC, so that the time is the server's and not a client library's.
func callTool[In any](ctx context.Context, client api.Client, token, path, tool string, in In) error {
	call := toolCall[In]{Version: "2.0", ID: 1, Method: "tools/call"}
	call.Params.Name, call.Params.Arguments = tool, in
	body, err := json.Marshal(call)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, client.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	res, err := client.Transport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err == nil && (!bytes.Contains(answer, []byte(`"result"`)) || bytes.Contains(answer, []byte(`"isError":true`))) {
		err = fmt.Errorf("%s answered %.300s", tool, answer)
	}
	return err
}
