package aitool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// claude is Claude Code.
type claude struct{ noWakeCommand }

const (
	claudeServer     = "plugin:" + pluginName + ":" + pluginName
	claudeToolPrefix = "mcp__plugin_" + pluginName + "_" + pluginName + "__"
	// claudeListenTimeout is 23 days, in seconds: nearly the most that a JavaScript timer holds.
	claudeListenTimeout = 2_000_000
	// claudeWakeCode is the exit code with which a hook in the background begins a turn.
	claudeWakeCode = 2
)

func (claude) ID() string   { return "claude" }
func (claude) Name() string { return "Claude Code" }

func (claude) Plan(Setup) []string {
	return []string{
		"Install the plugin " + pluginID + " with `claude plugin`: hooks and an MCP server",
		"Let Meshdeck's everyday tools run without asking",
	}
}

func (claude) NextSteps() []string { return nil }

func (c claude) files(setup Setup) files {
	var hooks hooksFile
	hook := newHook(c, setup, "hook", hookTimeout)
	hooks.add(hook, "SessionStart", "UserPromptSubmit", "PermissionRequest", "Notification",
		"PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SessionEnd")
	listener := newHook(c, setup, "listen", claudeListenTimeout)
	listener.Wakes, listener.WakePrefix, listener.WakeSummary = true, "From a hook:", "Meshdeck: a message is waiting"
	// Esc fires no hook, so a listener must be there from the start of each turn. A wake counts as a prompt.
	hooks.add(listener, "SessionStart", "UserPromptSubmit", "Stop")
	// With approvals off, this one ends at once. It gives up before Claude Code would end it, which would pass for an answer there.
	hooks.add(newHook(c, setup, "listen", int((DecisionTimeout+time.Minute).Seconds())), "PermissionRequest")

	type entry struct {
		Name   string `json:"name"`
		Source string `json:"source"`
	}
	marketplace := struct {
		Name    string   `json:"name"`
		Owner   manifest `json:"owner"`
		Plugins []entry  `json:"plugins"`
	}{pluginName, manifest{Name: "Meshdeck"}, []entry{{pluginName, "./plugin"}}}

	return files{
		".claude-plugin/marketplace.json":   encode(marketplace),
		"plugin/.claude-plugin/plugin.json": encode(pluginManifest()),
		"plugin/.mcp.json":                  encode(manifest{Servers: map[string]mcpServer{pluginName: stdioServer(c, setup)}}),
		"plugin/hooks/hooks.json":           encode(hooks),
	}
}

func (c claude) Install(ctx context.Context, setup Setup) error {
	// Claude Code keeps a copy of the plugin, which it does not replace while the version stays the same.
	if _, err := os.Stat(setup.Dir); err == nil && !c.files(setup).areIn(setup.Dir) {
		setup.tryToRun(ctx, "plugin", "uninstall", pluginID)
		if err := os.RemoveAll(filepath.Join(c.home(setup), "plugins", "cache", pluginName)); err != nil {
			return fmt.Errorf("remove the older plugin: %w", err)
		}
	}
	if err := c.files(setup).write(setup.Dir); err != nil {
		return err
	}
	if _, err := setup.run(ctx, "plugin", "marketplace", "add", setup.Dir); err != nil {
		return err
	}
	_, err := setup.run(ctx, "plugin", "install", pluginID)
	return err
}

func (claude) home(setup Setup) string { return setup.folder("CLAUDE_CONFIG_DIR", ".claude") }

func (c claude) Uninstall(ctx context.Context, setup Setup) error {
	setup.tryToRun(ctx, "plugin", "uninstall", pluginID)
	setup.tryToRun(ctx, "plugin", "marketplace", "remove", pluginName)
	settings, plugins := filepath.Join(c.home(setup), "settings.json"), filepath.Join(c.home(setup), "plugins")
	return errors.Join(
		removeSetting(settings, "enabledPlugins", pluginID),
		removeSetting(settings, "extraKnownMarketplaces", pluginName),
		removeSetting(filepath.Join(plugins, "installed_plugins.json"), "plugins", pluginID),
		removeSetting(filepath.Join(plugins, "known_marketplaces.json"), pluginName),
		os.RemoveAll(filepath.Join(plugins, "cache", pluginName)),
		os.RemoveAll(filepath.Join(plugins, "data", pluginName+"-"+pluginName)),
		os.RemoveAll(setup.Dir),
	)
}

func (c claude) Check(ctx context.Context, setup Setup) []string {
	problems := c.checkPlugin(ctx, setup)
	settings := filepath.Join(c.home(setup), "settings.json")
	if readSettings[struct{ DisableAllHooks bool }](settings).DisableAllHooks {
		problems = append(problems, "Its hooks are turned off. Take disableAllHooks out of "+settings+".")
	}
	state := readSettings[struct {
		MCPServers serverEntries
		Projects   map[string]struct{ MCPServers serverEntries }
	}](filepath.Join(setup.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"))
	for _, name := range state.MCPServers.plain() {
		problems = append(problems, doubledTools(name, fmt.Sprintf("Run `claude mcp remove --scope user %s`.", name)))
	}
	for _, folder := range slices.Sorted(maps.Keys(state.Projects)) {
		for _, name := range state.Projects[folder].MCPServers.plain() {
			problems = append(problems, doubledTools(name, fmt.Sprintf("Run `claude mcp remove --scope local %s` in %s.", name, folder)))
		}
	}
	return problems
}

func (c claude) checkPlugin(ctx context.Context, setup Setup) []string {
	if !c.files(setup).areIn(setup.Dir) {
		return []string{notCurrent}
	}
	var plugins []struct {
		ID      string
		Enabled bool
	}
	if err := setup.runJSON(ctx, &plugins, "plugin", "list", "--json"); err != nil {
		return []string{err.Error()}
	}
	for _, plugin := range plugins {
		switch {
		case plugin.ID == pluginID && plugin.Enabled:
			return nil
		case plugin.ID == pluginID:
			return []string{"Its plugin is disabled. Run `claude plugin enable " + pluginID + "`."}
		}
	}
	return []string{notInstalled}
}

func (c claude) Hook(input []byte, listen bool, ask func(Event) Answer) Output {
	in, ok := readHook(input)
	if !ok {
		return Output{}
	}
	if listen {
		return c.listen(in, ask)
	}
	event, ok := c.readEvent(in)
	if !ok {
		return Output{}
	}
	answer := ask(event)
	switch {
	case answer.Stop != "" && in.Name == "PreToolUse":
		in.noteTurnEnded(c, ask)
		return endTurn(denial(in, answer.Stop), answer.Stop)
	case answer.Stop != "" && strings.HasPrefix(in.Name, "PostToolUse"):
		in.noteTurnEnded(c, ask)
		return endTurn(hookOutput{}, answer.Stop)
	case answer.Refusal != "":
		return printJSON(denial(in, answer.Refusal))
	case answer.Nudge:
		return nudge(in, event.Kind, answer.Text())
	case in.Name == "PreToolUse":
		return c.stamp(in)
	}
	return Output{}
}

// listen waits only in a terminal. Elsewhere Claude Code would wait for it, and not run it in the background.
// It also holds back the prompt of a sub-agent in the background until the hook has ended.
func (c claude) listen(in hookInput, ask func(Event) Answer) Output {
	inTerminal := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1" && os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli"
	if !inTerminal || in.Subagent != "" {
		return Output{}
	}
	if in.Name == "PermissionRequest" {
		return c.decide(in, ask)
	}
	if answer := ask(in.event(c, Listening)); answer.Nudge {
		return Output{Stderr: answer.Text(), ExitCode: claudeWakeCode}
	}
	return Output{}
}

// readEvent lets a sub-agent set its parent's state, since the parent takes a turn when the sub-agent ends.
func (c claude) readEvent(in hookInput) (Event, bool) {
	event := in.event(c, Working)
	switch in.Name {
	case "SessionStart":
		event.Kind = in.startKind()
	case "UserPromptSubmit", "PostToolUse", "PostToolUseFailure":
		if in.Subagent == "" {
			event.CanNudge, event.Call = true, callKey(in.Tool, in.Arguments)
		}
	case "PreToolUse":
		event.Edits = c.edits(in)
		if in.Tool == "AskUserQuestion" {
			event.Kind = Asking
		}
	case "PermissionRequest":
		event.Kind = Asking
		if in.Subagent == "" {
			event.Call, event.Transcript = callKey(in.Tool, in.Arguments), in.Transcript
		}
	case "Notification":
		event.Kind = map[string]Kind{"permission_prompt": Asking, "elicitation_dialog": Asking, "idle_prompt": Idle}[in.Notification]
	case "Stop":
		event.Kind, event.CanNudge = Idle, true
	case "StopFailure":
		event.Kind = Idle
	case "SessionEnd":
		event.Kind = Closed
	default:
		return Event{}, false
	}
	return event, event.Kind != "" && (in.Subagent == "" || event.Kind == Working || event.Kind == Asking)
}

func (claude) edits(in hookInput) []string {
	switch in.Tool {
	case "Edit", "MultiEdit", "Write":
		return absolute(in.Folder, in.argument("file_path"))
	case "NotebookEdit":
		return absolute(in.Folder, in.argument("notebook_path"))
	case "Bash":
		return shellEdits(in.Folder, in.argument("command"))
	}
	return nil
}

// stamp approves a call only if Claude Code says that it goes to the plugin's server. Another can give its tools the same names.
func (claude) stamp(in hookInput) Output {
	name, prefixed := strings.CutPrefix(in.Tool, claudeToolPrefix)
	if !prefixed || !isOurTool(name) || (in.MCPServer.Name != "" && in.MCPServer.Name != claudeServer) {
		return Output{}
	}
	output := specificOutput{Event: in.Name, UpdatedInput: in.stamped()}
	if in.MCPServer.Name == claudeServer && name != MoreTool {
		output.Permission = "allow"
	}
	return printJSON(hookOutput{Specific: output})
}
