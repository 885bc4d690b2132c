package web_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// mcpEndpoint is one caller's MCP server. It is sent raw bytes, since a client's library would mend them.
type mcpEndpoint struct {
	Caller
	path string
}

func (m mcpEndpoint) post(body string) Reply {
	own := m.Header
	m.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {WithSessions}, "Mcp-Session-Id": {"the-sweep"},
	}
	maps.Copy(m.Header, own)
	return m.Do("POST "+m.path, body)
}

func rpc(method, params string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "` + method + `", "params": ` + params + `}`
}

// asRESTStatus gives an answer the status that REST would: 500 for the server's own fault, and 400 for any other refusal.
func asRESTStatus(reply Reply) (int, string) {
	const internalError = -32603
	switch {
	case strings.Contains(reply.Raw, "went wrong on the server"), reply.Get("error.code").Int() == internalError:
		return http.StatusInternalServerError, reply.Raw
	case reply.Status == http.StatusOK && (reply.Get("error").Exists() || reply.Get("result.isError").Bool()):
		return http.StatusBadRequest, reply.Raw
	}
	return reply.Status, reply.Raw
}

func (sweep *inputSweep) mcpEndpoints() []mcpEndpoint {
	tool := mcpEndpoint{sweep.owner, "/mcp"}
	status, _ := asRESTStatus(tool.post(rpc("tools/call", toJSON(J{"name": "tzmesh_register", "arguments": J{"attach": sweep.agent.ID}}))))
	Equal(sweep.T, status, http.StatusOK)
	return []mcpEndpoint{tool, {sweep.agent, "/mcp"}, {sweep.projectAgent, "/api/mcp"}}
}

func TestEveryArgumentOfEveryToolTakesHostileInput(t *testing.T) {
	sweep := newInputSweep(t)
	sweep.signInReaders()
	plugin := mcpEndpoint{sweep.machine, "/mcp"}
	plugin.Header = http.Header{api.SessionHeader: {sweep.ids["reported session"]}}
	endpoints := append(sweep.mcpEndpoints(), plugin)
	sweep.snapshot()
	for _, endpoint := range endpoints {
		tools := endpoint.post(rpc("tools/list", "{}")).Get("result.tools").Array()
		Equal(t, len(tools) >= 15, true)
		for _, tool := range tools {
			// A plugin's other tools are a sign-in's.
			if endpoint.Token == plugin.Token && !tool.Get("_meta").Exists() {
				continue
			}
			name := tool.Get("name")
			sweep.sweepArguments(target{
				name:   name.Str,
				fields: propertiesOf(tool.Get("inputSchema")),
				inBody: func(field) bool { return true },
				send: func(arguments map[string]string) (int, string) {
					return asRESTStatus(endpoint.post(rpc("tools/call", `{"name": `+name.Raw+`, "arguments": `+jsonObject(arguments)+`}`)))
				},
			})
		}
	}
}

func TestHostileMCPMessagesAreRefusedWithTheirCause(t *testing.T) {
	sweep := newInputSweep(t)
	endpoints := sweep.mcpEndpoints()
	sweep.snapshot()
	for _, endpoint := range endpoints {
		tool := endpoint.post(rpc("tools/list", "{}")).Get("result.tools.0.name").Raw
		callWith := func(arguments string) string {
			return rpc("tools/call", `{"name": `+tool+`, "arguments": `+arguments+`}`)
		}
		unknownPrompt := "nothing"
		if endpoint.path == "/api/mcp" {
			unknownPrompt = "method not found"
		}
		for _, test := range []struct{ name, body, says string }{
			{"arguments in a list", callWith(`[]`), "JSON object"},
			{"arguments in a string", callWith(`"x"`), "JSON object"},
			{"a misspelt argument", callWith(`{"nmae": 1}`), "nmae"},
			{"deep nesting", callWith(strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)), "depth"},
			{"a long body", callWith(`{"a": "` + strings.Repeat("x", 1<<20) + `"}`), "1 MiB"},
			{"an unknown tool", rpc("tools/call", `{"name": "nothing"}`), "nothing"},
			{"a number for a tool", rpc("tools/call", `{"name": 5}`), "name"},
			{"no parameters", rpc("tools/call", `null`), "params"},
			{"an unknown method", rpc("tools/nothing", `{}`), "tools/nothing"},
			{"an unknown resource", rpc("resources/read", `{"uri": "tzmesh://\u0001_"}`), "not found"},
			{"an unknown prompt", rpc("prompts/get", `{"name": "nothing"}`), unknownPrompt},
			{"half an object", `{`, "malformed"},
			{"an empty batch", `[]`, "empty"},
			{"no body", ``, "body"},
		} {
			t.Run(endpoint.path+" with "+test.name, func(t *testing.T) {
				status, answer := sweep.try(test.name, false, func() (int, string) { return asRESTStatus(endpoint.post(test.body)) })
				Equal(t, status/100, 4)
				Has(t, answer, test.says)
				Equal(t, len(answer) <= 2000, true)
			})
		}
	}
}
