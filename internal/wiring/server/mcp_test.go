package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// withProject returns an account in a new project, and an agent of that.
func withProject(w *World) (lead, agent Caller) {
	acme := w.Account("acme")
	lead = acme.In(acme.OK("POST /api/mesh/project", J{"name": "Payments", "key": "PAY"}).Get("data.id").Str)
	return lead, lead.Pair("builder", "generator")
}

// mustBePortable holds the rules of `mcp-inspector --strict`: no boolean for a schema, no list of types, no reference
// to another document, and no schema that allows anything.
func mustBePortable(t *testing.T, path string, schema gjson.Result) {
	t.Helper()
	typed := schema.Get("type").Type == gjson.String || (!schema.Get("type").Exists() && schema.Get("anyOf").IsArray())
	if !schema.IsObject() || !typed || schema.Get("$ref").Exists() {
		t.Errorf("%s is not portable: %s", path, schema.Raw)
	}
	for _, keyword := range []string{"properties", "anyOf"} {
		for name, part := range schema.Get(keyword).ForEach {
			mustBePortable(t, path+"."+name.String(), part)
		}
	}
	if schema.Get("type").Str == "array" {
		mustBePortable(t, path+".items", schema.Get("items"))
	}
	if others := schema.Get("additionalProperties"); others.IsObject() {
		mustBePortable(t, path+".additionalProperties", others)
	}
}

func TestEveryToolsSchemaIsPortable(t *testing.T) {
	w := Start(t)
	lead, agent := withProject(w)
	machine := w.Machine(lead)
	machine.Header = nil
	for name, tools := range map[string][]gjson.Result{
		"a sign-in":            lead.ListTools("/mcp"),
		"a program":            lead.Agent("bot").ListTools("/mcp"),
		"a machine":            machine.ListTools("/mcp"),
		"a project's agent":    agent.ListTools("/api/mcp"),
		"a machine's projects": machine.ListTools("/api/mcp"),
	} {
		t.Run(name, func(t *testing.T) {
			var all strings.Builder
			for _, tool := range tools {
				mustBePortable(t, tool.Get("name").Str, tool.Get("inputSchema"))
				all.WriteString(tool.Raw)
			}
			Has(t, all.String(), `"enum":[`, `"maxLength":`, `"maxItems":`)
		})
	}
}

func TestADeletedMCPSessionIsGoneOnEveryReplica(t *testing.T) {
	w := Start(t)
	lead, agent := withProject(w)
	replica, stranger := w.Replica(), lead.Pair("other", "generator")
	for path, caller := range map[string]Caller{"/mcp": lead.Agent("bot"), "/api/mcp": agent} {
		t.Run(path, func(t *testing.T) {
			caller.T = t
			caller.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			ping := J{"jsonrpc": "2.0", "id": 1, "method": "ping"}
			Equal(t, caller.Do("DELETE "+path, nil).Status, http.StatusBadRequest)
			caller.Header.Set("Mcp-Session-Id", caller.Do("POST "+path, ping).Header.Get("Mcp-Session-Id"))
			caller.With(stranger.Token).Do("DELETE "+path, nil)
			Equal(t, caller.Do("POST "+path, ping).Status, http.StatusOK)

			Equal(t, caller.Do("DELETE "+path, nil).Status, http.StatusNoContent)
			Equal(t, caller.Do("POST "+path, ping).Status, http.StatusNotFound)
			caller.Origin = replica.Address
			Equal(t, caller.Do("POST "+path, ping).Status, http.StatusNotFound)
			Equal(t, caller.Do("DELETE "+path, nil).Status, http.StatusNotFound)
			caller.Header.Del("Mcp-Session-Id")
			Equal(t, caller.Do("POST "+path, ping).Status, http.StatusOK)
		})
	}
}

func TestAnMCPServerAnswersWhatItDeclaresAndLetsNothingBeShared(t *testing.T) {
	lead, agent := withProject(Start(t))
	initialize := J{"protocolVersion": WithSessions, "capabilities": J{}, "clientInfo": J{"name": "test", "version": "0"}}
	Equal(t, lead.RPC("/mcp", "initialize", initialize).Get("result.capabilities").Raw, `{"prompts":{},"resources":{},"tools":{}}`)
	Equal(t, agent.RPC("/api/mcp", "initialize", initialize).Get("result.capabilities").Raw, `{"tools":{}}`)
	for _, method := range []string{"prompts/list", "resources/list", "resources/templates/list"} {
		t.Run(method, func(t *testing.T) {
			Equal(t, agent.RPC("/api/mcp", method, J{}).Get("error.code").Int(), -32601)
			Equal(t, lead.RPC("/mcp", method, J{}).Get("result.cacheScope").Str, "private")
		})
	}
	tools, err := agent.Connect("/api/mcp", Sessionless).ListTools(t.Context(), nil)
	Check(t, err)
	Equal(t, tools.CacheScope, "private")
	policy, err := lead.Connect("/mcp", Sessionless).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "tzmesh://interrupt-policy"})
	Check(t, err)
	Equal(t, policy.CacheScope, "private")
}

func TestALongBriefIsReadInParts(t *testing.T) {
	lead, agent := withProject(Start(t))
	scope := strings.Repeat("A \"line\" of the brief.\n", 5000) + "The end."
	lead.OK("PATCH /api/mesh/brief", J{"scope": scope})
	m := agent.Connect("/api/mcp", Sessionless)
	var joined strings.Builder
	for part, parts := int64(1), int64(1); part <= parts; part++ {
		answer := m.OK("mesh_brief_get", J{"part": part})
		Equal(t, len(answer.Raw) <= 40_000, true)
		parts = answer.Get("parts").Int()
		joined.WriteString(answer.Get("text").Str)
	}
	Equal(t, gjson.Get(joined.String(), "brief.scope").Str == scope, true)
}

func TestANULInAToolResultIsStoredAsAMark(t *testing.T) {
	lead, agent := withProject(Start(t))
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments."})
	m := agent.Connect("/api/mcp", Sessionless)
	for name, handOff := range map[string]func(J){
		"REST": func(in J) { agent.OK("POST /api/mesh/handoff", in) },
		"MCP":  func(in J) { m.OK("mesh_handoff", in) },
	} {
		t.Run(name, func(t *testing.T) {
			key := lead.OK("POST /api/mesh/ticket", Ticket()).Get("data.key").Str
			begun := agent.OK("POST /api/mesh/begin", J{"ticketId": key, "files": []string{name}, "acknowledgeCriteria": true})
			handoff := J{
				"moduleName": "retry", "summary": "It\x00retries.", "sessionId": begun.Get("data.sessionId").Str,
				"toolResults": []J{{"tool": "bash", "command": "go test ./...", "output": "ok a\x00b", "exitCode": 0}},
			}
			Has(t, agent.Refused("VALIDATION_ERROR", "POST /api/mesh/handoff", handoff), "NUL")
			handoff["summary"] = "It retries."
			handOff(handoff)
			Has(t, lead.OK("GET /api/mesh/ticket?key="+key, nil).Get("data.ledger").Raw, "ok a␀b")
		})
	}
}
