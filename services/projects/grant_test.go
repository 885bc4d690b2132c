package projects_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/projects"
)

func TestAGrantsKeysAndInvitationsEndWithIt(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 1)
	grant := lead.OK("POST /api/identity/grants", nil).Get("tokens.0.id").Str
	bystander := lead.Admit(w.Account("globex"), "lead").Pair("other", "generator")
	invitation := J{"code": lead.OK("POST /api/mesh/invitation", J{"role": "lead"}).Get("data.code").Str}
	pairing := J{"code": lead.OK("POST /api/mesh/pair", J{"name": "unused"}).Get("data.code").Str}

	Check(t, pgx.BeginFunc(t.Context(), w.DB.Projects, func(tx pgx.Tx) error { return projects.EndKeysOf(t.Context(), tx, grant, true) }))
	agent.OK(begin, beginRequest("PAY-1", "a"))
	w.Account("initech").Refused("NOT_FOUND", "POST /api/mesh/invitation/accept", invitation)

	lead.OK("POST /api/identity/revoke", J{"id": grant})
	agent.Refused("UNAUTHORIZED", getContext, nil)
	lead.With("").Refused("UNAUTHORIZED", "POST /api/mesh/pair/connect", pairing)
	bystander.OK(begin, beginRequest("PAY-1", "a"))
}
