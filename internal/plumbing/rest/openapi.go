package rest

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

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

const jsonType = "application/json"

var credentialNames = []struct {
	who  api.Who
	name string
}{{api.Owner, "owner"}, {api.Tool, "tool"}, {api.Agent, "agent"}, {api.Guest, "guest"}, {api.Nobody, "nobody"}}

func (rt *Router[C]) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	if err := rt.writeOpenAPI(w, r); err != nil {
		rt.Refuse(w, r, "", err)
	}
}

func (rt *Router[C]) writeOpenAPI(w http.ResponseWriter, r *http.Request) error {
	if err := rt.byAddress.Take(guard.Address(r.Context())); err != nil {
		return err
	}
	paths := map[string]map[string]operation{}
	for _, op := range rt.operations {
		described, err := rt.describe(op)
		if err != nil {
			return err
		}
		if paths[op.Path] == nil {
			paths[op.Path] = map[string]operation{}
		}
		paths[op.Path][strings.ToLower(op.Method)] = described
	}
	return WriteJSON(w, http.StatusOK, document{
		OpenAPI:    "3.1.0",
		Info:       info{Title: "Meshdeck " + rt.Dialect.Service, Version: rt.Version},
		Servers:    []server{{URL: rt.Site.Origin}},
		Paths:      paths,
		Components: json.RawMessage(`{"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}}`),
	})
}

// describe returns a call's entry in the document.
func (rt *Router[C]) describe(op *Operation[C]) (operation, error) {
	arguments, err := SchemaOf(cmp.Or(op.In, reflect.TypeFor[api.None]()))
	if err != nil {
		return operation{}, err
	}
	responses, err := rt.describeResponses(op)
	if err != nil {
		return operation{}, err
	}
	out := operation{ID: op.Name, Description: op.Summary, Ours: op.Ours, Security: []map[string][]string{}, Responses: responses}
	for _, credential := range credentialNames {
		if op.Who&credential.who != 0 {
			out.Credentials = append(out.Credentials, credential.name)
		}
	}
	if op.Who&api.Nobody == 0 {
		out.Security = append(out.Security, map[string][]string{"bearer": {}})
	}
	for _, name := range arguments.PropertyOrder {
		schema := arguments.Properties[name]
		switch {
		case strings.Contains(op.Path, "{"+name+"}"):
			out.Parameters = append(out.Parameters, parameter{Name: name, In: "path", Required: true, Schema: schema})
			// The body need not repeat it.
			arguments.Required = slices.DeleteFunc(arguments.Required, func(required string) bool { return required == name })
		case !op.HasBody():
			required := slices.Contains(arguments.Required, name)
			out.Parameters = append(out.Parameters, parameter{Name: name, In: "query", Required: required, Schema: schema})
		}
	}
	if op.HasBody() {
		out.Body = new(newPayload("The arguments.", jsonType, arguments))
	}
	return out, nil
}

func (rt *Router[C]) describeResponses(op *Operation[C]) (map[string]payload, error) {
	answer, err := SchemaOf(op.Out)
	if err != nil {
		return nil, err
	}
	refusal, err := SchemaOf(reflect.TypeOf(rt.Dialect.EncodeError(&api.Error{})))
	if err != nil {
		return nil, err
	}
	answerType := jsonType
	if isStream := op.In == nil; isStream {
		answerType = "text/event-stream"
	} else if rt.Dialect.Enveloped {
		answer = &jsonschema.Schema{Type: "object", Required: []string{"data"}, Properties: map[string]*jsonschema.Schema{"data": answer}}
	}
	return map[string]payload{
		"200":     newPayload("The answer. Clients accept fields that are not listed.", answerType, answer),
		"default": newPayload("A refusal.", jsonType, refusal),
	}, nil
}

func newPayload(description, mediaType string, schema *jsonschema.Schema) payload {
	return payload{Description: description, Content: map[string]media{mediaType: {Schema: schema}}}
}
