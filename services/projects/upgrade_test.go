package projects_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/projects"
)

// withReleasedWork has the service upgrade testdata/released_work.sql and more statements, each stored in a transaction of its own.
func withReleasedWork(t *testing.T, more ...string) (*World, Caller) {
	w := Start(t)
	lead, pool := w.Account("acme"), w.DB.Projects
	Check(t, pgx.BeginFunc(t.Context(), w.DB.Messaging,
		func(tx pgx.Tx) error { return postgres.Rebuild(t.Context(), tx, projects.Schema, 3) }))
	w.DB.Messaging.Reset()
	rows, err := os.ReadFile("testdata/released_work.sql")
	Check(t, err)
	for _, statement := range append(strings.Split(strings.ReplaceAll(string(rows), ":lead", "'"+lead.ID+"'"), "\n\n"), more...) {
		_, err := pool.Exec(t.Context(), statement)
		Check(t, err)
	}
	upgraded, err := postgres.Open(t.Context(), pool.Config().ConnString(), projects.Schema)
	Check(t, err)
	upgraded.Close()
	pool.Reset()
	return w, lead.In(lead.OK("GET /api/mesh/project", nil).Get("data.projects.0.id").Str)
}

func TestAnUpgradeMendsStoredTicketsAndSprints(t *testing.T) {
	_, lead := withReleasedWork(t)
	sprints := lead.OK(listSprints, nil).Get("data.sprints")
	Equal(t, sprints.Get("#.[name,startDate,endDate,tickets,ticketsDone,points,pointsDone]").Raw,
		`[["Sprint 3",2,0,2,0],["Second","2026-01-01","2027-01-01",3,1,3,1],["First",1,0,1,0]]`)
	for key, want := range map[string]struct {
		status   string
		inSprint bool
	}{
		"PAY-1": {"done", true}, "PAY-2": {"backlog", false}, "PAY-3": {"sprint_backlog", true}, "PAY-4": {"backlog", false},
		"PAY-5": {"backlog", false}, "PAY-8": {"in_progress", false},
	} {
		t.Run(key, func(t *testing.T) {
			ticket := lead.For(t).OK(getTicket+key, nil).Get("data")
			Equal(t, ticket.Get("status").Str, want.status)
			Equal(t, ticket.Get("sprintId").Str != "", want.inSprint)
		})
	}

	second := sprints.Get("1.id").Str
	chart := lead.OK(burndown+second, nil).Raw
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "backlog"})
	Equal(t, lead.OK(burndown+second, nil).Raw, chart)
	secondRecord := lead.OK(sprintRecord+second, nil).Get("data")
	Equal(t, secondRecord.Get("unlisted").Int(), 1)
	Equal(t, secondRecord.Get("tickets.#.[key,outcome]").Raw, `[["PAY-2","carried"],["PAY-1","done"]]`)
	firstRecord := lead.OK(sprintRecord+sprints.Get("2.id").Str, nil).Get("data")
	Equal(t, firstRecord.Get("unlisted").Exists(), false)
	Equal(t, firstRecord.Get("tickets.#.[key,outcome]").Raw, `[["PAY-1","carried"]]`)

	lead.Refused("SELF_APPROVAL", review, J{"ticketId": "PAY-7", "decision": "approve"})
	Equal(t, lead.OK(getTicket+"PAY-6", nil).Get("data.ownWork").Bool(), false)
	lead.OK(review, J{"ticketId": "PAY-6", "decision": "send_back", "note": "Again"})
	Equal(t, stringsOf(lead.OK("GET /api/mesh/claim", nil).Get("data.claims.#.file")), []string{"send.go"})
}

func TestAnUpgradeTakesTicketsFromAnAgentThatHasOnlyAPairingCode(t *testing.T) {
	w, lead := withReleasedWork(t, `
		WITH late AS (
			INSERT INTO agents (project_id, account_id, name, platform, role, pair_by)
			SELECT project_id, account_id, 'late', 'paired', 'generator', now() + interval '1 hour' FROM members RETURNING id
		)
		UPDATE tickets SET assignee_id = late.id FROM late WHERE key = 'PAY-6'`)
	lead.OK("POST /api/mesh/pair", J{"name": "late", "role": "evaluator"})
	Equal(t, lead.OK(getTicket+"PAY-6", nil).Get("data.[status,assignee]").Raw, `["in_review"]`)
	Equal(t, w.Count(`SELECT count(*) FROM projects.open_items i JOIN projects.tickets t ON t.id = i.ticket_id WHERE key = 'PAY-6'`), 1)
}

func TestAnUpgradeCleansTheLedgerAndReadsItsResults(t *testing.T) {
	var statements []string
	store := func(kind, content, at string) {
		statements = append(statements, fmt.Sprintf(`
			INSERT INTO ledger (project_id, ticket_id, ticket_key, author, type, content, file_ref, rationale, severity, folded, created_at)
			SELECT project_id, id, key, 'builder', '%s', $$%s$$, '', '', '', lower($$%[2]s$$), %s FROM tickets t WHERE key = 'PAY-6'`,
			kind, content, at))
	}
	const handedOff, logged = `(SELECT created_at FROM handoffs WHERE ticket_id = t.id)`, `now()`
	for content := range results {
		store("TESTED", content, logged)
	}
	for content := range secrets {
		store("TESTED", content, logged)
	}
	for _, command := range []string{
		"cat .env && go test ./...", "go test ./...; printenv", "cd app\nhead -5 secrets\ngo test ./...", "(env) | sort", "Failed: echo $A",
		"echo hunter2 > key", "cat > key <<EOF", "bash -c 'cat key'",
	} {
		store("TESTED", command+"\nhunter2\nok", handedOff)
	}
	store("TESTED", "cat .env && go test ./...\nhunter2", logged)
	store("PROGRESS", "./dump.sh\nPASSWORD=hunter2 hunter2\npostgres://me:hunter2@db", handedOff)
	kept := []string{"less flaky now\nIt was the clock.", "Set RETRIES=5 by default"}
	for _, prose := range kept {
		store("PROGRESS", prose, logged)
	}
	const test = "go test ./... | tail -5\nok pay/retry"
	store("TESTED", test, handedOff)
	for _, suite := range []string{"export", "set", "sort order", "diff view"} {
		output := "npm test\n  " + suite + "\n    ✓ works (env)\n" + suite + "\n  1 passing"
		store("TESTED", output, handedOff)
		kept = append(kept, output)
	}
	for _, cleaned := range secrets {
		kept = append(kept, cleaned)
	}

	w, lead := withReleasedWork(t, statements...)
	Lacks(t, w.Dump(), "hunter2")
	stored := map[string]string{}
	for _, entry := range lead.OK("GET /api/mesh/ledger?limit=200", nil).Get("data.entries").Array() {
		stored[entry.Get("content").Str] = entry.Get("result").Str
	}
	for content, want := range results {
		if got := stored[content]; got != "not_stated" && !strings.Contains(content, "\x1b") {
			t.Run(content, func(t *testing.T) { Equal(t, got, want) })
		}
	}
	for _, plain := range []string{"FAIL pay/a", "FAIL: 3 of 5 failed, exit 1", "Tests: 1 failed, 17 passed", "2 passed, 1 errored"} {
		t.Run(plain, func(t *testing.T) { Equal(t, stored[plain], "failed") })
	}
	for _, plain := range []string{test, "All passed.", "18/18 passed", "12 passed, no failures"} {
		t.Run(plain, func(t *testing.T) { Equal(t, stored[plain], "passed") })
	}
	for _, content := range append(kept, test, "cat .env && go test ./...\n(Output not kept.)") {
		if _, found := stored[content]; !found {
			t.Errorf("%q is not among %q", content, stored)
		}
	}
	Equal(t, lead.OK("GET /api/mesh/ledger?q=printenv", nil).Get("data.total").Int(), 1)
}
