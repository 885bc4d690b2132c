package machine

import (
	"context"
	"net/http"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

const mcpVersion = "2025-11-25"

// Service is one of the server's two MCP addresses. Neither keeps anything between requests, so each request stands alone.
type Service struct{ api.Spec }

// The services.
var (
	Messaging = Service{api.Spec{Name: "MCP", Method: http.MethodPost, Path: "/mcp", Dialect: messaging.Dialect}}
	Projects  = Service{api.Spec{Name: "MCP", Method: http.MethodPost, Path: projects.MCPPath, Dialect: projects.Dialect}}
)

// ServiceOf is the service that has a tool.
func ServiceOf(tool string) Service {
	if strings.HasPrefix(tool, "mesh_") {
		return Projects
	}
	return Messaging
}

// Arguments are a tool call's, which only the server reads.
type Arguments map[string]json.RawMessage

// CallTool calls one of the service's tools, with the client's headers.
func (s Service) CallTool(ctx context.Context, client api.Client, name string, arguments Arguments) (*mcp.CallToolResult, error) {
	if arguments["wait"] != nil {
		client.Timeout += messaging.MaxWait * time.Second
	}
	return request[*mcp.CallToolResult](ctx, client, s, "tools/call", &mcp.CallToolParams{Name: name, Arguments: arguments})
}

type rpcRequest struct {
	Version string     `json:"jsonrpc"`
	ID      int        `json:"id"`
	Method  string     `json:"method"`
	Params  mcp.Params `json:"params"`
}

type rpcResponse[Result any] struct {
	Result Result                    `json:"result"`
	Error  *struct{ Message string } `json:"error"`
}

// request goes through api.Client, which renews the token and tells a call that never left from one whose outcome is unknown.
func request[Result any](ctx context.Context, client api.Client, service Service, method string, params mcp.Params) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, client.Timeout)
	defer cancel()
	header := http.Header{"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {mcpVersion}}
	for name := range client.Header {
		header.Set(name, client.Header.Get(name))
	}
	client.Header = header

	var response rpcResponse[Result]
	call := api.Call[rpcRequest, api.None]{Spec: service.Spec}
	body, err := call.Open(ctx, client, rpcRequest{Version: "2.0", ID: 1, Method: method, Params: params})
	if err != nil {
		return response.Result, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&response); err != nil {
		return response.Result, service.Unanswered(err)
	}
	if response.Error != nil {
		return response.Result, api.Errorf(http.StatusBadRequest, "%s", response.Error.Message)
	}
	return response.Result, nil
}
