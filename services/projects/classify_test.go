package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAFilesTextStaysOutOfTheLedger(t *testing.T) {
	w, _, agent := projectWithAgent(t, 1)
	const text = "PASSWORD=sample"
	results := []J{
		{"tool": "Bash", "command": "go test ./...", "output": "ok"},
		{"tool": "Edit", "file_path": ".env", "is_error": true, "output": "No match for " + text},
		{"tool": "Bash", "command": "cat .env missing", "exit_code": 1, "output": text},
	}
	for _, command := range []string{
		"cat .env", "cd app && head -5 .env", "sed -n 1,9p .env", "grep -r PASSWORD .", "git diff", "cd app\ntail .env",
	} {
		results = append(results, J{"tool": "Bash", "command": command, "output": text})
	}
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	agent.OK(handoff, J{"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": results})
	Equal(t, w.Count(`SELECT count(*) FROM projects.ledger WHERE type = 'FOUND'`), len(results)-1)
	Equal(t, w.Count(`SELECT count(*) FROM projects.ledger WHERE strpos(content, $1) > 0`, text), 0)
}

func TestATicketsOwnCommandIsATest(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	lead.OK(createTicket, Ticket(J{"verificationCommand": "./scripts/verify.sh --all"}))
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	ran := func(command string, exit int) J {
		result := J{"tool": "Bash", "command": command, "exit_code": exit, "output": "finished"}
		return J{"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": []J{result}}
	}
	agent.Refused("TESTED_REQUIRED", handoff, ran("./scripts/verify.sh --all", 1))
	agent.Refused("TESTED_REQUIRED", handoff, ran("echo ./scripts/verify.sh --all", 0))
	agent.OK(handoff, ran("cd app && ./scripts/verify.sh --all 2>&1 | tail", 0))
}

func TestOnlyATestsOwnOutputIsKept(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 1)
	// No pattern could tell that this is a secret, so only knowing the command keeps it out.
	const output = "hunter2\n5 passed"
	results := []any{output, J{"output": output}, J{"tool": "Shell", "command": []string{"cat", ".env"}, "output": output}}
	for _, command := range []string{
		"cat .env && go test ./...", "go test ./... ; env", "go test ./... || printenv",
		"(cat .env; go test ./...)", "{ set; go test ./...; }",
		"go test ./... | cat - .env", "go test ./... | tail .env", "go test ./... | tail < .env", "go test $(cat .env)", "go test `env`",
		"go test <(cat .env)", "go test -exec 'cat .env' ./...", "echo $PASSWORD && go test ./...", "A=$(cat .env >&2) go test ./...",
		"for f in .env; do cat $f; done; go test ./...", "bash -c 'cat .env' && go test ./...", "/bin/cat .env\ngo test ./...",
		"export -p; go test ./...", "go env && go test ./...", "xxd .env & go test ./...",
		"./dump.sh && go test ./...", "cat '.env && go test ./...",
		"env", "docker compose config", "python3 -c 'print(open(\".env\").read())'",
		"cat > .env <<EOF\nhunter2\nEOF", "echo hunter2 > .env", "curl -u me:hunter2 https://example.com", "token=hunter2 make deploy",
	} {
		results = append(results, J{"tool": "Bash", "command": command, "output": output})
	}
	printed := "TOKEN=hunter2 hunter2\nusing postgres://me:hunter2@db\n--- PASS: TestRetry"
	results = append(results, J{"command": "cd app && TOKEN=hunter2 go test -run 'A|B' ./... 2>&1 | tail -n 20", "output": printed})

	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	pasted := "$ cat .env && go test ./...\n" + output
	agent.OK(logEntry, J{"type": "TESTED", "content": pasted, "sessionId": session})
	agent.OK(handoff, J{"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": results, "testResults": pasted})
	Lacks(t, w.Dump(), "hunter2")
	ticket := lead.OK(getTicket+"PAY-1", nil).Get("data")
	Equal(t, ticket.Get("ledger.5.type").Str, "TESTED")
	Equal(t, ticket.Get("ledger.5.result").Str, "passed")
	Equal(t, ticket.Get("ledger.5.content").Str, "cat .env && go test ./...\n5 passed (Output not kept.)")
	Equal(t, ticket.Get("evidence.0.text").Str,
		"cd app && TOKEN=… go test -run A|B ./... | tail -n 20\nTOKEN=…\nusing postgres://me:…@db\n--- PASS: TestRetry")
}

// secrets holds for new entries and for stored ones alike.
var secrets = map[string]string{
	"npm test -- --password=hunter2":      "npm test -- --password=…",
	"go test ./... -args -token hunter2":  "go test ./... -args -token …",
	`{"password": "a hunter2", "id": 1}`:  `{"password": …, "id": 1}`,
	"Authorization: Bearer hunter2":       "Authorization: …",
	"PASS=hunter2":                        "PASS=…",
	"PASS=7 FAIL=0 SKIP=1":                "PASS=7 FAIL=0 SKIP=1",
	"cargo test token::expiry --no-token": "cargo test token::expiry --no-token",
}

func TestWhatIsNamedAsASecretIsHidden(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 1)
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	var runs []J
	for text, want := range secrets {
		t.Run(text, func(t *testing.T) {
			lead, agent := lead.For(t), agent.For(t)
			agent.OK(logEntry, J{"type": "TESTED", "content": text, "sessionId": session})
			Equal(t, lead.OK(getTicket+"PAY-1", nil).Get("data.evidence.0.text").Str, want)
			runs = append(runs, J{"command": text}, J{"command": "npm test", "output": text})
		})
	}
	agent.OK(handoff, J{"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": runs})
	Lacks(t, w.Dump(), "hunter2")
}
