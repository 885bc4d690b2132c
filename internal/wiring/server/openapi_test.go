package server_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	json "github.com/go-json-experiment/json/v1"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var identifier = regexp.MustCompile(`^[a-z]+(_[a-z]+)*$`)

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
			Equal(t, identifier.MatchString(operation.OperationID), true)
		})
	}

	var answer any
	Check(t, json.Unmarshal([]byte(acme.OK("register", J{"kind": "standing", "name": "bot"}).Raw), &answer))
	schema := paths["/api/tzmesh/register"].Post.Responses.Status(200).Value.Content.Get("application/json").Schema
	Check(t, schema.Value.VisitJSON(answer))
	answer.(J)["added_later"] = true
	Check(t, schema.Value.VisitJSON(answer))
}

func TestTheOpenAPIDocumentsSayWhatAGeneratedClientNeeds(t *testing.T) {
	nobody := Start(t).Account("acme").With("")
	messaging, projects := nobody.OK("GET /api/tzmesh/openapi.json", nil), nobody.OK("GET /api/mesh/openapi.json", nil)
	Lacks(t, messaging.Raw+projects.Raw, `"additionalProperties":false`)

	paths, schemas := messaging.Get("paths").Map(), messaging.Get("components.schemas")
	Has(t, paths["/api/tzmesh/send"].Get("post.requestBody").Raw, `"$ref":"#/components/schemas/SendRequest"`)
	Equal(t, paths["/api/tzmesh/session_report"].Get("post.x-meshdeck-credentials").Raw, `["machine"]`)
	Equal(t, paths["/api/tzmesh/guest"].Get("post.parameters").Exists(), false)
	Equal(t, schemas.Get("CreateRequest.properties.mode.enum").Raw, `["open","announce"]`)
	Equal(t, schemas.Get("Message.properties.at.format").Str, "date-time")

	acknowledge := projects.Get("paths").Map()["/api/mesh/ticket/{ticketId}/acknowledge"].Get("post")
	Equal(t, acknowledge.Get("operationId").Str, "post_ticket_acknowledge")
	Has(t, acknowledge.Get(`parameters.#(in=="header")#.name`).Raw, "X-Mesh-Project", "X-Mesh-Repo", "X-Mesh-Root", "X-Meshdeck-Session")
	Has(t, projects.Get("components.schemas.Ticket.properties.type.enum").Raw, "feature")
	// A draft has only a title, and a batch has no drafts.
	create := projects.Get("components.schemas.CreateTicketRequest")
	Equal(t, create.Get("required").Raw, `["title"]`)
	Has(t, create.Get("properties.doneDefinition.description").Str, "Required unless draft is true.")
	Has(t, projects.Get("components.schemas.BatchRow.required").Raw, "doneDefinition")
}
