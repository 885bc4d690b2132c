package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheAuditLogsTotalsMatchItsEntries(t *testing.T) {
	w, lead, _ := working(t, 3)
	project := lead.Header.Get("X-Mesh-Project")
	tool := lead.With(w.App("Sample Tool").SignIn(w.SignIn(lead), "/api/mcp", "project", project, "access", "write").Get("access_token").Str)
	tool.Connect("/api/mcp", WithSessions).OK("mesh_ticket_create", Ticket())
	for query, want := range map[string]int{"": 7, "app=Sample+Tool": 1, "app=none": 0, "query=ticket": 4, "query=ticket&app=Sample+Tool": 1, "query=+": 7} {
		OldEqual(t, lead.OK("GET /api/mesh/audit?"+query, nil).Get("data.[total,entries.#,apps.#]").Value(), []int{want, want, 2})
	}
	OldEqual(t, w.Account("globex").OK("GET /api/mesh/audit", nil).Get("data.[total,apps]").Raw, `[0,[]]`)
}
