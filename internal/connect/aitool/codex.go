package aitool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// codex is OpenAI's Codex. It names the session in each MCP call itself, so its hooks stamp none.
type codex struct {
	// commandLine is that of a process, with a NUL after each argument.
	commandLine func(process int) ([]byte, error)
}

// codexLastHookTimeout is the most, in seconds, that Codex allows a hook at an interrupt or at a session's end.
const codexLastHookTimeout = 3

func (codex) ID() string   { return "codex" }
func (codex) Name() string { return "Codex" }

func (codex) Plan(Setup) []string {
	return []string{
		"Install the plugin " + pluginID + " with `codex plugin`: hooks and an MCP server",
		"Let Meshdeck's everyday tools run without asking",
	}
}

func (codex) NextSteps() []string {
	return []string{"If Codex says that hooks need review when it starts, trust Meshdeck's. They do not run until then."}
}

func (c codex) files(setup Setup) files {
	var hooks hooksFile
	hook := newHook(c, setup, "hook", hookTimeout)
	hooks.add(hook, "SessionStart", "UserPromptSubmit", "PermissionRequest", "PreToolUse", "PostToolUse", "Stop")
	hooks.add(newHook(c, setup, "hook", codexLastHookTimeout), "Interrupt", "SessionEnd")
	server := stdioServer(c, setup)
	server.Approval, server.Tools = "approve", map[string]toolApproval{MoreTool: {Approval: "auto"}}

	type source struct {
		Kind string `json:"source"`
		Path string `json:"path"`
	}
	type entry struct {
		Name   string `json:"name"`
		Source source `json:"source"`
	}
	marketplace := struct {
		Name    string  `json:"name"`
		Plugins []entry `json:"plugins"`
	}{pluginName, []entry{{pluginName, source{"local", "./plugin"}}}}

	return files{
		".agents/plugins/marketplace.json": encode(marketplace),
		"plugin/.codex-plugin/plugin.json": encode(pluginManifest()),
		"plugin/.mcp.json":                 encode(manifest{Servers: map[string]mcpServer{pluginName: server}}),
		"plugin/hooks/hooks.json":          encode(hooks),
	}
}

func (codex) home(setup Setup) string { return setup.folder("CODEX_HOME", ".codex") }

func (c codex) Install(ctx context.Context, setup Setup) error {
	if err := c.files(setup).write(setup.Dir); err != nil {
		return err
	}
	if _, err := setup.run(ctx, "plugin", "marketplace", "add", setup.Dir); err != nil {
		return err
	}
	_, err := setup.run(ctx, "plugin", "add", pluginID)
	return err
}

func (c codex) Uninstall(ctx context.Context, setup Setup) error {
	setup.tryToRun(ctx, "plugin", "remove", pluginID)
	setup.tryToRun(ctx, "plugin", "marketplace", "remove", pluginName)
	return errors.Join(
		removeTables(filepath.Join(c.home(setup), "config.toml"),
			"[marketplaces."+pluginName+"]", `[plugins."`+pluginID+`"`, `[hooks.state."`+pluginID+":"),
		os.RemoveAll(filepath.Join(c.home(setup), "plugins", "cache", pluginName)),
		os.RemoveAll(filepath.Join(c.home(setup), "plugins", "data", pluginName+"-"+pluginName)),
		os.RemoveAll(setup.Dir),
	)
}

func (codex) Wake(ctx context.Context, setup Setup, session, text string) error {
	_, err := setup.run(ctx, "queue", "--thread="+session, "--message="+text)
	return err
}

func (c codex) Hook(input []byte, listen bool, ask func(Event) Answer) Output {
	in, ok := readHook(input)
	if !ok || listen {
		return Output{}
	}
	event, ok := c.readEvent(in)
	if !ok {
		return Output{}
	}
	answer := ask(event)
	switch {
	case answer.Stop != "" && in.Name == "PreToolUse":
		return printJSON(denial(in, answer.Stop))
	case answer.Stop != "" && in.Name == "PostToolUse":
		return nudge(in, event.Kind, answer.Stop)
	case answer.Refusal != "":
		return printJSON(denial(in, answer.Refusal))
	case answer.Nudge:
		return nudge(in, event.Kind, answer.Text())
	}
	return Output{}
}

func (c codex) readEvent(in hookInput) (Event, bool) {
	event := in.event(c, Working)
	event.WakesByCommand = c.isInteractive(event.Process)
	switch in.Name {
	case "SessionStart":
		event.Kind = in.startKind()
	case "UserPromptSubmit", "PostToolUse":
		event.CanNudge = true
	case "PreToolUse":
		event.Edits = c.edits(in)
		if in.Tool == "request_user_input" {
			event.Kind = Asking
		}
	case "PermissionRequest":
		// Codex shows its own prompt only once the hook has ended, so this one cannot wait for an answer from the inbox.
		event.Kind = Asking
	case "Stop":
		event.Kind, event.CanNudge = Idle, true
	case "Interrupt":
		// What is queued now waits for the person's next prompt.
		event.Kind, event.WakesByCommand = Idle, false
	case "SessionEnd":
		event.Kind, event.WakesByCommand = Closed, false
	default:
		return Event{}, false
	}
	if in.Subagent != "" {
		// It may outlast its parent's turn, and no hook would then say that the session is idle.
		event.Kind, event.CanNudge = Unchanged, false
		return event, in.Name == "PreToolUse"
	}
	return event, true
}

// isInteractive reports whether the process that runs the hooks takes another turn: a terminal or the shared server, but no `codex exec`.
func (c codex) isInteractive(process int) bool {
	line, err := c.commandLine(process)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(strings.Split(string(line), "\x00"), func(word string) bool {
		return word == "exec" || word == "e" || word == "review" || filepath.Base(word) == "codex-exec"
	})
}

func (codex) edits(in hookInput) []string {
	switch in.Tool {
	case "apply_patch":
		return patchEdits(in.Folder, in.argument("command"))
	case "Bash":
		return shellEdits(changeFolder(in.Folder, in.argument("workdir")), in.argument("command"))
	}
	return nil
}
