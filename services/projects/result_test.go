package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

// results holds for new entries and for stored ones alike.
var results = map[string]string{
	"FAIL: 3 of 5 failed, exit 1":            "failed",
	"ok  \tpay/a\n--- FAIL: TestRetry\nFAIL": "failed",
	"Tests: 1 failed, 17 passed":             "failed",
	"3/5 passed":                             "failed",
	"17 passed, 2 errors in 0.3s":            "failed",
	"Tests run: 5, Failures: 1":              "failed",
	"npm test exited with code 2":            "failed",
	"The tests failed.":                      "failed",
	"It did not pass":                        "failed",
	"ok 1\nnot ok 2":                         "failed",
	"# pass 4\n# fail 1":                     "failed",
	"failed":                                 "failed",
	"All passed.":                            "passed",
	"18/18 passed":                           "passed",
	"go test ./...\nok  \tpay/a\t0.2s":       "passed",
	"test result: ok. 5 passed; 0 failed":    "passed",
	"12 passed, no failures":                 "passed",
	"# pass 4\n# fail 0":                     "passed",
	"exit code 0":                            "passed",
	"Ran the suite":                          "not_stated",
	"It should pass now":                     "not_stated",
	"Failed deliveries are retried, and the token is ok": "not_stated",
}

func TestATestsResultIsStatedOrReadFromItsWords(t *testing.T) {
	_, _, agent := working(t, 1)
	session := agent.OK(begin, start("PAY-1", "a")).Get("data.sessionId").Str
	for content, want := range results {
		got := agent.OK(logEntry, J{"type": "TESTED", "content": content, "sessionId": session}).Get("data.result")
		Equal(t, []any{content, got}, []any{content, want})
	}
	stated := J{"type": "TESTED", "content": "The 3 failed tests are mended", "sessionId": session, "result": " Passed "}
	Equal(t, agent.Connect("/api/mcp", WithSessions).OK("mesh_ledger_add", stated).Get("result"), "passed")
	stated["result"] = "fine"
	agent.Refused(invalid, logEntry, stated)
}

func TestAKnownFailureSatisfiesNoGate(t *testing.T) {
	_, lead, agent := working(t, 3)
	for key, mode := range map[string]string{"PAY-1": "light", "PAY-2": "medium", "PAY-3": "strict"} {
		lead.OK(settings, J{"reviewMode": mode})
		session := agent.OK(begin, start(key, "a")).Get("data.sessionId").Str
		tested := func(content string) {
			agent.OK(logEntry, J{"type": "TESTED", "content": content, "sessionId": session})
		}
		report := J{"moduleName": "m", "summary": "s", "sessionId": session}
		tested("FAIL: 3 of 5 failed, exit 1")
		Has(t, agent.Refused("TESTED_REQUIRED", handoff, report), "failed")
		lead.Refused("TESTED_REQUIRED", update, J{"ticketId": key, "status": "in_review", "reviewHandoff": J{"summary": "s"}})
		Equal(t, lead.OK(getTicket+key, nil).Get("data.evidence.0.result"), "failed")
		tested("5 passed")
		if mode != "light" {
			// An earlier pass does not outweigh a later failure.
			report["toolResults"] = []J{{"command": "go test ./...", "exit_code": 1}}
			agent.Refused("TESTED_REQUIRED", handoff, report)
			delete(report, "toolResults")
		}
		agent.OK(handoff, report)
	}
}
