package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

func TestAFilesTextStaysOutOfTheLedger(t *testing.T) {
	w, _, agent := working(t, 1)
	const text = "PASSWORD=sample"
	results := []J{
		{"tool": "Bash", "command": "go test ./...", "output": "ok"},
		{"tool": "Edit", "file_path": ".env", "is_error": true, "output": "No match for " + text},
		{"tool": "Bash", "command": "cat .env missing", "exit_code": 1, "output": text},
	}
	for _, command := range []string{"cat .env", "cd app && head -5 .env", "sed -n 1,9p .env", "grep -r PASSWORD .", "git diff", "cd app\ntail .env"} {
		results = append(results, J{"tool": "Bash", "command": command, "output": text})
	}
	session := agent.OK(begin, start("PAY-1", "a")).Get("data.sessionId").Str
	agent.OK(handoff, J{"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": results})
	Equal(t, w.Count(`SELECT count(*) FROM projects.ledger WHERE type = 'FOUND'`), len(results)-1)
	Equal(t, w.Count(`SELECT count(*) FROM projects.ledger WHERE strpos(content, $1) > 0`, text), 0)
}

func TestATicketsOwnCommandIsATest(t *testing.T) {
	_, lead, agent := working(t, 0)
	lead.OK(file, Ticket(J{"verificationCommand": "./scripts/verify.sh --all"}))
	session := agent.OK(begin, start("PAY-1", "a")).Get("data.sessionId").Str
	ran := func(command string, exit int) J {
		return J{"moduleName": "m", "summary": "s", "sessionId": session, "toolResults": []J{{"tool": "Bash", "command": command, "exit_code": exit, "output": "finished"}}}
	}
	agent.Refused("TESTED_REQUIRED", handoff, ran("./scripts/verify.sh --all", 1))
	agent.Refused("TESTED_REQUIRED", handoff, ran("echo ./scripts/verify.sh --all", 0))
	agent.OK(handoff, ran("cd app && ./scripts/verify.sh --all 2>&1 | tail", 0))
}
