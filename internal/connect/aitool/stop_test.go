package aitool

import (
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAStoppedSessionsCallOfAnyToolIsRefused(t *testing.T) {
	const (
		deny = `"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"Stop."}`
		end  = `"continue":false,"stopReason":"Stop."`
	)
	codex := codex{commandLine: func(int) ([]byte, error) { return nil, nil }}
	for _, c := range []struct {
		tool        Tool
		event, want string
	}{
		{claude{}, "PreToolUse", "{" + deny + "," + end + "}"},
		{claude{}, "PostToolUse", "{" + end + "}"},
		{claude{}, "UserPromptSubmit", ""},
		{claude{}, "Stop", ""},
		{codex, "PreToolUse", "{" + deny + "}"},
		{codex, "Stop", ""},
		{gemini{}, "BeforeTool", `{"decision":"deny","reason":"Stop.",` + end + "}"},
		{gemini{}, "AfterTool", "{" + end + "}"},
		{gemini{}, "AfterAgent", ""},
		{opencode{}, "tool.execute.before", `{"refusal":"Stop.","stopped":true}`},
		{opencode{}, "tool.execute.after", `{"nudge":"Stop."}`},
		{opencode{}, "session.idle", ""},
	} {
		t.Run(c.tool.ID()+" "+c.event, func(t *testing.T) {
			for _, caller := range []object{nil, subagent} {
				input, err := json.Marshal(hook(c.event, call("look_up", object{}), caller))
				testkit.Check(t, err)
				output := c.tool.Hook(input, false, func(Event) Answer { return Answer{Stop: "Stop."} })
				testkit.Equal(t, output, Output{Stdout: c.want})
			}
		})
	}
}
