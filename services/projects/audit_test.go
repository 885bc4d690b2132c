package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheAuditLogsTotalsMatchItsEntries(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 3)
	project := lead.Header.Get("X-Mesh-Project")
	tool := w.Tool(lead, "/api/mcp", "project", project, "access", "write")
	tool.Connect("/api/mcp", WithSessions).OK("mesh_ticket_create", Ticket())
	for query, want := range map[string]int64{
		"": 7, "app=Sample+Tool": 1, "app=none": 0, "query=ticket": 4, "query=ticket&app=Sample+Tool": 1, "query=+": 7,
	} {
		t.Run(query, func(t *testing.T) {
			log := lead.For(t).OK("GET /api/mesh/audit?"+query, nil).Get("data")
			Equal(t, log.Get("total").Int(), want)
			Equal(t, log.Get("entries.#").Int(), want)
			Equal(t, log.Get("apps.#").Int(), 2)
		})
	}
	empty := w.Account("globex").OK("GET /api/mesh/audit", nil).Get("data")
	Equal(t, empty.Get("total").Raw, "0")
	Equal(t, empty.Get("apps").Raw, `[]`)
}
