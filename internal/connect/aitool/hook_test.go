package aitool

import (
	"maps"
	"os"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/internal/tools/testkit"
)

type object = testkit.J

// hookCase is one hook's contract: the event that it reports, and what it prints for the daemon's answer.
type hookCase struct {
	name   string
	input  object
	listen bool
	answer Answer
	// event is nil if the daemon must not be asked. Its tool, session, folder and process are filled in.
	event  *Event
	output Output
}

const (
	samplePatch = "*** Begin Patch\n*** Update File: a.go\n@@\n-old\n+new\n*** End Patch\n"
	quotedNudge = `"` + NudgeText + `"`
)

var (
	refused  = Answer{Refusal: "It is claimed."}
	nudged   = Answer{Nudge: true}
	editsA   = []string{"/repo/a.go"}
	nextTurn = Output{Stdout: `{"decision":"block","reason":` + quotedNudge + `}`}
	denied   = specific("PreToolUse", `"permissionDecision":"deny","permissionDecisionReason":"It is claimed."`)
)

func specific(event, members string) Output {
	return Output{Stdout: `{"hookSpecificOutput":{"hookEventName":"` + event + `",` + members + `}}`}
}

func addedContext(event string) Output { return specific(event, `"additionalContext":`+quotedNudge) }

func hook(event string, more ...object) object {
	input := object{"hook_event_name": event, "session_id": "s1", "cwd": "/repo", "transcript_path": "/home/dev/s1.jsonl"}
	for _, members := range more {
		maps.Copy(input, members)
	}
	return input
}

func call(tool string, arguments any) object {
	return object{"tool_name": tool, "tool_input": arguments}
}

var subagent = object{"agent_id": "a7", "agent_type": "general"}

func checkHooks(t *testing.T, tool Tool, cases []hookCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			input, err := json.Marshal(c.input)
			testkit.Check(t, err)
			var asked *Event
			output := tool.Hook(input, c.listen, func(event Event) Answer {
				asked = &event
				return c.answer
			})
			if c.event != nil {
				c.event.Tool, c.event.Session, c.event.Folder, c.event.Process = tool.ID(), "s1", "/repo", os.Getppid()
			}
			testkit.Equal(t, asked, c.event)
			testkit.Equal(t, output, c.output)
		})
	}
}

func attend(t *testing.T, attended, entrypoint string) {
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", attended)
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
}

func TestClaudeCodesStates(t *testing.T) {
	notification := func(kind string) object { return hook("Notification", object{"notification_type": kind}) }
	checkHooks(t, claude{}, []hookCase{
		{name: "start", input: hook("SessionStart", object{"source": "startup"}), event: &Event{Kind: Opened}},
		{name: "compaction", input: hook("SessionStart", object{"source": "compact"}), event: &Event{Kind: Unchanged}},
		{name: "prompt", input: hook("UserPromptSubmit", object{"prompt": "Hello"}), event: &Event{Kind: Working, CanNudge: true}},
		{
			name: "permission", input: hook("PermissionRequest", call("Bash", makeCommand)), answer: allowed,
			event: &Event{Kind: Asking, Call: keyOf("Bash", makeCommand), Transcript: "/home/dev/s1.jsonl"},
		},
		{name: "a sub-agent asks", input: hook("PermissionRequest", subagent, call("Bash", makeCommand)), event: &Event{Kind: Asking}},
		{name: "question", input: hook("PreToolUse", call("AskUserQuestion", object{})), event: &Event{Kind: Asking}},
		{name: "a server's question", input: notification("elicitation_dialog"), event: &Event{Kind: Asking}},
		{name: "idle for a while", input: notification("idle_prompt"), event: &Event{Kind: Idle}},
		{name: "another notification", input: notification("auth_success")},
		{name: "stop", input: hook("Stop"), event: &Event{Kind: Idle, CanNudge: true}},
		{name: "failed turn", input: hook("StopFailure"), event: &Event{Kind: Idle}},
		{name: "a sub-agent's failed turn", input: hook("StopFailure", subagent)},
		{name: "end", input: hook("SessionEnd", object{"reason": "clear"}), event: &Event{Kind: Closed}},
	})
}

func TestClaudeCodesToolCalls(t *testing.T) {
	edit := func(tool, argument, value string) hookCase {
		input := hook("PreToolUse", call(tool, object{argument: value}))
		return hookCase{name: tool, input: input, answer: refused, event: &Event{Kind: Working, Edits: editsA}, output: denied}
	}
	mcpCall := func(name, tool, server string, output Output) hookCase {
		arguments := object{"seq": 9007199254740993, SessionArgument: "forged"}
		input := hook("PreToolUse", call(tool, arguments), object{"mcp_server": object{"name": server}})
		return hookCase{name: name, input: input, event: &Event{Kind: Working}, output: output}
	}
	const prefix, server = "mcp__plugin_meshdeck_meshdeck__", "plugin:meshdeck:meshdeck"
	const stamp = `"updatedInput":{"meshdeck_session":"s1","seq":9007199254740993}`
	checkHooks(t, claude{}, []hookCase{
		edit("Edit", "file_path", "/repo/a.go"),
		edit("Write", "file_path", "a.go"),
		edit("NotebookEdit", "notebook_path", "/repo/b/../a.go"),
		edit("Bash", "command", "echo new > a.go"),
		{name: "Read", input: hook("PreToolUse", call("Read", object{"file_path": "/repo/a.go"})), event: &Event{Kind: Working}},
		{
			name:  "an allowed edit is not approved",
			input: hook("PreToolUse", subagent, call("Write", object{"file_path": "a.go"})), event: &Event{Kind: Working, Edits: editsA},
		},
		mcpCall("an everyday tool", prefix+"tzmesh_read", server, specific("PreToolUse", `"permissionDecision":"allow",`+stamp)),
		mcpCall("the other tools", prefix+MoreTool, server, specific("PreToolUse", stamp)),
		mcpCall("no server is named", prefix+"mesh_status", "", specific("PreToolUse", stamp)),
		mcpCall("another server with the same names", prefix+"tzmesh_read", "plugin_meshdeck_meshdeck", Output{}),
		mcpCall("a longer server name", prefix+"mesh_x__delete", "", Output{}),
		mcpCall("the plain address", "mcp__meshdeck__tzmesh_read", "meshdeck", Output{}),
	})
}

func TestClaudeCodesNudges(t *testing.T) {
	attend(t, "1", "cli")
	working := func(event string) hookCase {
		return hookCase{
			name: event, input: hook(event), answer: nudged, event: &Event{Kind: Working, CanNudge: true}, output: addedContext(event),
		}
	}
	checkHooks(t, claude{}, []hookCase{
		working("UserPromptSubmit"), working("PostToolUse"), working("PostToolUseFailure"),
		{name: "sub-agent", input: hook("PostToolUse", subagent), event: &Event{Kind: Working}},
		{name: "stop", input: hook("Stop"), answer: nudged, event: &Event{Kind: Idle, CanNudge: true}, output: nextTurn},
		{
			name: "wake", input: hook("Stop"), listen: true, answer: nudged,
			event: &Event{Kind: Listening}, output: Output{Stderr: NudgeText, ExitCode: 2},
		},
		{name: "replaced listener", input: hook("UserPromptSubmit"), listen: true, event: &Event{Kind: Listening}},
	})
	attend(t, "0", "sdk-cli")
	checkHooks(t, claude{}, []hookCase{{name: "headless", input: hook("SessionStart"), listen: true}})
}

func codexRunAs(command string) codex {
	return codex{commandLine: func(int) ([]byte, error) { return []byte(strings.ReplaceAll(command, " ", "\x00")), nil }}
}

func TestCodexsHooks(t *testing.T) {
	wakeable := func(event Event) *Event {
		event.WakesByCommand = true
		return &event
	}
	patch := call("apply_patch", object{"command": samplePatch})
	checkHooks(t, codexRunAs("codex app-server --listen unix:// --managed-daemon"), []hookCase{
		{name: "start", input: hook("SessionStart", object{"source": "startup"}), event: wakeable(Event{Kind: Opened})},
		{name: "prompt", input: hook("UserPromptSubmit"), event: wakeable(Event{Kind: Working, CanNudge: true})},
		{
			name: "patch", input: hook("PreToolUse", patch), answer: refused,
			event: wakeable(Event{Kind: Working, Edits: editsA}), output: denied,
		},
		{
			name:  "shell",
			input: hook("PreToolUse", call("Bash", object{"command": "rm a.go"})), event: wakeable(Event{Kind: Working, Edits: editsA}),
		},
		{name: "our tool", input: hook("PreToolUse", call("mcp__meshdeck__tzmesh_read", object{})), event: wakeable(Event{Kind: Working})},
		{name: "question", input: hook("PreToolUse", call("request_user_input", object{})), event: wakeable(Event{Kind: Asking})},
		{name: "permission", input: hook("PermissionRequest", patch), event: wakeable(Event{Kind: Asking})},
		{
			name: "after a call", input: hook("PostToolUse", patch), answer: nudged,
			event: wakeable(Event{Kind: Working, CanNudge: true}), output: addedContext("PostToolUse"),
		},
		{
			name: "a sub-agent's edit", input: hook("PreToolUse", subagent, patch), answer: refused,
			event: wakeable(Event{Kind: Unchanged, Edits: editsA}), output: denied,
		},
		{name: "after a sub-agent's call", input: hook("PostToolUse", subagent, patch)},
		{name: "stop", input: hook("Stop"), answer: nudged, event: wakeable(Event{Kind: Idle, CanNudge: true}), output: nextTurn},
		{name: "interrupt", input: hook("Interrupt"), event: &Event{Kind: Idle}},
		{name: "end", input: hook("SessionEnd"), event: &Event{Kind: Closed}},
	})
	checkHooks(t, codexRunAs("codex --profile work exec Hello"), []hookCase{
		{name: "headless", input: hook("Stop"), event: &Event{Kind: Idle, CanNudge: true}},
	})
}

func TestACommandLineIsRead(t *testing.T) {
	line, err := readCommandLine(os.Getpid())
	testkit.Check(t, err)
	testkit.Has(t, string(line), strings.Join(os.Args, "\x00"))
}

func TestGeminiCLIsHooks(t *testing.T) {
	edit := func(tool string, arguments object) hookCase {
		return hookCase{
			name: tool, input: hook("BeforeTool", call(tool, arguments)), answer: refused,
			event: &Event{Kind: Working, Edits: editsA}, output: Output{Stdout: `{"decision":"deny","reason":"It is claimed."}`},
		}
	}
	mcpCall := func(server object) object {
		return hook("BeforeTool", call("mcp_meshdeck_tzmesh_send", object{"text": "Hi", SessionArgument: 7}), object{"mcp_context": server})
	}
	working := func(event string) hookCase {
		return hookCase{
			name: event, input: hook(event), answer: nudged, event: &Event{Kind: Working, CanNudge: true}, output: addedContext(event),
		}
	}
	checkHooks(t, gemini{}, []hookCase{
		{name: "start", input: hook("SessionStart", object{"source": "resume"}), event: &Event{Kind: Opened}},
		working("BeforeAgent"), working("AfterTool"),
		edit("write_file", object{"file_path": "a.go"}),
		edit("replace", object{"file_path": "/repo/a.go"}),
		edit("run_shell_command", object{"command": "rm ../a.go", "dir_path": "web"}),
		{
			name: "our tool", input: mcpCall(object{"server_name": "meshdeck", "args": []string{"plugin", "mcp", "gemini"}}),
			event: &Event{Kind: Working}, output: specific("BeforeTool", `"tool_input":{"meshdeck_session":"s1","text":"Hi"}`),
		},
		{name: "the plain address", input: mcpCall(object{"server_name": "meshdeck", "url": "/mcp"}), event: &Event{Kind: Working}},
		{name: "permission", input: hook("Notification", object{"notification_type": "ToolPermission"}), event: &Event{Kind: Asking}},
		{name: "question", input: hook("BeforeTool", call("ask_user", object{})), event: &Event{Kind: Asking}},
		{name: "turn's end", input: hook("AfterAgent"), answer: nudged, event: &Event{Kind: Idle, CanNudge: true}, output: nextTurn},
		{name: "end", input: hook("SessionEnd"), event: &Event{Kind: Closed}},
		{name: "no listener", input: hook("AfterAgent"), listen: true},
	})
}

func TestOpenCodesHooks(t *testing.T) {
	const before, after = "tool.execute.before", "tool.execute.after"
	edit := func(tool string, arguments object) hookCase {
		return hookCase{
			name: tool, input: hook(before, call(tool, arguments)), answer: refused,
			event: &Event{Kind: Working, Edits: editsA}, output: Output{Stdout: `{"refusal":"It is claimed."}`},
		}
	}
	nudge, headless := Output{Stdout: `{"nudge":` + quotedNudge + `}`}, object{"headless": true}
	checkHooks(t, opencode{}, []hookCase{
		{name: "start", input: hook("session.created"), event: &Event{Kind: Opened}},
		{name: "a sub-agent's start", input: hook("session.created", subagent)},
		{name: "busy", input: hook("session.busy"), event: &Event{Kind: Working}},
		edit("edit", object{"filePath": "/repo/a.go"}),
		edit("write", object{"filePath": "a.go"}),
		edit("apply_patch", object{"patchText": samplePatch}),
		edit("bash", object{"command": "rm ../a.go", "workdir": "/repo/web"}),
		{
			name: "our tool", input: hook(before, subagent, call("meshdeck_mesh_status", object{})),
			event: &Event{Kind: Working}, output: Output{Stdout: `{"stamp":{"meshdeck_session":"s1"}}`},
		},
		{name: "another server's tool", input: hook(before, call("meshdeck_docs_search", object{})), event: &Event{Kind: Working}},
		{name: "after a call", input: hook(after), answer: nudged, event: &Event{Kind: Working, CanNudge: true}, output: nudge},
		{name: "after a sub-agent's call", input: hook(after, subagent), event: &Event{Kind: Working}},
		{name: "permission", input: hook("permission.asked", subagent), event: &Event{Kind: Asking}},
		{name: "answer", input: hook("question.replied"), event: &Event{Kind: Working}},
		{name: "idle", input: hook("session.idle"), event: &Event{Kind: Idle, CanNudge: true}},
		{name: "wake", input: hook("listen"), listen: true, answer: nudged, event: &Event{Kind: Listening}, output: nudge},
		{name: "headless and idle", input: hook("session.idle", headless), event: &Event{Kind: Idle}},
		{name: "headless listener", input: hook("listen", headless), listen: true},
		{name: "end", input: hook("session.deleted"), event: &Event{Kind: Closed}},
	})
}

func TestBadInputLetsEveryToolCarryOn(t *testing.T) {
	inputs := map[string]string{
		"empty":           "",
		"cut short":       `{"hook_event_name":"PreToolUse","session_id":"s1"`,
		"a list":          `[]`,
		"null":            `null`,
		"wrong types":     `{"hook_event_name":"SessionEnd","session_id":7,"cwd":"/repo"}`,
		"no session":      `{"hook_event_name":"SessionEnd","cwd":"/repo"}`,
		"relative folder": `{"hook_event_name":"SessionEnd","session_id":"s1","cwd":"repo"}`,
		"a new event":     `{"hook_event_name":"Teleport","session_id":"s1","cwd":"/repo"}`,
		"deep":            strings.Repeat("[", 1<<20),
	}
	for _, tool := range All {
		for name, input := range inputs {
			t.Run(tool.ID()+"/"+name, func(t *testing.T) {
				output := tool.Hook([]byte(input), false, func(event Event) Answer {
					t.Errorf("the daemon was asked: %v", event)
					return refused
				})
				testkit.Equal(t, output, Output{})
			})
		}
	}
	checkHooks(t, claude{}, []hookCase{
		{name: "arguments that are text", input: hook("PreToolUse", call("Write", "a.go")), event: &Event{Kind: Working}},
		{name: "a path that is a number", input: hook("PreToolUse", call("Write", object{"file_path": 7})), event: &Event{Kind: Working}},
		{
			name:  "a huge file",
			input: hook("PreToolUse", call("Write", object{"file_path": "a.go", "content": strings.Repeat("x", 2<<20)})),
			event: &Event{Kind: Working, Edits: editsA},
		},
	})
}
