package mcpserve

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// Effect is what a tool does to the world.
type Effect int

// The effects.
const (
	// Reads can be called again for each part of a long answer.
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
	// Without lists arguments of the call that the tool neither offers nor takes, and Unlisted those that it takes but does not offer.
	Without, Unlisted []string
	// Everyday has the plugin list the tool to the model. Its schema lets in other arguments, since hooks add one.
	Everyday bool
	// Whole lets an answer be longer than MaxAnswer, unless a part of it is asked for.
	Whole bool
	// Less ends the sentence "Or ask for less, with …" of an answer that comes in parts. By default it names `limit`, if there is one.
	Less string
}

// Wrap offers a call as a tool, with the call's own arguments and answer. Its description defaults to the call's.
func Wrap[C rest.Caller, In, Out any](s *Server[C], tool Tool, call api.Call[In, Out]) {
	tool.Description = cmp.Or(tool.Description, call.Summary)
	Add(s, tool, func(ctx context.Context, caller C, in In) (Out, error) {
		return rest.Invoke(ctx, s.endpoint.Router, caller, call, in)
	})
}

// WrapLarge is Wrap for a streamed call, whose answer comes whole.
func WrapLarge[C rest.Caller, In, Out any](s *Server[C], tool Tool, call api.Call[In, Out]) {
	tool.Description, tool.Whole = cmp.Or(tool.Description, call.Summary), true
	Add(s, tool, func(ctx context.Context, caller C, in In) (Text, error) {
		write, err := rest.InvokeLarge(ctx, s.endpoint.Router, caller, call, in)
		if err != nil {
			return "", err
		}
		answer := &boundedAnswer{call: call.Spec}
		if err := write(answer); err != nil {
			return "", err
		}
		return Text(bytes.TrimSpace(answer.data)), nil
	})
}

// Add offers a tool that reshapes one or more calls, which it makes with rest.Invoke. It answers JSON, unless Out is Text.
func Add[C rest.Caller, In, Out any](s *Server[C], tool Tool, do func(context.Context, C, In) (Out, error)) {
	arguments := tool.shape(reflect.TypeFor[In]())
	if limit := arguments.fieldNamed("limit"); limit != nil && !limit.withheld {
		tool.Less = cmp.Or(tool.Less, "a small `limit`")
	}
	answer := func(ctx context.Context, caller C, sent []byte) (string, error) {
		var in In
		asked, err := tool.decode(arguments, sent, &in)
		if err != nil {
			return "", err
		}
		out, err := do(ctx, caller, in)
		if err != nil {
			return "", err
		}
		text, err := encode(out)
		if err != nil {
			return "", err
		}
		return tool.fit(text, asked.Part)
	}
	s.AddTool(tool.declare(reflect.TypeFor[In]()), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, caller := Caller[C](ctx)
		text, err := answer(ctx, caller, req.Params.Arguments)
		return s.endpoint.result(ctx, caller, text, err)
	})
}

// declare returns the tool as a client lists it.
func (t Tool) declare(arguments reflect.Type) *mcp.Tool {
	schema := rest.ToolSchema(arguments, !t.Everyday)
	// An everyday tool takes `part` too, and says so only in an answer that has several.
	if t.Effect == Reads && !t.Everyday {
		schema.Properties["part"] = rest.ToolSchema(reflect.TypeFor[partArgument](), false).Properties["part"]
		schema.PropertyOrder = append(schema.PropertyOrder, "part")
	}
	for _, hidden := range slices.Concat(t.Without, t.Unlisted) {
		isHidden := func(name string) bool { return name == hidden }
		delete(schema.Properties, hidden)
		schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, isHidden)
		schema.Required = slices.DeleteFunc(schema.Required, isHidden)
	}
	declared := &mcp.Tool{
		Name:        t.Name,
		Description: t.Description,
		InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:    t.Effect == Reads,
			DestructiveHint: new(t.Effect == Destroys),
			IdempotentHint:  t.Effect == Idempotent,
		},
	}
	if t.Everyday {
		declared.Meta = mcp.Meta{api.EverydayTool: true}
	}
	return declared
}

// shape is that of all the arguments that the tool knows.
func (t Tool) shape(arguments reflect.Type) *shape {
	all := shapeOf(arguments)
	for i := range all.fields {
		all.fields[i].withheld = slices.Contains(t.Without, all.fields[i].Name)
	}
	if t.Effect == Reads {
		all.fields = append(all.fields, shapeOf(reflect.TypeFor[partArgument]()).fields...)
	}
	return all
}

// decode reads a tool's own arguments as they were meant, and returns which part of the answer is asked for.
func (t Tool) decode(arguments *shape, sent jsontext.Value, into any) (partArgument, error) {
	var asked partArgument
	sent = arguments.convert(sent)
	if sent.Kind() != objectKind {
		return asked, rest.Decode(sent, into)
	}
	members, ok := arguments.readMembers(sent)
	if !ok {
		return asked, api.Invalid("", "The arguments are not valid JSON, or are nested to too great a depth.")
	}
	var own []member
	for _, m := range members {
		switch {
		case m.field != nil && m.field.withheld:
			return asked, api.Invalid(m.field.Name, "%s does not take `%s` on this connection. Leave it out.", t.Name, m.field.Name)
		case m.field != nil && m.field.Name == "part":
			if err := rest.Decode(joinMembers([]member{m}), &asked); err != nil {
				return asked, err
			}
		default:
			own = append(own, m)
		}
	}
	return asked, rest.Decode(joinMembers(own), into)
}
