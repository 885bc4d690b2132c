package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestALeadConfirmsOnlyTheCurrentBrief(t *testing.T) {
	const confirm = "POST /api/mesh/brief/confirm"
	_, lead := newProject(t)
	lead.Pair("builder", "generator").OK(patchBrief, J{"scope": "x"})
	Equal(t, stringsOf(lead.OK("GET /api/mesh/brief/versions", nil).Get("data.versions.#.author")), []string{"builder"})
	lead.Refused("CONFLICT", confirm, J{"version": 0})
	Equal(t, lead.OK(getContext, nil).Get("data.briefUnread").Bool(), true)
	lead.OK(confirm, J{"version": 1})
	Equal(t, lead.OK(getContext, nil).Get("data.briefUnread").Bool(), false)
}
