package server_test

import (
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	json "github.com/go-json-experiment/json/v1"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheOpenAPIDocumentsAreValidAndDescribeEveryCall(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	paths := map[string]*openapi3.PathItem{}
	for _, prefix := range []string{"/api/tzmesh", "/api/mesh", "/api/identity"} {
		doc, err := openapi3.NewLoader().LoadFromData([]byte(acme.With("").OK("GET "+prefix+"/openapi.json", nil).Raw))
		Check(t, err)
		Check(t, doc.Validate(t.Context()))
		for path, item := range doc.Paths.Map() {
			paths[path] = item
		}
	}
	for _, spec := range w.Calls {
		t.Run(spec.Method+" "+spec.Path, func(t *testing.T) {
			operation := paths[spec.Path].GetOperation(strings.ToUpper(spec.Method))
			Equal(t, operation.Extensions["x-meshdeck-ours"], any(spec.Ours))
		})
	}

	var answer any
	Check(t, json.Unmarshal([]byte(acme.OK("register", J{"kind": "standing", "name": "bot"}).Raw), &answer))
	schema := paths["/api/tzmesh/register"].Post.Responses.Status(200).Value.Content.Get("application/json").Schema
	Check(t, schema.Value.VisitJSON(answer))
}
