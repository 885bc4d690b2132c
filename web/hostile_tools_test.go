package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// toolbox is one caller's MCP server. It is sent raw bytes, since a client's library would mend them.
type toolbox struct {
	Caller
	path string
}

func (b toolbox) post(body string) Reply {
	b.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {WithSessions}, "Mcp-Session-Id": {"the-sweep"},
	}
	return b.Do("POST "+b.path, body)
}

func rpc(method, params string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "` + method + `", "params": ` + params + `}`
}

// outcome gives an answer the status that REST would: 500 for the server's own fault, and 400 for any other refusal.
func outcome(reply Reply) (int, string) {
	const internalError = -32603
	switch {
	case strings.Contains(reply.Raw, "went wrong on the server"), reply.Get("error.code").Int() == internalError:
		return http.StatusInternalServerError, reply.Raw
	case reply.Status == http.StatusOK && (reply.Get("error").Exists() || reply.Get("result.isError").Bool()):
		return http.StatusBadRequest, reply.Raw
	}
	return reply.Status, reply.Raw
}

func (p *proof) toolboxes() []toolbox {
	tool := toolbox{p.owner, "/mcp"}
	status, _ := outcome(tool.post(rpc("tools/call", quoted(J{"name": "tzmesh_register", "arguments": J{"attach": p.agent.ID}}))))
	OldEqual(p.T, status, http.StatusOK)
	return []toolbox{tool, {p.agent, "/mcp"}, {p.worker, "/api/mcp"}}
}

func TestEveryArgumentOfEveryToolTakesHostileInput(t *testing.T) {
	p := newProof(t)
	p.seatReaders()
	boxes := p.toolboxes()
	p.keep()
	for _, box := range boxes {
		tools := box.post(rpc("tools/list", "{}")).Get("result.tools").Array()
		OldEqual(t, len(tools) >= 15, true)
		for _, tool := range tools {
			name := tool.Get("name")
			p.sweep(target{
				name: name.Str, fields: propertiesOf(tool.Get("inputSchema")), inBody: func(field) bool { return true },
				send: func(arguments map[string]string) (int, string) {
					return outcome(box.post(rpc("tools/call", `{"name": `+name.Raw+`, "arguments": `+object(arguments)+`}`)))
				},
			})
		}
	}
}

func TestHostileMCPMessagesAreRefusedWithTheirCause(t *testing.T) {
	p := newProof(t)
	boxes := p.toolboxes()
	p.keep()
	for _, box := range boxes {
		tool := box.post(rpc("tools/list", "{}")).Get("result.tools.0.name").Raw
		with := func(arguments string) string {
			return rpc("tools/call", `{"name": `+tool+`, "arguments": `+arguments+`}`)
		}
		for body, says := range map[string]string{
			with(`[]`): "JSON object", with(`"x"`): "JSON object", with(`{"nmae": 1}`): "nmae",
			with(strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)): "depth",
			with(`{"a": "` + strings.Repeat("x", 1<<20) + `"}`):               "1 MiB",
			rpc("tools/call", `{"name": "nothing"}`):                          "nothing",
			rpc("tools/call", `{"name": 5}`):                                  "name",
			rpc("tools/call", `null`):                                         "params",
			rpc("tools/nothing", `{}`):                                        "tools/nothing",
			rpc("resources/read", `{"uri": "tzmesh://\u0001_"}`):              "not found",
			rpc("prompts/get", `{"name": "nothing"}`):                         "nothing",
			`{`: "malformed", `[]`: "empty", ``: "body",
		} {
			status, answer := p.try(body, false, func() (int, string) { return outcome(box.post(body)) })
			if status/100 != 4 || !strings.Contains(answer, says) || len(answer) > 2000 {
				t.Errorf("%.120q: want a short refusal that says %q, got %d, %d bytes: %.300s", body, says, status, len(answer), answer)
			}
		}
	}
}
