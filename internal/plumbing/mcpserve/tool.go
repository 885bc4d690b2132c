package mcpserve

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// maxAnswer bounds a streamed answer, which a tool's result must hold whole.
const maxAnswer = 4 << 20

// Effect is what a tool does to the world.
type Effect int

// The effects.
const (
	Reads Effect = iota
	Writes
	// Idempotent writes, and doing so twice changes nothing more.
	Idempotent
	// Destroys removes or overwrites something.
	Destroys
)

// Tool describes a tool.
type Tool struct {
	Name, Description string
	Effect            Effect
	// Without lists arguments of the call that the tool neither offers nor takes.
	Without []string
}

// Wrap offers a call as a tool, with the call's own arguments and answer. Its description defaults to the call's.
func Wrap[C rest.Caller, In, Out any](s *Server[C], tool Tool, call api.Call[In, Out]) {
	tool.Description = cmp.Or(tool.Description, call.Summary)
	Add(s, tool, func(ctx context.Context, caller C, in In) (Out, error) {
		return rest.Invoke(ctx, s.endpoint.Router, caller, call, in)
	})
}

// WrapLarge is Wrap for a streamed call.
func WrapLarge[C rest.Caller, In, Out any](s *Server[C], tool Tool, call api.Call[In, Out]) {
	tool.Description = cmp.Or(tool.Description, call.Summary)
	Add(s, tool, func(ctx context.Context, caller C, in In) (json.RawMessage, error) {
		write, err := rest.InvokeLarge(ctx, s.endpoint.Router, caller, call, in)
		if err != nil {
			return nil, err
		}
		answer := &boundedAnswer{call: call.Spec}
		if err := write(answer); err != nil {
			return nil, err
		}
		return bytes.TrimSpace(answer.data), nil
	})
}

// boundedAnswer collects a streamed answer, up to maxAnswer.
type boundedAnswer struct {
	call api.Spec
	data []byte
}

func (b *boundedAnswer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxAnswer {
		return 0, api.Errorf(http.StatusRequestEntityTooLarge,
			"This is more than the %d MiB that a tool can answer. Ask for less, or use %s %s, which streams it.",
			maxAnswer>>20, b.call.Method, b.call.Path)
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// Add offers a tool that reshapes one or more calls, which it makes with rest.Invoke.
func Add[C rest.Caller, In, Out any](s *Server[C], tool Tool, do func(context.Context, C, In) (Out, error)) {
	s.AddTool(tool.declare(reflect.TypeFor[In]()), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, caller := Caller[C](ctx)
		var in In
		if err := rest.Decode(req.Params.Arguments, &in); err != nil {
			return s.endpoint.refusalResult(ctx, err)
		}
		if err := tool.refuseWithheld(req.Params.Arguments); err != nil {
			return s.endpoint.refusalResult(ctx, err)
		}
		out, err := do(ctx, caller, in)
		if err != nil {
			return s.endpoint.refusalResult(ctx, err)
		}
		return jsonResult(out, false)
	})
}

// declare returns the tool as a client lists it.
func (t Tool) declare(arguments reflect.Type) *mcp.Tool {
	schema, err := rest.SchemaOf(arguments)
	if err != nil {
		panic(fmt.Sprintf("the arguments of %s have no schema: %v", t.Name, err))
	}
	for _, name := range t.Without {
		delete(schema.Properties, name)
	}
	schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(name string) bool { return slices.Contains(t.Without, name) })
	return &mcp.Tool{
		Name:        t.Name,
		Description: t.Description,
		InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:    t.Effect == Reads,
			DestructiveHint: new(t.Effect == Destroys),
			IdempotentHint:  t.Effect == Idempotent,
		},
	}
}

// refuseWithheld refuses an argument that is listed in Without.
func (t Tool) refuseWithheld(arguments []byte) error {
	if len(t.Without) == 0 {
		return nil
	}
	// The arguments have been decoded once already, so this fails only if there are none.
	var sent map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &sent)
	for name := range sent {
		// JSON names match in any letter case.
		if slices.ContainsFunc(t.Without, func(withheld string) bool { return strings.EqualFold(name, withheld) }) {
			return api.Invalid(name, "%s does not take `%s` on this connection. Leave it out.", t.Name, name)
		}
	}
	return nil
}

// refusalResult answers an error as a tool's result, which the model reads, and not as the protocol's error.
func (e *Endpoint[C]) refusalResult(ctx context.Context, err error) (*mcp.CallToolResult, error) {
	refusal := e.Router.Explain(ctx, err)
	if e.Failure != nil {
		return jsonResult(e.Failure(refusal), true)
	}
	return jsonResult(e.Router.Dialect.EncodeError(refusal), true)
}

func jsonResult(value any, isError bool) (*mcp.CallToolResult, error) {
	text, err := api.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode a tool's result: %w", err)
	}
	return &mcp.CallToolResult{IsError: isError, Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil
}
