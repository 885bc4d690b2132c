package aitool

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var (
	allowed     = Answer{Decision: messaging.Allow}
	deniedWhy   = Answer{Decision: messaging.Deny, Reason: "Not today."}
	quotedWhy   = `"Your person denied this from their Meshdeck inbox. Not today."`
	makeCommand = object{"command": "make\n\ttest ", "description": "Harmless"}
)

func keyOf(tool string, arguments any) string { return callKey(tool, encode(arguments)) }

func TestClaudeCodesPermissionPrompts(t *testing.T) {
	attend(t, "1", "cli")
	prompt := func(name, tool string, arguments any, text string, answer Answer, output Output) hookCase {
		c := hookCase{name: name, input: hook("PermissionRequest", call(tool, arguments)), listen: true, answer: answer, output: output}
		if text != "" {
			request := &messaging.ToolCall{Tool: tool, Text: text, Folder: "/repo"}
			c.event = &Event{Kind: Deciding, Call: keyOf(tool, arguments), Request: request}
		}
		return c
	}
	notOffered := func(name, tool string, arguments any) hookCase {
		return prompt(name, tool, arguments, "", allowed, Output{})
	}
	shown := func(name, tool string, arguments any, text string) hookCase {
		return prompt(name, tool, arguments, text, Answer{}, Output{})
	}
	const command = "make\n\ttest "
	decision := func(members string) Output { return specific("PermissionRequest", `"decision":{`+members+`}`) }
	checkHooks(t, claude{}, []hookCase{
		prompt("allowed", "Bash", makeCommand, command, allowed, decision(`"behavior":"allow"`)),
		prompt("denied", "Bash", makeCommand, command, deniedWhy, decision(`"behavior":"deny","message":`+quotedWhy)),
		prompt("an unknown decision", "Bash", makeCommand, command, Answer{Decision: "Allow", Nudge: true}, Output{}),
		shown("no answer", "Bash", makeCommand, command),
		shown("a command with more to it", "Bash", object{"command": "make", "dangerouslyDisableSandbox": true},
			"command:\n  make\ndangerouslyDisableSandbox: true"),
		shown("a file", "Write", object{"file_path": "/etc/a", "content": "x\nfile_path:\n"},
			"content:\n  x\n  file_path:\n  \nfile_path:\n  /etc/a"),
		shown("another server's tool", "mcp__db__run", object{"description": "x", "a: b": []int{1}}, "\"a: b\": [1]\ndescription:\n  x"),
		shown("no arguments", "mcp__db__reset", object{}, "{}"),
		notOffered("a question", "AskUserQuestion", object{"questions": []string{}}),
		notOffered("a plan", "ExitPlanMode", object{"plan": "Do it"}),
		notOffered("too long", "Bash", object{"command": strings.Repeat("x", messaging.MaxApprovalText+1)}),
		notOffered("hidden characters", "Bash", object{"command": "ls \u202e"}),
		notOffered("half a character", "Bash", json.RawMessage(`{"command": "ls \ud800"}`)),
		notOffered("arguments that are text", "Bash", "ls"),
		{name: "a sub-agent's", input: hook("PermissionRequest", subagent, call("Bash", makeCommand)), listen: true, answer: allowed},
		{
			name: "the call's end", input: hook("PostToolUse", call("Bash", makeCommand)),
			event: &Event{Kind: Working, CanNudge: true, Call: keyOf("Bash", makeCommand)},
		},
	})
	attend(t, "0", "sdk-cli")
	checkHooks(t, claude{}, []hookCase{notOffered("headless", "Bash", makeCommand)})
}

func TestOpenCodesPermissionPrompts(t *testing.T) {
	prompt := func(name, permission, tool string, answer Answer, reply string) hookCase {
		input := hook("permission.asked", subagent, call("bash", makeCommand), object{"permission": permission})
		event := &Event{Kind: Deciding, Request: &messaging.ToolCall{Tool: tool, Text: "make\n\ttest ", Folder: "/repo"}}
		return hookCase{name: name, input: input, listen: true, answer: answer, event: event, output: Output{Stdout: reply}}
	}
	checkHooks(t, opencode{}, []hookCase{
		prompt("allowed", "bash", "bash", allowed, `{"permission":{"reply":"once"}}`),
		prompt("denied", "bash", "bash", deniedWhy, `{"permission":{"reply":"reject","message":`+quotedWhy+`}}`),
		prompt("no answer", "external_directory", "bash (external_directory)", Answer{}, ""),
		{name: "no call", input: hook("permission.asked", object{"permission": "bash"}), listen: true, answer: allowed},
		{name: "headless", input: hook("permission.asked", call("bash", makeCommand), object{"headless": true}), listen: true},
	})
}

func TestCodexAndGeminiCLINeverWaitForAnAnswer(t *testing.T) {
	checkHooks(t, codexRunAs("codex exec"), []hookCase{
		{name: "Codex", input: hook("PermissionRequest", call("Bash", makeCommand)), answer: allowed, event: &Event{Kind: Asking}},
		{name: "Codex's listener", input: hook("PermissionRequest", call("Bash", makeCommand)), listen: true, answer: allowed},
	})
	asked := hook("Notification", object{"notification_type": "ToolPermission"})
	checkHooks(t, gemini{}, []hookCase{{name: "Gemini CLI", input: asked, answer: allowed, event: &Event{Kind: Asking}}})
}

func TestNoTwoInputsAreShownAlike(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a:\n \"")), 0, 4, -1)
	seen := map[string]map[string]string{}
	rapid.Check(t, func(t *rapid.T) {
		for _, arguments := range rapid.SliceOfN(rapid.MapOfN(text, text, 0, 2), 50, 50).Draw(t, "inputs") {
			shown := hookInput{Tool: "Write", Arguments: encode(arguments)}.showArguments()
			if other, found := seen[shown]; found && !maps.Equal(other, arguments) {
				t.Fatalf("%q and %q are both shown as %q", other, arguments, shown)
			}
			seen[shown] = arguments
		}
	})
}

func TestAPromptsEndIsFoundInTheTranscript(t *testing.T) {
	soon := time.Now().Add(time.Minute)
	started := func(at time.Time, input string) object {
		return object{"type": "call-started", "timestamp": at, "name": "Bash", "input": json.RawMessage(input)}
	}
	said := func(text string) object {
		return object{"type": "user", "timestamp": soon, "message": object{"content": []object{{"type": "text", "text": text}}}}
	}
	const same = `{"timeout":5,"command":"ls"}`
	for name, c := range map[string]struct {
		row    object
		isOver bool
	}{
		"its call begins":       {started(soon, same), true},
		"another call begins":   {started(soon, `{"command":"pwd"}`), false},
		"an earlier one's line": {started(soon.Add(-time.Hour), same), false},
		"Esc":                   {said("[Request interrupted by user for tool use]"), true},
		"other words":           {said("Hello"), false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "transcript")
			watch := WatchPrompt(Event{Transcript: path, Call: keyOf("Bash", object{"command": "ls", "timeout": 5})})
			testkit.Equal(t, watch.IsOver(), false)
			line, err := json.Marshal(c.row)
			testkit.Check(t, err)
			testkit.Check(t, os.WriteFile(path, []byte("no JSON\n"+string(line[:20])), 0o600))
			testkit.Equal(t, watch.IsOver(), false)
			testkit.Check(t, os.WriteFile(path, []byte("no JSON\n"+string(line)+"\n"), 0o600))
			testkit.Equal(t, watch.IsOver(), c.isOver)
		})
	}
}
