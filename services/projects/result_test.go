package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// results holds for new entries. A stored one has the same result, or none.
var results = map[string]string{
	"FAIL: 3 of 5 failed, exit 1":                   "failed",
	"ok  \tpay/a\n--- FAIL: TestRetry\nFAIL":        "failed",
	"Tests: 1 failed, 17 passed":                    "failed",
	"3/5 passed":                                    "failed",
	"17 passed, 2 errors in 0.3s":                   "failed",
	"Tests run: 5, Failures: 1":                     "failed",
	"npm test exited with code 2":                   "failed",
	"The tests failed.":                             "failed",
	"It did not pass":                               "failed",
	"ok 1\nnot ok 2":                                "failed",
	"# pass 4\n# fail 1":                            "failed",
	"failed":                                        "failed",
	"All passed.":                                   "passed",
	"18/18 passed":                                  "passed",
	"go test ./...\nok  \tpay/a\t0.2s":              "passed",
	"test result: ok. 5 passed; 0 failed":           "passed",
	"12 passed, no failures":                        "passed",
	"# pass 4\n# fail 0":                            "passed",
	"exit code 0":                                   "passed",
	"\x1b[31mFAIL\x1b[0m pay/a":                     "failed",
	"Build was not successful":                      "failed",
	"2 passed, 1 errored":                           "failed",
	"✓ 3 passed, 2 failed":                          "failed",
	"Only 3 passed out of 5":                        "failed",
	"5 passed\nThe build failed.":                   "failed",
	"  4 passing (9ms)\n  1 failing":                "failed",
	"Tests  1 failed | 4 passed (5)":                "failed",
	"PASS=11 FAIL=1 SKIP=1":                         "failed",
	"PASS=12 FAIL=0 SKIP=1":                         "passed",
	"18/20 passed, 2 skipped":                       "passed",
	"OK (expected failures=1)":                      "passed",
	"ok  \tpay/errors\t0.2s":                        "passed",
	"5 passed\ntest result: ok. 0 passed; 0 failed": "passed",
	"npm test\n  after 3 failures\n  when the build fails\n  4 passing":     "passed",
	"✓ locks the account after 3 failed attempts\nTests: 4 passed, 4 total": "passed",
	"✓ retries on 500 errors\n✓ does not pass the card number\n2 passed":    "passed",
	"✓ returns exit code 2\n✓ marks payment as FAILED\n2 passed":            "passed",
	"✓ marks payment as FAILED":                                             "not_stated",
	"Passed: 0, Skipped: 5":                                                 "not_stated",
	"10/20 passed, 2 skipped":                                               "not_stated",
	"Ran the suite":                                                         "not_stated",
	"It should pass now":                                                    "not_stated",
	"Failed deliveries are retried, and the token is ok":                    "not_stated",
}

func TestATestsResultIsStatedOrReadFromItsWords(t *testing.T) {
	_, _, agent := projectWithAgent(t, 1)
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	for content, want := range results {
		t.Run(content, func(t *testing.T) {
			agent := agent.For(t)
			got := agent.OK(logEntry, J{"type": "TESTED", "content": content, "sessionId": session}).Get("data.result")
			Equal(t, got.Str, want)
		})
	}
	stated := J{"type": "TESTED", "content": "The 3 failed tests are mended", "sessionId": session, "result": " Passed "}
	Equal(t, agent.Connect("/api/mcp", WithSessions).OK("mesh_ledger_add", stated).Get("result").Str, "passed")
	stated["result"] = "fine"
	agent.Refused(invalid, logEntry, stated)
}

func TestAKnownFailureSatisfiesNoGate(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 3)
	for key, mode := range map[string]string{"PAY-1": "light", "PAY-2": "medium", "PAY-3": "strict"} {
		t.Run(mode, func(t *testing.T) {
			lead, agent := lead.For(t), agent.For(t)
			lead.OK(settings, J{"reviewMode": mode})
			session := agent.OK(begin, beginRequest(key, "a")).Get("data.sessionId").Str
			tested := func(content string) {
				agent.OK(logEntry, J{"type": "TESTED", "content": content, "sessionId": session})
			}
			report := J{"moduleName": "m", "summary": "s", "sessionId": session}
			tested("FAIL: 3 of 5 failed, exit 1")
			Has(t, agent.Refused("TESTED_REQUIRED", handoff, report), "failed")
			lead.Refused("TESTED_REQUIRED", updateTicket, J{"ticketId": key, "status": "in_review", "reviewHandoff": J{"summary": "s"}})
			Equal(t, lead.OK(getTicket+key, nil).Get("data.evidence.0.result").Str, "failed")
			tested("5 passed")
			if mode != "light" {
				// An earlier pass does not outweigh a later failure.
				report["toolResults"] = []J{{"command": "go test ./...", "exit_code": 1}}
				agent.Refused("TESTED_REQUIRED", handoff, report)
				delete(report, "toolResults")
			}
			agent.OK(handoff, report)
		})
	}
}

func TestAHandoffIsJudgedByEveryTestInIt(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	ran := func(command string, exit int, output string) J {
		return J{"command": command, "exitCode": exit, "output": output}
	}
	for _, test := range []struct {
		name, want, testResults string
		runs                    []J
	}{
		{"exit code outranks words", "passed", "", []J{ran("npm test", 0, "log: 3 failed, FAIL\nexit code 2")}},
		{
			"a test's name is no failure", "passed",
			"", []J{ran("npm test | tail", 0, "\x1b[32m✓\x1b[0m locks after 3 failed attempts\nTests: 4 passed, 4 total")},
		},
		{"the same tests pass later", "passed", "", []J{ran("go test ./b", 1, ""), ran("go test -v ./b 2>&1 | tail", 0, "ok")}},
		{"the whole suite passes later", "passed", "", []J{ran("go test ./b", 1, ""), ran("go test ./...", 0, "")}},
		{"only some pass later", "failed", "", []J{ran("go test ./...", 1, ""), ran("go test ./b", 0, "ok")}},
		{"another runner passes", "failed", "", []J{ran("npm test", 1, ""), ran("go test ./...", 0, "ok")}},
		{"another directory passes", "failed", "", []J{ran("cd a && npm test", 1, ""), ran("cd b && npm test", 0, "ok")}},
		{"a pipe masks the exit code", "failed", "", []J{ran("go test ./... | tail", 0, "\x1b[31mFAIL\x1b[0m")}},
		{"the report says so", "failed", "FAIL: 3 of 5 failed, exit 1", nil},
		{"the redacted report says so", "failed", "cat .env && go test ./...\nFAIL", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			lead, agent := lead.For(t), agent.For(t)
			key := lead.OK(createTicket, Ticket()).Get("data.key").Str
			lead.OK(settings, J{"reviewMode": "medium"})
			session := agent.OK(begin, beginRequest(key, key)).Get("data.sessionId").Str
			agent.OK(logEntry, J{"type": "TESTED", "content": "5 passed", "sessionId": session})
			report := J{
				"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": test.runs, "testResults": test.testResults,
			}
			if test.want == "failed" {
				agent.Refused("TESTED_REQUIRED", handoff, report)
				// Light review lets it through, but shows no tick.
				lead.OK(settings, J{"reviewMode": "light"})
			}
			agent.OK(handoff, report)
			ticket := lead.OK(getTicket+key, nil)
			Equal(t, ticket.Get("data.evidence.0.result").Str, test.want)
			Lacks(t, ticket.Raw, "u001b")
		})
	}
}
