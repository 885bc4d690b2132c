package rest

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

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
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
	}
	securityScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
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
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitempty"`
		Required    bool               `json:"required"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

var credentialNames = []struct {
	who  api.Who
	name string
}{
	{api.Owner, "owner"}, {api.Browser, "browser"}, {api.Tool, "tool"}, {api.Machine, "machine"},
	{api.Agent, "agent"}, {api.Guest, "guest"}, {api.Nobody, "nobody"},
}

func (rt *Router[C]) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	if err := rt.writeOpenAPI(w, r); err != nil {
		rt.Refuse(w, r, "", err)
	}
}

func (rt *Router[C]) writeOpenAPI(w http.ResponseWriter, r *http.Request) error {
	if err := rt.byAddress.Take(guard.Address(r.Context())); err != nil {
		return err
	}
	schemas := &describer{components: map[string]*jsonschema.Schema{}, names: map[reflect.Type]string{}}
	paths := map[string]map[string]operation{}
	for _, op := range rt.operations {
		if paths[op.Path] == nil {
			paths[op.Path] = map[string]operation{}
		}
		paths[op.Path][strings.ToLower(op.Method)] = rt.describe(schemas, op)
	}
	return WriteJSON(w, http.StatusOK, document{
		OpenAPI: "3.1.0",
		Info:    info{Title: "Meshdeck " + rt.Dialect.Service, Version: rt.Version},
		Servers: []server{{URL: rt.Site.Origin}},
		Paths:   paths,
		Components: components{
			Schemas:         schemas.components,
			SecuritySchemes: map[string]securityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
		},
	})
}

var notInIdentifiers = regexp.MustCompile(`\W+`)

// operationID is a call's name as a generated client can use it: post_ticket_batch for POST /ticket/batch.
func operationID(name string) string {
	words := notInIdentifiers.ReplaceAllString(wildcards.ReplaceAllString(name, ""), "_")
	return strings.ToLower(strings.Trim(words, "_"))
}

// describe returns a call's entry in the document.
func (rt *Router[C]) describe(schemas *describer, op *Operation[C]) operation {
	out := operation{
		ID: operationID(op.Name), Description: op.Summary, Ours: op.Ours,
		Security: []map[string][]string{}, Responses: rt.describeResponses(schemas, op),
	}
	who := op.Who
	if who&api.Tool != 0 {
		who |= api.Machine
	}
	for _, credential := range credentialNames {
		if who&credential.who != 0 {
			out.Credentials = append(out.Credentials, credential.name)
		}
	}
	out.Parameters, out.Body = describeArguments(schemas, op.Spec, cmp.Or(op.In, reflect.TypeFor[api.None]()))
	if op.Who&api.Nobody != 0 {
		return out
	}
	out.Security = append(out.Security, map[string][]string{"bearer": {}})
	for _, header := range rt.Dialect.Headers {
		text := &jsonschema.Schema{Type: "string"}
		out.Parameters = append(out.Parameters, parameter{Name: header.Name, In: "header", Description: header.Description, Schema: text})
	}
	return out
}

// describeArguments returns those in a call's path and query, and its body if it has one.
func describeArguments(schemas *describer, spec api.Spec, in reflect.Type) ([]parameter, *payload) {
	var parameters []parameter
	arguments := schemas.object(in)
	for _, name := range arguments.PropertyOrder {
		schema := arguments.Properties[name]
		described := parameter{Name: name, In: "query", Description: schema.Description, Schema: schema}
		switch {
		case strings.Contains(spec.Path, "{"+name+"}"):
			described.In, described.Required = "path", true
			parameters = append(parameters, described)
			// The body need not repeat it.
			arguments.Required = slices.DeleteFunc(arguments.Required, func(required string) bool { return required == name })
		case !spec.HasBody():
			described.Required = slices.Contains(arguments.Required, name)
			parameters = append(parameters, described)
		}
	}
	if spec.TakesFile() {
		file := &jsonschema.Schema{Type: "string", Format: "binary"}
		return parameters, new(newPayload("The file, of up to "+api.Size(spec.MaxFile)+".", "application/octet-stream", file))
	}
	if !spec.HasBody() {
		return parameters, nil
	}
	if len(parameters) == 0 {
		arguments = schemas.component(in)
	}
	return parameters, new(newPayload("The arguments. One that is not listed is refused.", api.JSONType, arguments))
}

func (rt *Router[C]) describeResponses(schemas *describer, op *Operation[C]) map[string]payload {
	answer := schemas.describe(op.Out, api.Limit{})
	refusal := schemas.describe(reflect.TypeOf(rt.Dialect.EncodeError(&api.Error{})), api.Limit{})
	answerType := api.JSONType
	switch isStream := op.In == nil; {
	case isStream:
		answerType = "text/event-stream"
	case op.AnswerType != "":
		answerType = op.AnswerType
	case rt.Dialect.Enveloped:
		answer = &jsonschema.Schema{Type: "object", Required: []string{"data"}, Properties: map[string]*jsonschema.Schema{"data": answer}}
		if rt.Dialect.Postscript != nil && op.Who&api.Agent != 0 {
			maps.Copy(answer.Properties, schemas.object(reflect.TypeOf(rt.Dialect.Postscript)).Properties)
		}
	}
	return map[string]payload{
		"200":     newPayload("The answer. Clients accept fields that are not listed.", answerType, answer),
		"default": newPayload("A refusal.", api.JSONType, refusal),
	}
}

func newPayload(description, mediaType string, schema *jsonschema.Schema) payload {
	return payload{Description: description, Content: map[string]media{mediaType: {Schema: schema}}}
}
