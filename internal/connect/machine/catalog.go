package machine

import (
	"context"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/meshdeck/meshdeck/api"
)

// Catalog is the server's tools and instructions. It is kept in a file, so that a session which starts offline still has its tools.
type Catalog struct {
	Instructions string
	Tools        []Tool
}

// CatalogFile holds it.
const CatalogFile File[Catalog] = "tools.json"

// Tool is a tool as the server lists it.
type Tool struct {
	Name        string                     `json:"name"`
	Description string                     `json:"description"`
	InputSchema json.RawMessage            `json:"inputSchema"`
	Annotations *mcp.ToolAnnotations       `json:"annotations,omitempty"`
	Meta        map[string]json.RawMessage `json:"_meta,omitempty"`
}

// Everyday reports whether the model is shown the tool without asking for it.
func (t Tool) Everyday() bool { return t.Meta[api.EverydayTool] != nil }

// UpdateCatalog fetches the catalog, and stores it.
func (d Dir) UpdateCatalog(ctx context.Context, client api.Client) error {
	var catalog Catalog
	for _, service := range []Service{Messaging, Projects} {
		hello := &mcp.InitializeParams{
			ProtocolVersion: mcpVersion, Capabilities: &mcp.ClientCapabilities{}, ClientInfo: &mcp.Implementation{Name: "meshdeck"},
		}
		about, err := request[struct{ Instructions string }](ctx, client, service, "initialize", hello)
		if err != nil {
			return err
		}
		listed, err := request[struct{ Tools []Tool }](ctx, client, service, "tools/list", &mcp.ListToolsParams{})
		if err != nil {
			return err
		}
		catalog.Instructions = strings.TrimSpace(catalog.Instructions + "\n\n" + about.Instructions)
		catalog.Tools = append(catalog.Tools, listed.Tools...)
	}
	return CatalogFile.Write(d, catalog)
}
