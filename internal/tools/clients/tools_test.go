//go:build clients

package clients_test

import (
	"fmt"
	"runtime"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// tool is all that differs between the AI tools, as their person and their model see them.
type tool struct {
	id, name string
	// program is its path among the npm packages.
	program string
	api     modelAPI
	// settings are files in its home, and env its variables. MODEL stands for the model's address in both.
	settings map[string]string
	env      []string
	// interactive and headless are its arguments. They let it edit files without asking, and no more.
	interactive, headless []string
	// systemPrompt is part of the one that its person has chosen, which a wake must keep.
	systemPrompt string
	// firstStart is what it asks before it shows ready.
	firstStart []dialog
	ready      string
	// permission is its question about meshdeck_more, with the answer that allows it.
	permission dialog
	// shellPermission is its question about a guardedShell, and takesApprovals says that the inbox can answer it.
	shellPermission dialog
	takesApprovals  bool
	// interruptKeys stop a turn.
	interruptKeys []string
	quitCommand   string
	// wakes says that a message begins a turn when it is idle, and wakesAfterEsc that this also holds once it has been interrupted.
	wakes, wakesAfterEsc bool
	// asksAfterStop is how many of a stopped session's refused calls its model is asked about, up to two, before the turn is ended for it.
	asksAfterStop int

	call       func(name string, arguments J) move
	read       func(path string) move
	write      func(path string) move
	shell      func(command string) move
	delegation func(task string) move
	// escalated is a command that it asks about, if a plain `sh -c` is not one.
	escalated func(command string) move
}

// guardedShell runs a command that begins with `sh -c`, which needs its person's permission.
func (t tool) guardedShell(command string) move {
	if t.escalated != nil {
		return t.escalated(command)
	}
	return t.shell(command)
}

// npmPlatform ends the names of the packages that hold native programs.
var npmPlatform = map[string]string{"amd64": "linux-x64", "arm64": "linux-arm64"}[runtime.GOARCH]

var tools = []tool{claude, codex, gemini, opencode}

var claude = tool{
	id: "claude", name: "Claude Code", program: "@anthropic-ai/claude-code-" + npmPlatform + "/claude", api: anthropicAPI,
	settings: map[string]string{".claude.json": `{"hasCompletedOnboarding": true, "theme": "dark"}`},
	env: []string{
		"ANTHROPIC_BASE_URL=MODEL", "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	},
	interactive:     []string{"--permission-mode", "acceptEdits"},
	headless:        []string{"--permission-mode", "acceptEdits", "-p"},
	firstStart:      []dialog{{"Trust this folder?", []string{"Down", "Enter"}}, {"use this API key?", []string{"Up", "Enter"}}},
	ready:           "accept edits on",
	permission:      dialog{"Do you want to proceed?", []string{"Enter"}},
	shellPermission: dialog{"Do you want to proceed?", []string{"Enter"}},
	takesApprovals:  true,
	interruptKeys:   []string{"Escape"},
	quitCommand:     "/exit",
	wakes:           true,
	wakesAfterEsc:   true,

	call: func(name string, arguments J) move {
		return move{name: "mcp__plugin_meshdeck_meshdeck__" + name, arguments: arguments}
	},
	read: func(path string) move { return move{name: "Read", arguments: J{"file_path": path}} },
	write: func(path string) move {
		return move{name: "Write", arguments: J{"file_path": path, "content": "new\n"}}
	},
	shell: func(command string) move { return move{name: "Bash", arguments: J{"command": command}} },
	delegation: func(task string) move {
		return move{name: "Agent", arguments: J{"description": "Help", "prompt": task, "subagent_type": "general-purpose"}}
	},
}

// codexCall is how Codex's models call a tool: from a script.
func codexCall(name string, input any) move {
	return move{name: "exec", code: fmt.Sprintf(
		"const result = await tools.%s(%s); text(result.content?.map((part) => part.text).join() ?? result);", name, toJSON(input))}
}

var codex = tool{
	id: "codex", name: "Codex", program: "@openai/codex/bin/codex.js", api: openAIAPI,
	settings: map[string]string{".codex/config.toml": `model = "gpt-6-sol"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "MODEL/v1"
env_key = "MADE_UP_KEY"
wire_api = "responses"
`},
	env:             []string{"MADE_UP_KEY=made-up"},
	headless:        []string{"exec"},
	firstStart:      []dialog{{"Trust this folder?", []string{"Enter"}}, {"Hooks need review", []string{"Down", "Enter"}}},
	ready:           "Ask Codex to do anything",
	permission:      dialog{`run tool "meshdeck_more"?`, []string{"Enter"}},
	shellPermission: dialog{"Would you like to run", []string{"Enter"}},
	interruptKeys:   []string{"Escape"},
	quitCommand:     "/quit",
	wakes:           true,
	asksAfterStop:   2,

	call: func(name string, arguments J) move { return codexCall("mcp__meshdeck__"+name, arguments) },
	read: func(path string) move { return codexCall("exec_command", J{"cmd": fmt.Sprintf("cat %q", path)}) },
	write: func(path string) move {
		return codexCall("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+new\n*** End Patch\n")
	},
	shell: func(command string) move { return codexCall("exec_command", J{"cmd": command}) },
	escalated: func(command string) move {
		return codexCall("exec_command", J{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "To try it"})
	},
	delegation: func(task string) move {
		arguments := J{"task_name": "help", "message": task, "fork_turns": "none"}
		return move{namespace: "collaboration", name: "spawn_agent", arguments: arguments}
	},
}

var gemini = tool{
	id: "gemini", name: "Gemini CLI", program: "@google/gemini-cli/bundle/gemini.js", api: googleAPI,
	settings: map[string]string{".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"name": "gemini-2.5-pro"}
}`},
	env:         []string{"GOOGLE_GEMINI_BASE_URL=MODEL", "GEMINI_API_KEY=made-up"},
	interactive: []string{"--approval-mode", "auto_edit"},
	headless:    []string{"--approval-mode", "auto_edit", "-p"},
	firstStart:  []dialog{{"Do you trust the files in this folder?", []string{"Enter"}}},
	ready:       "1 MCP server",
	// This allows all of the server's tools, which an extension cannot do itself.
	permission:      dialog{"Allow all server tools", []string{"3"}},
	shellPermission: dialog{"Allow once", []string{"1"}},
	interruptKeys:   []string{"Escape"},
	quitCommand:     "/quit",

	call: func(name string, arguments J) move { return move{name: "mcp_meshdeck_" + name, arguments: arguments} },
	read: func(path string) move { return move{name: "read_file", arguments: J{"file_path": path}} },
	write: func(path string) move {
		return move{name: "write_file", arguments: J{"file_path": path, "content": "new\n"}}
	},
	shell: func(command string) move { return move{name: "run_shell_command", arguments: J{"command": command}} },
	delegation: func(task string) move {
		return move{name: "invoke_agent", arguments: J{"agent_name": "generalist", "prompt": task}}
	},
}

var opencode = tool{
	id: "opencode", name: "OpenCode", program: "opencode-" + npmPlatform + "/bin/opencode", api: anthropicAPI,
	// It asks about no MCP tool unless it is told to.
	settings: map[string]string{".config/opencode/opencode.json": `{
  "model": "anthropic/claude-sonnet-4-5",
  "provider": {"anthropic": {"options": {"baseURL": "MODEL/v1", "apiKey": "made-up"}}},
  "agent": {"careful": {"mode": "primary", "prompt": "You are the careful agent."}},
  "permission": {"*_more": "ask", "bash": {"*": "allow", "sh -c *": "ask"}}
}`},
	env: []string{
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
	},
	interactive:     []string{"--agent", "careful"},
	systemPrompt:    "You are the careful agent.",
	headless:        []string{"run"},
	ready:           "1 MCP",
	permission:      dialog{"Permission required", []string{"Enter"}},
	shellPermission: dialog{"Permission required", []string{"Enter"}},
	takesApprovals:  true,
	interruptKeys:   []string{"Escape", "Escape"},
	quitCommand:     "/exit",
	wakes:           true,
	wakesAfterEsc:   true,
	asksAfterStop:   1,

	call:  func(name string, arguments J) move { return move{name: "meshdeck_" + name, arguments: arguments} },
	read:  func(path string) move { return move{name: "read", arguments: J{"filePath": path}} },
	write: func(path string) move { return move{name: "write", arguments: J{"filePath": path, "content": "new\n"}} },
	shell: func(command string) move {
		return move{name: "bash", arguments: J{"command": command, "description": "Write"}}
	},
	delegation: func(task string) move {
		return move{name: "task", arguments: J{"description": "Help", "prompt": task, "subagent_type": "general"}}
	},
}
