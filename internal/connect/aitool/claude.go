package aitool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	if exists(setup.Dir) && !c.files(setup).areIn(setup.Dir) {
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
