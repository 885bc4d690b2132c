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
		out := &bounded{call: call.Spec}
		if err == nil {
			err = write(out)
		}
		return bytes.TrimSpace(out.data), err
	})
}

type bounded struct {
	call api.Spec
	data []byte
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.data = append(b.data, data...); len(b.data) > maxAnswer {
		return 0, api.Errorf(http.StatusRequestEntityTooLarge,
			"This is more than the %d MiB that a tool can answer. Ask for less, or use %s %s, which streams it.", maxAnswer>>20, b.call.Method, b.call.Path)
	}
	return len(data), nil
}

// Add offers a tool that reshapes one or more calls, which it makes with rest.Invoke.
func Add[C rest.Caller, In, Out any](s *Server[C], tool Tool, do func(context.Context, C, In) (Out, error)) {
	schema, err := rest.SchemaOf(reflect.TypeFor[In]())
	if err != nil {
		panic(fmt.Sprintf("the arguments of %s have no schema: %v", tool.Name, err))
	}
	for _, name := range tool.Without {
		delete(schema.Properties, name)
	}
	schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(name string) bool { return slices.Contains(tool.Without, name) })
	s.AddTool(&mcp.Tool{
		Name: tool.Name, Description: tool.Description, InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.Effect == Reads, DestructiveHint: new(tool.Effect == Destroys), IdempotentHint: tool.Effect == Idempotent},
	}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, caller := Caller[C](ctx)
		var in In
		var out any
		err := cmp.Or(rest.Decode(req.Params.Arguments, &in), tool.refuseWithheld(req.Params.Arguments))
		if err == nil {
			out, err = do(ctx, caller, in)
		}
		if err != nil {
			out = s.endpoint.failure(s.endpoint.Router.Explain(ctx, err))
		}
		text, marshalErr := api.Marshal(out)
		return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, marshalErr
	})
}

func (t Tool) refuseWithheld(arguments []byte) error {
	var sent map[string]json.RawMessage
	if len(t.Without) > 0 {
		_ = json.Unmarshal(arguments, &sent)
	}
	for name := range sent {
		// JSON names match in any letter case.
		if slices.ContainsFunc(t.Without, func(withheld string) bool { return strings.EqualFold(name, withheld) }) {
			return api.Invalid(name, "%s does not take `%s` on this connection. Leave it out.", t.Name, name)
		}
	}
	return nil
}

func (e *Endpoint[C]) failure(refusal *api.Error) any {
	if e.Failure != nil {
		return e.Failure(refusal)
	}
	return e.Router.Dialect.EncodeError(refusal)
}
