package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

// SchemaOf describes a call's input or output in JSON Schema.
func SchemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	special := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}}
	if err := findFields(t, special, map[reflect.Type]bool{}); err != nil {
		return nil, err
	}
	return jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: special})
}

// findFields describes each api.Field within t as its value or null.
func findFields(t reflect.Type, special map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) (err error) {
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return findFields(t.Elem(), special, seen)
	case reflect.Struct:
		if field, ok := reflect.Zero(t).Interface().(interface{ ValueType() reflect.Type }); ok {
			special[t], err = SchemaOf(reflect.PointerTo(field.ValueType()))
			return err
		}
		for field := range t.Fields() {
			if err := findFields(field.Type, special, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// The parts of an OpenAPI 3.1 document that the declarations fill in.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       info                            `json:"info"`
		Servers    []server                        `json:"servers"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components json.RawMessage                 `json:"components"`
	}
	info struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	server struct {
		URL string `json:"url"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Description string                `json:"description"`
		Ours        bool                  `json:"x-meshdeck-ours"`
		Credentials []string              `json:"x-meshdeck-credentials"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitempty"`
		Body        *payload              `json:"requestBody,omitempty"`
		Responses   map[string]payload    `json:"responses"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

var credentialNames = []string{"owner", "tool", "agent", "guest", "nobody"}

func (rt *Router[C]) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	doc := document{
		OpenAPI: "3.1.0", Info: info{"Meshdeck " + rt.Dialect.Service, rt.Version}, Servers: []server{{rt.Site.Origin}}, Paths: map[string]map[string]operation{},
		Components: json.RawMessage(`{"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}}`),
	}
	err := rt.byAddress.Take(guard.Address(r.Context()))
	for _, op := range rt.operations {
		if doc.Paths[op.Path] == nil {
			doc.Paths[op.Path] = map[string]operation{}
		}
		if err == nil {
			doc.Paths[op.Path][strings.ToLower(op.Method)], err = rt.describe(op)
		}
	}
	if err == nil {
		err = WriteJSON(w, http.StatusOK, doc)
	}
	if err != nil {
		rt.Refuse(w, r, "", err)
	}
}

func (rt *Router[C]) describe(op *Operation[C]) (out operation, err error) {
	out = operation{ID: op.Name, Description: op.Summary, Ours: op.Ours, Security: []map[string][]string{}}
	for i, name := range credentialNames {
		if op.Who&(1<<i) != 0 {
			out.Credentials = append(out.Credentials, name)
		}
	}
	if op.Who&api.Nobody == 0 {
		out.Security = append(out.Security, map[string][]string{"bearer": {}})
	}
	var schemas [3]*jsonschema.Schema
	for i, t := range []reflect.Type{cmp.Or(op.In, reflect.TypeFor[api.None]()), op.Out, reflect.TypeOf(rt.Dialect.EncodeError(&api.Error{}))} {
		if schemas[i], err = SchemaOf(t); err != nil {
			return out, err
		}
	}
	in, answer, refusal := schemas[0], schemas[1], schemas[2]
	const asJSON = "application/json"
	answerType := asJSON
	if op.In == nil {
		answerType = "text/event-stream"
	} else if rt.Dialect.Enveloped {
		answer = &jsonschema.Schema{Type: "object", Required: []string{"data"}, Properties: map[string]*jsonschema.Schema{"data": answer}}
	}
	out.Responses = map[string]payload{
		"200":     {"The answer. Clients accept fields that are not listed.", map[string]media{answerType: {answer}}},
		"default": {"A refusal.", map[string]media{asJSON: {refusal}}},
	}
	for _, name := range in.PropertyOrder {
		if strings.Contains(op.Path, "{"+name+"}") {
			out.Parameters = append(out.Parameters, parameter{name, "path", true, in.Properties[name]})
			in.Required = slices.DeleteFunc(in.Required, func(required string) bool { return required == name })
		} else if !op.HasBody() {
			out.Parameters = append(out.Parameters, parameter{name, "query", slices.Contains(in.Required, name), in.Properties[name]})
		}
	}
	if op.HasBody() {
		out.Body = &payload{"The arguments.", map[string]media{asJSON: {in}}}
	}
	return out, nil
}
