package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

const messagingMCP = "/mcp"

type request[Params any] struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id"`
	Method  string `json:"method"`
	Params  Params `json:"params"`
}

type toolCall[In any] struct {
	Name      string `json:"name"`
	Arguments In     `json:"arguments"`
}

// rpc speaks bare JSON-RPC, so that the time is the server's and not a client library's.
func rpc[Params any](ctx context.Context, client api.Client, path, method string, params Params) ([]byte, error) {
	body, err := json.Marshal(request[Params]{"2.0", 1, method, params})
	if err != nil {
		return nil, err
	}
	token, err := client.Credential.Bearer(ctx, "")
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, client.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	res, err := client.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(answer, []byte(`"result":`)) || bytes.Contains(answer, []byte(`"isError":true`)) {
		return nil, fmt.Errorf("it answered %.400s", answer)
	}
	return answer, nil
}

func callTool[In any](ctx context.Context, client api.Client, name string, in In) error {
	path := messagingMCP
	if strings.HasPrefix(name, "mesh_") {
		path = projects.MCPPath
	}
	_, err := rpc(ctx, client, path, "tools/call", toolCall[In]{name, in})
	return err
}

// tool times a tool against the REST call behind it.
func tool[In any](name string, behind target, client api.Client, next input[In]) target {
	t := timed("MCP "+name, name, next, func(ctx context.Context, in In) error { return callTool(ctx, client, name, in) })
	t.floor, t.workers, t.samples = behind.name, behind.workers, behind.samples
	return t
}

// writeAs times a call, and the tool that takes the same input.
func writeAs[In, Out any](name string, call api.Call[In, Out], client api.Client, next input[In]) []target {
	rest := write(call, client, next)
	return []target{rest, tool(name, rest, client, next)}
}

// writeBoth and readBoth are for messaging, whose tools are named after their calls.
func writeBoth[In, Out any](call api.Call[In, Out], client api.Client, next input[In]) []target {
	return writeAs("tzmesh_"+call.Name, call, client, next)
}

func readBoth[In, Out any](call api.Call[In, Out], client api.Client, in In) []target {
	rest := read(call, client, in)
	return []target{rest, tool("tzmesh_"+call.Name, rest, client, always(in))}
}
