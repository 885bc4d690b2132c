package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/internal/connect/aitool"
	"github.com/meshdeck/meshdeck/internal/connect/daemon"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

// declareMore describes the tool that stands for all but the everyday ones, and costs the model only their names.
func (s *stdioServer) declareMore() *mcp.Tool {
	return &mcp.Tool{
		Name:        aitool.MoreTool,
		Description: "Describes another tool, or with arguments calls it: " + s.moreNames() + ".",
		InputSchema: &jsonschema.Schema{
			Type:     "object",
			Required: []string{"tool"},
			Properties: map[string]*jsonschema.Schema{
				"tool":      {Type: "string"},
				"arguments": {Type: "string", Description: "A JSON object."},
			},
		},
	}
}

func (s *stdioServer) moreNames() string {
	var names []string
	for _, tool := range s.moreTools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, ", ")
}

func (s *stdioServer) callMore(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call, err := s.readCall(req.Params)
	if err != nil {
		return daemon.Failure(err), nil
	}
	name, arguments := textOf(call.Arguments["tool"]), textOf(call.Arguments["arguments"])
	i := slices.IndexFunc(s.moreTools, func(tool machine.Tool) bool { return strings.EqualFold(tool.Name, name) })
	if i < 0 {
		return daemon.Failure(fmt.Errorf("`tool` is one of: %s", s.moreNames())), nil
	}
	tool := s.moreTools[i]
	if arguments == "" {
		description := fmt.Sprintf("%s\nIts arguments: %s", tool.Description, tool.InputSchema)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: description}}}, nil
	}
	call.Name, call.Arguments = tool.Name, machine.Arguments{}
	if err := json.Unmarshal([]byte(arguments), &call.Arguments); err != nil {
		return daemon.Failure(fmt.Errorf("`arguments` must be a JSON object: %w", err)), nil
	}
	return s.forward(ctx, call), nil
}

// textOf is a JSON string's text, or any other value's JSON. Models send an object either way.
func textOf(value json.RawMessage) string {
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return string(value)
	}
	return strings.TrimSpace(text)
}
